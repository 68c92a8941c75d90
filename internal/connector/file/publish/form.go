package publish

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// form implements connector.Form. It has either text or assembler.
type form struct {
	fields    []connector.Field
	text      format.Appender
	assembler format.Assembler
	mostRows  int64

	// narrows is nil unless the format has types. It says, by column, that a value of the right kind may still not fit.
	narrows []bool
	fitted  []record.Value
	checked []byte
}

func (f *File) newForm(fields []connector.Field, exact bool) (_ *form, err error) {
	if len(fields) > format.MaxColumns {
		return nil, fmt.Errorf("a file may have at most %d columns", format.MaxColumns)
	}
	m := &form{fields: slices.Clone(fields)}
	output := format.Output{Name: f.Name, Text: f.Settings, Exact: exact}
	for i, field := range fields {
		if f.Format.Adopt != nil {
			m.fields[i].Type = f.Format.Adopt(field.Type)
			m.narrows = append(m.narrows, !m.fields[i].Type.Covers(field.Type))
		}
		output.Columns = append(output.Columns, connector.Column{Name: field.Name, Type: m.fields[i].Type})
	}
	switch {
	case f.Format.NewAppender != nil:
		if m.text, err = f.Format.NewAppender(output); err == nil && f.Settings.Encoding != "" {
			m.text, err = encode(m.text, f.Settings.Encoding)
		}
	case f.Format.NewAssembler != nil:
		if m.assembler, err = f.Format.NewAssembler(output); err == nil {
			m.mostRows = m.assembler.MostRows()
		}
	default:
		err = fmt.Errorf("the format %s cannot be written", f.Format.Name)
	}
	return m, err
}

func (m *form) Fields() []connector.Field { return m.fields }

func (m *form) Check(row []record.Value) error {
	checked, err := m.append(m.checked[:0], row, false)
	if err == nil {
		m.checked = checked
	}
	return err
}

var errLongRow = fmt.Errorf("the row is longer than the limit of %d MB", format.MaxRowSize>>20)

// append appends a row as a draft holds it.
func (m *form) append(b []byte, row []record.Value, first bool) (grown []byte, err error) {
	if m.narrows != nil {
		if row, err = m.fit(row); err != nil {
			return nil, err
		}
	}
	if m.text != nil {
		grown, err = m.text.Append(b, row, first)
	} else if err = m.assembler.Check(row); err == nil {
		grown = record.Encode(b, row...)
	}
	if err == nil && len(grown)-len(b) > format.MaxRowSize { // it could not be read back
		err = errLongRow
	}
	return grown, err
}

func (m *form) fit(row []record.Value) (_ []record.Value, err error) {
	m.fitted = append(m.fitted[:0], row...)
	for i, v := range row {
		if field := &m.fields[i]; m.narrows[i] || v.Kind() != field.Type.Kind {
			if m.fitted[i], err = record.Convert(v, &field.Type, record.Notation{}); err != nil {
				return nil, fmt.Errorf("%s: %w", field.Name, err)
			}
		}
	}
	return m.fitted, nil
}
