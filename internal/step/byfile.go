package step

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// reconsider applies, to a new pass, whatever has undone the reading of files.
func (d *Drop) reconsider(ctx context.Context, in Intake) (notes []string, err error) {
	rewinds, err := in.Shelf.Rewinds(ctx)
	if err != nil {
		return nil, connector.Passing(fmt.Errorf("read the store: %w", err))
	}
	times, mark := NetChange{Column: connector.Column{Name: "a file's time"}}, Mark{Rewound: d.Mark.Rewound}
	if d.receipts.undone = times.rewind(&mark, rewinds); mark.Note != "" {
		notes = append(notes, mark.Note)
	}
	if d.receipts.undone == Beginning {
		d.receipts.undone++ // a rewind goes back as far as since
	}
	if basis := definition.ByFile + " " + in.Basis; d.Mark.Basis != basis {
		d.Mark, d.receipts.undone = FileMark{Cutoff: d.Mark.Cutoff, Basis: basis}, Beginning
		if d.receipts.since = Unstamped; in.Since != definition.SinceNow {
			d.receipts.since = Beginning
		}
		if in.Since != "" && in.Since != definition.SinceNow {
			d.receipts.since = times.Stamp(record.NewText(in.Since))
		}
	}
	d.Mark.Rewound, d.Mark.Repeats = mark.Rewound, d.Mark.Repeats || d.receipts.undone != Unstamped
	if at, err := connector.PlaceOf(d.Mark.At); err != nil || at.Within == nil {
		d.Mark.At = nil
		return notes, err
	}
	return notes, nil
}

// takeUp puts first the file that has been read in part. If that is no longer there as it was,
// it returns its name, and leaves a receipt for the part, in case the file has only grown or comes back.
func (d *Drop) takeUp(ctx context.Context, folder connector.Folder, l *connector.Listing) (lost string, err error) {
	at, err := connector.PlaceOf(d.Mark.At)
	if err != nil || at.Within == nil {
		return "", err
	}
	isIt, all := func(f connector.File) bool { return f.Name == at.File }, slices.Concat(l.Ready, l.Late)
	stamp := Stamp(time.Now().UnixMicro())
	if i := slices.IndexFunc(all, isIt); i >= 0 {
		stamp = stampOf(all[i])
		switch fingerprint, err := folder.Fingerprint(ctx, all[i]); {
		case err != nil:
			return "", err
		case stamp >= d.receipts.undone:
			d.Mark.At = nil
			return "", nil
		case fingerprint == at.Fingerprint:
			l.Ready, l.Late = slices.Insert(slices.DeleteFunc(l.Ready, isIt), 0, all[i]), slices.DeleteFunc(l.Late, isIt)
			return "", nil
		}
	}
	if d.Mark.At = nil; stamp < d.receipts.undone {
		d.receipts.amended = append(d.receipts.amended, receipt{Place: at, stamp: stamp})
	}
	return at.File, nil
}

func (m *FileMark) names() (names []string) {
	for _, column := range m.Columns {
		names = append(names, column.Name)
	}
	return names
}

// fixColumns has a pass keep the columns that it began with. One with no rows to read keeps those of the last.
func (d *Drop) fixColumns(underWay bool) error {
	e, known := d.Entity, d.Mark.Columns
	if !underWay {
		d.Mark.Fingerprint = e.Fingerprint
	} else if !d.Mark.Repeats {
		e.Fingerprint = d.Mark.Fingerprint
	}
	if d.Recalled = underWay || (e.Rows == 0 && len(known) > 0); !d.Recalled {
		d.Mark.Columns = make([]FileColumn, len(e.Columns))
		for i, column := range e.Columns {
			d.Mark.Columns[i] = FileColumn{Name: column.Name, Type: column.Type}
			if at := slices.IndexFunc(known, func(c FileColumn) bool { return c.Name == column.Name }); at >= 0 {
				d.Mark.Columns[i].Found = known[at].Found
			}
		}
		return nil
	}
	if e.Rows > 0 && slices.ContainsFunc(e.Columns, func(c connector.Column) bool { return !slices.Contains(d.Mark.names(), c.Name) }) {
		return fmt.Errorf("%w: run the Solution again from its start", ErrChanged)
	}
	columns := make([]connector.Column, len(known))
	for i, column := range known {
		if columns[i].Candidates = []record.Type{column.Type}; connector.Index(e.Columns, column.Name) >= 0 {
			columns[i] = e.Columns[connector.Index(e.Columns, column.Name)]
		}
		columns[i].Name, columns[i].Type = column.Name, column.Type
	}
	e.Columns = columns
	return nil
}
