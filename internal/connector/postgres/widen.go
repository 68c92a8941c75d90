package postgres

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/connector/typemap"
	"github.com/sluice/sluice/internal/record"
)

// Union implements connector.Uniter.
func (s *Session) Union(have, want record.Type) (record.Type, bool) {
	switch {
	case have == want:
		return have, true
	case have == jsonbType && want.Kind == record.JSON: // jsonb would respell the documents
		return want, true
	case have.Opaque && want.Opaque:
		return opaqueUnion(have, want)
	}
	union, ok := record.Union(have, want)
	if ok && union != want && strings.HasPrefix(union.Native, "bpchar") { // it would pad the values
		union = typemap.Postgres.Create(union)
	}
	return union, ok
}

// spelling splits a type as format_type spells it, such as "timestamp(3) with time zone[]".
var spelling = regexp.MustCompile(`^([^(\[]+)(?:\((\d+)(?:,(-?\d+))?\))?([^\[]*)(\[\])?$`)

// elementNames leads from format_type's names to those of the table.
var elementNames = strings.NewReplacer("character varying", "varchar", "character", "bpchar", " without time zone", "", " with time zone", "tz")

// opaqueUnion takes whichever type holds the other, of two arrays or of two types that differ in their modifiers.
func opaqueUnion(have, want record.Type) (record.Type, bool) {
	a, b := standIn(have.Native), standIn(want.Native)
	if strings.HasSuffix(have.Native, "[]") != strings.HasSuffix(want.Native, "[]") || a.Opaque != b.Opaque {
		return record.Type{}, false
	}
	if a.Opaque {
		// A bit(N) has exactly N bits, so only a bit varying can hold another.
		holds := func(a, b record.Type) bool {
			return a.Native != "bit" && (a.Native == b.Native || a.Native == b.Native+" varying") && (a.Size < 0 || (b.Size >= 0 && a.Size >= b.Size))
		}
		if holds(b, a) {
			return want, true
		}
		return have, holds(a, b) && !have.Lossy
	}
	if b.Covers(a) {
		return want, true
	}
	return have, a.Covers(b) && !have.Lossy
}

// standIn returns the type of an array's elements, or else an opaque one that has the modifier as its Size, or -1.
func standIn(native string) record.Type {
	parts := spelling.FindStringSubmatch(native)
	if parts == nil {
		return record.Type{Opaque: true, Native: native}
	}
	var modifiers []int
	for _, part := range parts[2:4] {
		if n, err := strconv.Atoi(part); err == nil {
			modifiers = append(modifiers, n)
		}
	}
	if t, ok := typemap.Postgres.Read(elementNames.Replace(parts[1]+parts[4]), modifiers...); ok && !t.Opaque {
		return t
	}
	return record.Type{Opaque: true, Native: parts[1] + parts[4], Size: append(modifiers, -1)[0]}
}

// Widen implements connector.Definer.
func (s *Session) Widen(ctx context.Context, e *connector.Entity, c connector.Column) error {
	s.kept.forget()
	name := sqldb.Quote(c.Name)
	sql := fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s", s.Table(e.Name), name, c.Type.Native)
	if c.Type.Kind == record.Int { // a boolean has no cast to any other integer, and every narrower one fits this
		sql += " USING " + cast(name, "integer")
	}
	_, err := driver{s}.Exec(ctx, sql)
	return err
}
