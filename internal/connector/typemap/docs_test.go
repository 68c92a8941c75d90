package typemap_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector/typemap"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/types.md")

func TestTheDocsShowTheTable(t *testing.T) {
	path := filepath.Join(testenv.Root(), "docs", "types.md")
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := string(content)
	fill := func(name, table string) {
		opening, closing := "<!-- typemap: "+name+" -->\n", "<!-- end -->"
		before, rest, opened := strings.Cut(page, opening)
		_, after, closed := strings.Cut(rest, closing)
		if !opened || !closed {
			t.Fatalf("docs/types.md has no place for %s", opening)
		}
		page = before + opening + table + closing + after
	}
	fill("created", creations())
	for _, system := range typemap.Systems {
		fill(system.Name, readings(system))
	}
	if *update {
		err = os.WriteFile(path, []byte(page), 0o600)
	} else if page != string(content) {
		t.Error("docs/types.md is stale: run go test ./internal/connector/typemap -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func code(name string) string {
	if name == "" {
		return "no type"
	}
	return "`" + name + "`"
}

// named spells one of Sluice's types.
func named(t record.Type) string {
	switch {
	case t.Opaque:
		return "its own text"
	case t.Kind == record.Int && t.Size > 0:
		return fmt.Sprintf("`int` of %d bits", t.Size)
	case t.Kind == record.Int:
		return "`int`"
	case t.Kind.IsClock() && (t.Scale == 0 || t.Scale > record.Microseconds):
		return code(t.Kind.String())
	default:
		return code(t.String())
	}
}

func brackets(kind record.Kind) string {
	switch {
	case kind.IsClock():
		return "(F)"
	case kind == record.Decimal:
		return "(P,S)"
	default:
		return "(N)"
	}
}

// table is a Markdown table.
type table struct{ strings.Builder }

func (t *table) row(cells ...string) { t.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

func (t *table) header(cells ...string) {
	t.row(cells...)
	t.WriteString("|" + strings.Repeat("---|", len(cells)) + "\n")
}

func readings(system *typemap.System) string {
	var t table
	t.header(system.Title, "reads as", "note")
	for _, row := range system.Reads {
		names := make([]string, len(row.Names))
		for i, name := range row.Names {
			if row.Sized {
				name += brackets(row.As.Kind)
			}
			names[i] = code(name)
		}
		as := named(row.As)
		if row.Sized {
			as = code(strings.Replace(row.As.Kind.String(), "text", "varchar", 1) + brackets(row.As.Kind))
		}
		t.row(strings.Join(names, ", "), as, row.Note)
	}
	return t.String()
}

func creations() string {
	var t, notes table
	titles := []string{"Sluice"}
	notes.header("in", "a new", "note")
	for _, system := range typemap.Systems {
		titles = append(titles, system.Title)
		for _, row := range system.Creates {
			if row.Note != "" {
				notes.row(system.Title, code(row.As), row.Note)
			}
		}
	}
	t.header(titles...)
	for kind := record.Bool; kind <= record.UUID; kind++ {
		cells := []string{named(record.Type{Kind: kind})}
		for _, system := range typemap.Systems {
			var choices []string
			for _, row := range system.Creates {
				if row.For.Kind == kind {
					choices = append(choices, choice(row))
				}
			}
			cells = append(cells, strings.Join(choices, "<br>"))
		}
		t.row(cells...)
	}
	return t.String() + "\n" + notes.String()
}

func choice(row typemap.Creation) string {
	name, most := row.As, row.For
	if row.Sized {
		name += brackets(most.Kind)
	}
	text := code(name)
	switch {
	case most.Kind.IsClock() && most.Scale > 0:
		text += fmt.Sprintf(" up to F = %d", most.Scale)
	case most.Size == 0 || most.Size == typemap.AnySize:
	case row.IntegersOnly:
		text += fmt.Sprintf(" up to P = %d, with S = 0", most.Size)
	case most.Kind == record.Decimal && most.Scale > 0:
		text += fmt.Sprintf(" up to P = %d, S = %d", most.Size, most.Scale)
	case most.Kind == record.Decimal:
		text += fmt.Sprintf(" up to P = %d", most.Size)
	case most.Kind == record.Text:
		text += fmt.Sprintf(" up to N = %d", most.Size)
	default:
		text += fmt.Sprintf(" up to %d bits", most.Size)
	}
	return text
}

func TestEveryKindIsCreatedAsATypeThatReads(t *testing.T) {
	for _, system := range typemap.Systems {
		for _, row := range system.Creates {
			if _, ok := system.Read(row.As); !ok {
				t.Errorf("%s creates %q, which it does not read", system.Name, row.As)
			}
		}
		for kind := record.Bool; kind <= record.UUID; kind++ {
			if !slices.ContainsFunc(system.Creates, func(row typemap.Creation) bool { return row.For.Kind == kind && row.For.Size == 0 }) {
				t.Errorf("%s has no row for the widest %s", system.Name, kind)
			}
		}
	}
}
