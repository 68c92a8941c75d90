package sqlite

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector/typemap"
	"github.com/sluice/sluice/internal/record"
)

// affinities is SQLite's rule for a declared type: the first of these that it contains decides.
var affinities = []struct {
	part string
	kind record.Kind
}{
	{"INT", record.Int}, {"CHAR", record.Text}, {"CLOB", record.Text}, {"TEXT", record.Text}, {"BLOB", record.Bytes},
	{"REAL", record.Float}, {"FLOA", record.Float}, {"DOUB", record.Float}, //nolint:misspell // as SQLite has it
}

func affinity(declared string) record.Kind {
	for _, rule := range affinities {
		if strings.Contains(strings.ToUpper(declared), rule.part) {
			return rule.kind
		}
	}
	return record.Any
}

// coercesText reports whether a column of that declared type turns text into a number where it can.
func coercesText(declared string) bool {
	kind := affinity(declared)
	return declared != "" && kind != record.Text && kind != record.Bytes
}

var (
	declaration = regexp.MustCompile(`^([A-Za-z_][A-Za-z0-9_]*)(?: [A-Za-z]+)*? ?(?:\( *(\d{1,7}) *(?:, *(-?\d{1,4}) *)?\))?$`)
	// constraintWords would change a table's meaning if a declared type, which is the source's text, carried them.
	constraintWords = regexp.MustCompile(`(?i)\b(AS|CHECK|COLLATE|CONSTRAINT|DEFAULT|GENERATED|NOT|NULL|PRIMARY|REFERENCES|UNIQUE)\b`)
)

func declaredType(declared string) record.Type {
	t := typemap.SQLite.Create(record.Type{Kind: affinity(declared)})
	parts := declaration.FindStringSubmatch(declared)
	if parts == nil || constraintWords.MatchString(declared) || strings.EqualFold(declared, "ANY") {
		return t
	}
	size, _ := strconv.Atoi(parts[2])
	scale, _ := strconv.Atoi(parts[3])
	if named, ok := typemap.SQLite.Read(parts[1], size, scale); ok {
		t = named
	}
	t.Native = declared
	return t
}

// candidates lists what a column may really hold, since SQLite lets any column hold any value.
func candidates(t record.Type) []record.Type {
	declared := record.Type{Kind: t.Kind, Size: t.Size, Scale: t.Scale}
	if t.Kind.IsClock() {
		declared.Scale = record.Microseconds
	}
	timestamp := record.Type{Kind: record.Timestamp, Scale: record.Microseconds}
	instant := record.Type{Kind: record.Instant, Scale: record.Microseconds}
	var others []record.Type
	switch t.Kind {
	case record.Text, record.Bytes:
		return nil
	case record.Any:
		declared, others = integer, []record.Type{double, anyDecimal}
	case record.Bool, record.Int, record.Float, record.Decimal:
		others = []record.Type{anyDecimal}
	case record.Date, record.Timestamp, record.Instant:
		others = []record.Type{timestamp, instant, integer, double}
	default:
	}
	return slices.Concat([]record.Type{declared}, others, []record.Type{{Kind: record.Text}, {Kind: record.Bytes}})
}

// Adopt implements connector.Definer.
func (s *Session) Adopt(t record.Type) record.Type {
	if t.System == system {
		return t
	}
	return typemap.SQLite.Create(t)
}
