package xlsx

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/connector/file/format"
)

// parser reads one sheet's XML.
type parser struct {
	*markup
	book  *book
	texts *texts
	cell  cell
	row   row
}

// readSheet passes on each row that is not blank, which lasts until the next, and returns the merged ranges.
func (b *book) readSheet(ctx context.Context, s sheet, shared *texts, take func(*row) error) ([]merge, error) {
	m, err := b.markup(ctx, s.part)
	if err != nil {
		return nil, err
	}
	p, found := parser{markup: m, book: b, texts: shared}, false
	var merges []merge
	for m.next() {
		switch {
		case m.opens("sheetData"):
			found = true
			for m.within("sheetData") {
				if m.opens("row") && p.readRow() {
					m.err = take(&p.row)
				}
			}
		case m.opens("mergeCell"):
			if merged, ok := newMerge(m.attribute("ref")); ok {
				merges = append(merges, merged)
			}
			if len(merges) > maxMerges {
				return nil, errMerges
			}
		}
	}
	if !found && m.failure() == nil {
		return nil, damaged("%s holds no sheet", s.part)
	}
	return merges, m.failure()
}

// readRow reports whether it has read a row that is not blank.
func (p *parser) readRow() bool {
	r, line := &p.row, p.row.line+1
	if number := p.attribute("r"); number != "" {
		line = index(number)
	}
	if line <= r.line {
		p.err = damaged("the row after row %d is out of order", r.line)
	}
	r.line, r.columns, r.values = line, r.columns[:0], r.values[:0]
	filled, column, size := false, -1, 0
	for p.within("row") {
		if !p.opens("c") {
			continue
		}
		column = p.readCell(column)
		if size += len(p.cell.text); size > format.MaxRowSize {
			p.err = errRowSize
		}
		v := p.book.value(&p.cell)
		if filled = filled || p.cell.format.keptRow || !isBlank(v); !v.IsNull() {
			r.columns, r.values = append(r.columns, column), append(r.values, v)
		}
	}
	return filled && p.err == nil
}

var general = new(numberFormat)

// readCell reads the cell that follows a column, and returns its own.
func (p *parser) readCell(after int) int {
	c, column := &p.cell, after+1
	*c = cell{class: p.attribute("t"), format: general, text: c.text[:0]}
	if name := p.attribute("r"); name != "" {
		number, _ := excelize.ColumnNameToNumber(strings.TrimRight(name, "0123456789")) // or else -1
		column = number - 1
	}
	if style := index(cmp.Or(p.attribute("s"), "0")); style >= 0 && style < len(p.book.styles) {
		c.format = &p.book.styles[style]
	} else if style != 0 {
		p.err = damaged("a cell of row %d has a style that is not there", p.row.line)
	}
	if column <= after || column >= excelize.MaxColumns {
		p.err = damaged("the cells of row %d are out of order", p.row.line)
	}
	for p.within("c") {
		switch {
		case p.opens("v"):
			c.text, c.hasValue = p.content(c.text[:0], "v"), true
		case p.opens("is"):
			c.text, c.hasValue, c.class = p.content(c.text[:0], "is"), true, "inlineStr"
		case p.opens("f"):
			c.formula = true
		}
	}
	if c.class == "s" && len(c.text) == 0 {
		c.hasValue = false
	} else if c.class == "s" && p.err == nil && p.texts != nil {
		c.text, p.err = p.texts.appendText(c.text[:0], index(string(c.text)))
	}
	return column
}

// index returns the number that text spells, or -1.
func index(text string) int {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil {
		return -1
	}
	return int(n)
}

func cellName(column, line int) string {
	name, _ := excelize.CoordinatesToCellName(column+1, line)
	return name
}

var errFilled = errors.New("the sheet has a value")

// isFilled reads a sheet only as far as its first value.
func (b *book) isFilled(ctx context.Context, s sheet, shared *texts) (bool, error) {
	_, err := b.readSheet(ctx, s, shared, func(*row) error { return errFilled })
	if errors.Is(err, errFilled) {
		return true, nil
	}
	return false, err
}
