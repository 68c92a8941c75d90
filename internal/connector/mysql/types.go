package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/typemap"
	"github.com/sluice/sluice/internal/record"
)

const (
	mostDigits = 65
	// collated joins a type's Native to its collation, unless that tells all texts apart.
	collated = " COLLATE "
	// standsFor begins the comment of a column that stands in for another type.
	standsFor = "sluice:"
	// commentSeparator follows that type where the column has a user's comment too.
	commentSeparator = "; "
)

// standIns are how the types that MySQL lacks are stored. A modifier follows as it is.
var standIns = map[string]string{"boolean": "tinyint(1)", "timestamptz": "datetime", "json_text": "longtext", "uuid": "char(36)"}

// splitType returns a type's name, and what is in its brackets.
func splitType(declared string) (name, modifiers string) {
	declared, _, _ = strings.Cut(declared, collated)
	if open, end := strings.IndexByte(declared, '('), strings.LastIndexByte(declared, ')'); open >= 0 && end > open {
		return declared[:open], declared[open+1 : end]
	}
	name, _, _ = strings.Cut(declared, " ")
	return name, ""
}

func numbersIn(modifiers string) (numbers []int) {
	for text := range strings.SplitSeq(modifiers, ",") {
		if n, err := strconv.Atoi(text); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// readType returns the type that the catalog spells as declared. One that the table of types lacks is text.
func readType(declared string) record.Type {
	name, modifiers := splitType(declared)
	numbers := numbersIn(modifiers)
	switch {
	case strings.HasSuffix(name, "int") && strings.Contains(declared, " unsigned"):
		name += " unsigned"
	case name == "bit" && (modifiers == "1" || modifiers == "64"):
		name = declared
	}
	t, known := typemap.MySQL.Read(name, numbers...)
	switch {
	case !known || (strings.HasSuffix(name, "char") && modifiers == ""):
		t = typemap.MySQL.Create(record.Type{Kind: record.Text})
	case t.Kind == record.Int && name != "bit" && declared != "tinyint(1)": // its modifier is only a width to print in
	case t.Kind.IsClock():
		t, _ = typemap.MySQL.Read(name, t.Scale)
	case name != "bigint unsigned":
		t.Native, _, _ = strings.Cut(declared, " /*") // as in /*M!100301 COMPRESSED*/
	}
	return t
}

func (l *link) exactCollation() string {
	if l.isMaria {
		return "utf8mb4_nopad_bin"
	}
	return "utf8mb4_0900_bin"
}

// collate gives a column its collation. Most of them ignore case, or at least trailing spaces.
func collate(c *connector.Column, collation string) {
	if collation == "" || collation == "binary" {
		return
	}
	c.Collation, c.Base = collation, c.Base+collated+collation
	isExact := strings.HasSuffix(collation, "_nopad_bin") || collation == "utf8mb4_0900_bin"
	c.Loose = c.Type.Kind != record.UUID && (!isExact || strings.HasPrefix(c.Base, "char"))
	if c.Type.Kind == record.Text && (!isExact || !strings.HasPrefix(collation, "utf8mb4")) {
		c.Type.Native += collated + collation
	}
}

// storage returns how a type is declared, and the comment that a stand-in needs to be known again.
func storage(t record.Type) (declared, comment string) {
	name, _ := splitType(t.Native)
	if stored, ok := standIns[name]; ok {
		return stored + t.Native[len(name):], standsFor + t.Native
	}
	return t.Native, ""
}

// columnType trusts a comment only where the column is still what Sluice would have made for it.
func columnType(declared, comment string) record.Type {
	t := readType(declared)
	comment, _, _ = strings.Cut(comment, commentSeparator)
	if meant, ok := strings.CutPrefix(comment, standsFor); ok {
		meant := readType(meant)
		stored, _ := storage(meant)
		narrowed := strings.HasPrefix(declared, "varchar(") || strings.HasPrefix(declared, "varbinary(")
		if readType(stored) == t || (narrowed && readType(stored).Kind == t.Kind) {
			return meant
		}
	}
	return t
}

// Adopt implements connector.Definer. A type of MySQL's own is kept, with its collation, if this server has them.
func (s *Session) Adopt(t record.Type) record.Type {
	if t.System == typemap.MySQL.Name {
		declared, collation, _ := strings.Cut(t.Native, collated)
		name, _ := splitType(declared)
		switch {
		case name == "inet4" || name == "inet6" || name == "vector" || (name == "json" && s.isMaria):
		case strings.Contains(declared, "?"): // as the catalog spells an emoji in a label
			t = record.Type{Kind: record.Text}
		case collation == "" || slices.Contains(s.collations, collation):
			return t
		default:
			t.Native = declared
			return t
		}
	}
	switch {
	case t.Kind != record.Decimal:
	case t.Size == 0:
		const mostScale = 30
		t.Size, t.Scale = mostDigits, mostScale
	case t.Scale < 0:
		t.Size, t.Scale = t.Size-t.Scale, 0
	default:
		t.Size = max(t.Size, t.Scale)
	}
	return typemap.MySQL.Create(t)
}

// Union implements connector.Uniter. Where two types differ in more than their sizes, it gives the plain one that holds both.
func (s *Session) Union(have, want record.Type) (record.Type, bool) {
	union, ok := record.Union(have, want)
	haveName, haveModifiers := splitType(have.Native)
	wantName, wantModifiers := splitType(want.Native)
	_, haveCollation, _ := strings.Cut(have.Native, collated)
	_, wantCollation, _ := strings.Cut(want.Native, collated)
	alike := haveName == wantName && haveCollation == wantCollation && strings.Contains(have.Native, "unsigned") == strings.Contains(want.Native, "unsigned")
	switch {
	case !ok || have == want:
		return union, ok
	case alike && (haveName == "enum" || haveName == "set") && strings.HasPrefix(wantModifiers, haveModifiers):
		return want, true
	case alike && (have.Kind.IsClock() || haveName == "decimal" || haveName == "varchar"):
		return union, true
	}
	plain := s.Adopt(record.Type{Kind: union.Kind, Size: union.Size, Scale: union.Scale})
	if haveCollation != "" && haveCollation == wantCollation && plain.Kind == record.Text {
		plain.Native += collated + haveCollation
	}
	return plain, true
}

// storedAs returns how a copy of a column is declared.
func storedAs(c connector.Column) string {
	declared, _ := storage(c.Type)
	return cmp.Or(c.Base, declared)
}

// Fold implements connector.Definer.
func (s *Session) Fold(name string) string {
	const mostCharacters = 64
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); utf8.RuneLen(lower) == utf8.RuneLen(r) {
			return lower
		}
		return r
	}, fmt.Sprintf("%.*s", mostCharacters, name))
}
