package mapping

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
)

// emit is the Block create, into a file. A record carries its rows until it is settled,
// so the file has them in the order of the records, and none of a record that fails.
type emit struct {
	place
	output   *output
	names    []string
	formulas []*formula.Formula
	// places holds each formula's column.
	places []int
}

// emission is one row for a file.
type emission struct {
	output *output
	row    []record.Value
}

// writesFile reports whether a Block would write through a connection to files.
func (j *Job) writesFile(spec definition.Block) bool {
	uses := usesIn(func(visit func(definition.Block)) { visit(spec) })
	return len(uses) > 0 && j.isFileWrite(uses[0])
}

func (c *compiler) emit(at place, spec definition.Block) (_ block, err error) {
	path := at.path + "/" + spec.Kind()
	switch {
	case spec.Create == nil:
		return nil, definition.PartErrorf(path, "%s needs a database: a file is written whole by each run, and takes only create", spec.Kind())
	case spec.Create.As != "":
		return nil, definition.PartErrorf(path+"/as", "a file adds nothing to a row, so there is no result to name: use let")
	}
	at.label += " " + string(spec.Create.Into)
	b := &emit{place: at}
	if b.output, err = c.output(path+"/into", spec.Create.Into); err != nil {
		return nil, err
	}
	for _, set := range spec.Create.Set {
		f, err := c.formula(path+"/set/"+set.Name, set.Formula)
		if err != nil {
			return nil, err
		}
		b.names, b.formulas = append(b.names, set.Name), append(b.formulas, f)
	}
	// A loop's Blocks may be compiled more than once.
	b.output.emits = append(slices.DeleteFunc(b.output.emits, func(other *emit) bool { return other.path == b.path }), b)
	c.writes = true
	return b, nil
}

func (b *emit) run(w *window, frames []*frame) error {
	width, bytes := len(b.output.columns), 0
	cells := make([]record.Value, len(frames)*width)
	for i, f := range frames {
		if bytes > windowBudget.Bytes {
			w.cut(f.index)
			break
		}
		row := cells[i*width:][:width]
		if err := b.evaluate(f, row); err != nil {
			w.fault(&b.place, f, err)
			continue
		}
		for _, cell := range row {
			bytes += len(cell.Raw())
		}
		f.reached, f.emitted = true, append(f.emitted, emission{b.output, row})
		w.note(&b.place, func() string {
			columns := make([]connector.Column, width)
			for i, column := range b.output.columns {
				columns[i].Name = column.Name
			}
			return outcomeWords[connector.Created] + " " + spell(columns, row)
		})
	}
	return nil
}

func (b *emit) evaluate(f *frame, row []record.Value) error {
	for i, formula := range b.formulas {
		value, err := formula.Eval(f.slots)
		if err != nil {
			return fmt.Errorf("%s: %w", b.names[i], err)
		}
		row[b.places[i]] = value.Record()
	}
	return b.output.form.Check(row)
}
