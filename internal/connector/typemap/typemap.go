// Package typemap is the table of type mappings: how each database's types read, and what each of Sluice's is
// created as. The connectors follow it, and docs/types.md is printed from it.
package typemap

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// Systems holds every database's part of the table.
var Systems = []*System{&Postgres, &MySQL, &SQLite}

// System is one database's part of the table.
type System struct {
	// Name is record.Type's System, and Title is for people.
	Name, Title string
	Reads       []Reading
	// Creates is tried in order, so a kind's narrow rows come before its widest.
	Creates []Creation
}

// Reading says what some of a database's types are to Sluice.
type Reading struct {
	// Names are without modifiers.
	Names []string
	// As is the type where it has no modifiers.
	As record.Type
	// Sized says that modifiers give the Scale of a clock, and the Size and Scale of any other kind.
	Sized bool
	Note  string
}

// Creation says what a new column is for one of Sluice's types.
type Creation struct {
	// For gives the kind and the largest Size that the row takes, or for a clock the largest Scale. With 0 it takes any.
	// A Decimal's Scale, if it is set, is the largest too, and the row then takes none that is negative or above the Size.
	For record.Type
	// As is a name among Reads.
	As string
	// Sized passes the type's Size and Scale on as modifiers.
	Sized bool
	// IntegersOnly restricts the row to a Decimal whose Scale is 0.
	IntegersOnly bool
	Note         string
}

// AnySize is the largest Size of a Creation that takes every type that has one.
const AnySize = 1 << 30

// Read returns the type of a column, given its type's name in either case and the numbers in its brackets.
func (s *System) Read(name string, modifiers ...int) (record.Type, bool) {
	for _, row := range s.Reads {
		at := slices.IndexFunc(row.Names, func(n string) bool { return strings.EqualFold(n, name) })
		if at < 0 {
			continue
		}
		t := row.As
		t.System, t.Native = s.Name, row.Names[at]
		if !row.Sized || len(modifiers) == 0 {
			return t, true
		}
		switch t.Native = spell(t.Native, modifiers); {
		case t.Kind.IsClock():
			t.Scale = modifiers[0]
		case len(modifiers) == 1:
			t.Size, t.Scale = modifiers[0], 0
		default:
			t.Size, t.Scale = modifiers[0], modifiers[1]
		}
		return t, true
	}
	return record.Type{}, false
}

func spell(name string, modifiers []int) string {
	numbers := make([]string, len(modifiers))
	for i, n := range modifiers {
		numbers[i] = strconv.Itoa(n)
	}
	return name + "(" + strings.Join(numbers, ",") + ")"
}

// Create returns the type that a new column gets to hold values of t, as Read would then return it.
func (s *System) Create(t record.Type) record.Type {
	at := slices.IndexFunc(s.Creates, func(row Creation) bool { return row.takes(t) })
	if at < 0 {
		return s.Create(record.Type{Kind: record.Text}) // every value has a text
	}
	row := s.Creates[at]
	var modifiers []int
	switch {
	case !row.Sized:
	case t.Kind.IsClock():
		modifiers = []int{min(t.Scale, record.Microseconds)}
	case t.Kind == record.Decimal:
		modifiers = []int{t.Size, t.Scale}
	default:
		modifiers = []int{t.Size}
	}
	created, _ := s.Read(row.As, modifiers...)
	return created
}

func (c Creation) takes(t record.Type) bool {
	switch most := c.For; {
	case most.Kind != t.Kind, c.IntegersOnly && t.Scale != 0:
		return false
	case t.Kind.IsClock():
		return most.Scale == 0 || t.Scale <= most.Scale
	case most.Size == 0:
		return true
	default:
		return t.Size > 0 && t.Size <= most.Size && (most.Scale == 0 || (t.Scale >= 0 && t.Scale <= min(most.Scale, t.Size)))
	}
}

// of, sized and clock keep the rows short.
func of(kind record.Kind) record.Type { return record.Type{Kind: kind} }

func sized(kind record.Kind, size int) record.Type { return record.Type{Kind: kind, Size: size} }

func clock(kind record.Kind, scale int) record.Type { return record.Type{Kind: kind, Scale: scale} }
