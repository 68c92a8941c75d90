package step

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// receipts is the table, beside the checkpoint, of the files that have been read. A file's row commits with its last record.
type receipts struct {
	target connector.Target
	name   string
	// table is nil until a pass has created it.
	table *connector.Entity
	// A new pass forgets the files stamped undone or later, and takes those stamped before since as read.
	undone, since Stamp
	// amended are the rows that a new pass begins by writing.
	amended []receipt
	// rewritten names the files whose rows were read, and that now have other content.
	rewritten []string
	// hasModifiedRewoundFile says that a file which a rewind reads again has another size or time than it had.
	hasModifiedRewoundFile bool
}

var receiptColumns = []connector.Column{
	{Name: "name_hash", Type: record.Type{Kind: record.Bytes}},
	{Name: "name", Type: record.Type{Kind: record.Text}},
	{Name: "fingerprint", Type: record.Type{Kind: record.Text}},
	// While a file's size and times are those in seen, its content need not be read to be known.
	{Name: "seen", Type: record.Type{Kind: record.Text}},
	{Name: "stamp", Type: record.Type{Kind: record.Int}},
	// reached is empty, unless that content was read only up to a position.
	{Name: "reached", Type: record.Type{Kind: record.Bytes}},
}

func openReceipts(ctx context.Context, target connector.Target, key connector.CheckpointKey) (r *receipts, err error) {
	r = &receipts{target: target, name: connector.Reserved + "files_" + WorkID(key), undone: Unstamped, since: Beginning}
	if r.table, err = target.Describe(ctx, r.name); err != nil && !errors.Is(err, connector.ErrNoEntity) {
		return nil, fmt.Errorf("describe %s: %w", r.name, err)
	}
	return r, nil
}

func stampOf(f connector.File) Stamp { return Stamp(f.Modified / 1000) }

func seen(f connector.File) string { return fmt.Sprint(f.Size, f.Modified, f.Changed) }

func nameHash(name string) record.Value {
	sum := sha256.Sum256([]byte(name))
	return record.NewBytes(sum[:16])
}

// receipt is a row of the table.
type receipt struct {
	connector.Place
	seen  string
	stamp Stamp
	// hadNoRows is stored as noRowsSuffix on seen.
	hadNoRows bool
}

const noRowsSuffix = " no rows"

// receiptFor is that of a file which has been read to its end.
func receiptFor(f connector.File, stamp Stamp) receipt {
	return receipt{connector.Place{File: f.Name, Fingerprint: f.Fingerprint}, seen(f), stamp, f.HasNoRows}
}

// find returns the receipts that still hold, by file name.
func (r *receipts) find(ctx context.Context, files []connector.File) (map[string]receipt, error) {
	held := map[string]receipt{}
	if r.table == nil {
		return held, nil
	}
	for batch := range slices.Chunk(files, 10_000) {
		hashes := make([]record.Value, len(batch))
		for i, f := range batch {
			hashes[i] = nameHash(f.Name)
		}
		found, err := r.target.Lookup(ctx, connector.Lookup{
			Entity: r.table, Match: r.table.Columns[:1], Values: record.NewBatch(1, hashes), Columns: r.table.Columns[2:],
		})
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", r.name, err)
		}
		for i, of := range found.For {
			row := found.Rows.Row(i)
			sizeAndTimes, hadNoRows := strings.CutSuffix(row[1].Raw(), noRowsSuffix)
			if Stamp(row[2].Int()) >= r.undone {
				r.hasModifiedRewoundFile = r.hasModifiedRewoundFile || sizeAndTimes != seen(batch[of])
				continue
			}
			read := connector.Place{File: batch[of].Name, Fingerprint: row[0].Raw()}
			if reached := row[3].Raw(); reached != "" {
				read.Within = connector.Position(reached)
			}
			held[read.File] = receipt{read, sizeAndTimes, Stamp(row[2].Int()), hadNoRows}
		}
	}
	return held, nil
}

// sift leaves of the listing's Ready files what has not been read, and returns notes on those that have changed since they were.
// With mends, a row that is written again takes the place of what it was before.
func (r *receipts) sift(ctx context.Context, folder connector.Folder, l *connector.Listing, mends bool) (notes []string, err error) {
	held, err := r.find(ctx, l.Ready)
	if err != nil {
		return nil, err
	}
	for _, amended := range r.amended {
		held[amended.File] = amended
	}
	var unread []connector.File
	var replaced, grown []string
	for _, f := range l.Ready {
		was, known := held[f.Name]
		old := stampOf(f) < r.since
		if !old && (!known || was.seen == seen(f) || f.Size == 0) { // an empty one may be about to be sent again
			if !known {
				unread = append(unread, f)
			}
			continue
		}
		if known && isShorterPrefix(f, was) {
			notes = append(notes, f.Name+" has changed since it was read, and is left to a later run")
			continue
		}
		if f.Fingerprint, err = folder.Fingerprint(ctx, f); err != nil {
			return nil, err
		}
		if old {
			was.stamp = Beginning
		}
		if old || (f.Fingerprint == was.Fingerprint && was.Within == nil) {
			f.HasNoRows = was.hadNoRows
			r.amended = append(r.amended, receiptFor(f, was.stamp))
			continue
		}
		switch rest, err := folder.Grown(ctx, f, was.Place); {
		case err != nil:
			return nil, err
		case rest == nil:
			replaced = append(replaced, f.Name)
			if !was.hadNoRows {
				r.rewritten = append(r.rewritten, f.Name)
			}
		case rest.Cut > 0 && mends:
			f.Rest.After, notes = rest.After, append(notes, fmt.Sprintf("%s: line %d was cut short when it was last read, and is read again", f.Name, rest.Cut))
		default:
			f.Rest, grown = *rest, append(grown, f.Name)
		}
		unread = append(unread, f)
	}
	if l.Ready = unread; len(replaced) > 0 {
		notes = append(notes, fmt.Sprintf("files that have new content are read again: %d, such as %s", len(replaced), replaced[0]))
	}
	if len(grown) > 0 {
		notes = append(notes, fmt.Sprintf("files that have grown are read from where they were left: %d, such as %s", len(grown), grown[0]))
	}
	return notes, nil
}

// isShorterPrefix reports whether f omits an unterminated row that was read before, and so would pass for new content.
func isShorterPrefix(f connector.File, was receipt) bool {
	if !f.IsPrefix {
		return false
	}
	sizeRead, err := connector.ParseFingerprintSize(was.Fingerprint)
	return err == nil && f.Size < sizeRead
}

// begin creates the table if need be, and brings it up to date.
func (r *receipts) begin(ctx context.Context) (err error) {
	switch {
	case r.table == nil:
		columns := slices.Clone(receiptColumns)
		for i := range columns {
			columns[i].Type = r.target.Adopt(columns[i].Type)
		}
		if err = r.target.Create(ctx, &connector.Entity{Name: r.name, Columns: columns, Key: []string{columns[0].Name}}); err == nil {
			r.table, err = r.target.Describe(ctx, r.name)
		}
	case r.undone != Unstamped:
		err = r.target.Prune(ctx, r.table, "stamp", int64(r.undone), int64(Unstamped))
	}
	if err != nil {
		return fmt.Errorf("write to %s: %w", r.name, err)
	}
	return r.write(ctx, r.amended)
}

// issue notes that the files have been read to their ends.
func (r *receipts) issue(ctx context.Context, files []connector.File) error {
	issued := make([]receipt, len(files))
	for i, f := range files {
		issued[i] = receiptFor(f, stampOf(f))
	}
	return r.write(ctx, issued)
}

func (r *receipts) write(ctx context.Context, rows []receipt) error {
	if len(rows) == 0 {
		return nil
	}
	var cells []record.Value
	for _, row := range rows {
		if row.hadNoRows {
			row.seen += noRowsSuffix
		}
		cells = append(cells, nameHash(row.File), record.NewText(strings.ToValidUTF8(row.File, "?")), record.NewText(row.Fingerprint),
			record.NewText(row.seen), record.NewInt(int64(row.stamp)), record.NewBytes(row.Within))
	}
	_, err := r.target.Write(ctx, connector.Write{
		Op: connector.Upsert, Entity: r.table, Columns: r.table.Columns, Match: r.table.Key, Rows: record.NewBatch(len(receiptColumns), cells),
	})
	return err
}
