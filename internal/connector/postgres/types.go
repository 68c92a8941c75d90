package postgres

import (
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/sluice/sluice/internal/connector/typemap"
	"github.com/sluice/sluice/internal/record"
)

// A type modifier is -1 for none. Those of strings and numerics are offset by the size of a length word.
const (
	noModifier = -1
	lengthWord = 4
)

var (
	textType  = record.Type{Kind: record.Text, System: system, Native: "text"}
	jsonbType = record.Type{Kind: record.JSON, System: system, Native: "jsonb"}
)

// binaryTypes names the types that Sluice reads and writes in binary. All others travel as text.
var binaryTypes = map[uint32]string{
	pgtype.BoolOID: "boolean", pgtype.Int2OID: "smallint", pgtype.Int4OID: "integer", pgtype.Int8OID: "bigint",
	pgtype.Float4OID: "real", pgtype.Float8OID: "double precision", pgtype.NumericOID: "numeric",
	pgtype.TextOID: "text", pgtype.VarcharOID: "varchar", pgtype.BPCharOID: "bpchar", pgtype.ByteaOID: "bytea",
	pgtype.DateOID: "date", pgtype.TimeOID: "time", pgtype.TimestampOID: "timestamp", pgtype.TimestamptzOID: "timestamptz",
	pgtype.JSONOID: "json", pgtype.JSONBOID: "jsonb", pgtype.UUIDOID: "uuid",
}

// builtinType returns the type of oid if it is money or among binaryTypes, and otherwise text.
func (l *link) builtinType(oid uint32, modifier int) (record.Type, bool) {
	if oid == moneyOID {
		return l.money.columnType, true
	}
	name, ok := binaryTypes[oid]
	if !ok {
		return textType, false
	}
	return typemap.Postgres.Read(name, modifiers(oid, modifier)...)
}

// modifiers returns the numbers in a type's brackets.
func modifiers(oid uint32, modifier int) []int {
	switch {
	case modifier == noModifier:
		return nil
	case oid == pgtype.NumericOID:
		modifier -= lengthWord
		return []int{modifier >> 16, (modifier&0x7ff ^ 0x400) - 0x400} // the scale is 11 bits, signed
	case oid == pgtype.VarcharOID || oid == pgtype.BPCharOID:
		return []int{modifier - lengthWord}
	default:
		return []int{modifier}
	}
}

// isLossy reports whether the server's reading of a type that travels as text may round, cut or rezone a value.
func isLossy(base string, modifier int) bool {
	if t, listed := typemap.Postgres.Read(strings.Trim(base, `"`)); listed {
		return t.Lossy
	}
	return modifier != noModifier
}

// isLoose reports whether two values of a type may be equal and yet not identical.
func isLoose(t record.Type) bool {
	return t.Opaque || t.Kind == record.Float || t.Kind == record.JSON || (t.Kind == record.Decimal && t.Size == 0) ||
		strings.HasPrefix(t.Native, "bpchar")
}

// Adopt implements connector.Definer.
func (s *Session) Adopt(t record.Type) record.Type {
	if isMoney(&t) && t.Scale != s.money.columnType.Scale {
		return replaceMoneyWithNumeric(t)
	}
	if t.System == system && t.Native != textType.Native {
		return t
	}
	return typemap.Postgres.Create(t)
}
