package compare

import (
	"math"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/typemap"
	"github.com/sluice/sluice/internal/record"
)

// Column says in what form a column's values are compared. No form is narrower than either side:
// it has no length, precision or scale, so whatever rounded or cut a value on its way shows as a difference.
type Column struct {
	name string
	// identical says that both sides have one type, so their values must be the same to the byte.
	identical bool
	// declared is what the source's values are read as first, if the definition gives a type.
	declared *record.Type
	as       record.Type
	// respelt says that the target spells a decimal or a JSON document in its own way, and padded that it pads text.
	respelt, padded bool
	// literal says that text among the bytes is not hexadecimal.
	literal bool
	// keepsSourceClass and keepsTargetClass are true for a side on which a blob differs from text with the same bytes.
	// SQLite can store either in any column, and only an untyped target column takes a value unconverted.
	keepsSourceClass, keepsTargetClass bool
}

// NewColumn returns how to compare a column that goes from one type to another, by way of a declared one or nil.
// The zero Type stands for a column that the target lacks.
func NewColumn(name string, from record.Type, declared *record.Type, to record.Type, target connector.Definer) Column {
	c := Column{name: name, identical: from == to && declared == nil, as: widest(to)}
	c.padded = to.Size > 0 && (strings.HasPrefix(to.Native, "bpchar") || strings.HasPrefix(to.Native, "char("))
	c.respelt = declared != nil || to.Size > 0 || to != target.Adopt(record.Type{Kind: to.Kind})
	untyped := to.Kind == record.Any || to.Kind == record.Null
	switch {
	case declared != nil:
		if c.declared = new(widest(*declared)); untyped || to.Kind == record.Text {
			c.as = *c.declared
		}
	case untyped:
		c.as, c.respelt = widest(from), false
	}
	c.literal = c.as.Kind == record.Bytes && from.MayHoldBytes()
	c.keepsTargetClass = to.System == typemap.SQLite.Name
	c.keepsSourceClass = c.keepsTargetClass && untyped && declared == nil
	return c
}

// hasOtherClass reports whether v is a blob in a column of another kind, or the reverse.
func (c *Column) hasOtherClass(v record.Value) bool {
	return c.as.Kind != record.Any && (v.Kind() == record.Bytes) != (c.as.Kind == record.Bytes)
}

func widest(t record.Type) record.Type {
	const nanoseconds = 9
	switch {
	case t.Kind == record.Date:
		return record.Type{Kind: record.Timestamp, Scale: nanoseconds}
	case t.Kind.IsClock():
		return record.Type{Kind: t.Kind, Scale: nanoseconds}
	case t.Kind == record.Float: // 0.1 is another number in each size
		return record.Type{Kind: t.Kind, Size: t.Size}
	default:
		return record.Type{Kind: t.Kind}
	}
}

func (c *Column) sourceForm(v record.Value, notation record.Notation) record.Value {
	if c.keepsSourceClass && c.hasOtherClass(v) {
		return v
	}
	if c.literal {
		v = record.TextAsBytes(v)
	}
	if c.declared != nil {
		read, ok := record.Reads(v, c.declared, notation)
		if !ok {
			return v
		}
		v, notation = read, record.Notation{}
	}
	return c.normalizeValue(v, notation)
}

func (c *Column) targetForm(v record.Value, notation record.Notation) record.Value {
	if c.keepsTargetClass && c.hasOtherClass(v) {
		return v
	}
	return c.normalizeValue(v, notation)
}

// normalizeValue leaves alone a value that has no exact form, which then equals only itself.
func (c *Column) normalizeValue(v record.Value, notation record.Notation) record.Value {
	if v.Kind() != c.as.Kind {
		read, ok := record.Reads(v, &c.as, notation)
		if !ok {
			return v
		}
		v = read
	}
	switch kind := v.Kind(); {
	case kind == record.Float:
		return floatForm(v.Float(), c.as.Size)
	case kind == record.Decimal && c.respelt:
		return record.Trimmed(v)
	case kind == record.JSON && c.respelt:
		return record.NewJSON(canonicalJSON(v.Raw()))
	case kind == record.Text && c.padded:
		return record.NewText(strings.TrimRight(v.Raw(), " "))
	default:
		return v
	}
}

// floatForm has one NaN and one zero, as SQLite does.
func floatForm(f float64, bits int) record.Value {
	switch {
	case math.IsNaN(f):
		return record.NewFloat(math.NaN())
	case f == 0:
		return record.NewFloat(0)
	case bits == 32 && float64(float32(f)) == f:
		return record.NewFloat32(float32(f))
	default:
		return record.NewFloat(f)
	}
}
