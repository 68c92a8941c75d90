package step

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

type uncommittedScanner interface {
	connector.Scanner
	connector.UncommittedReader
}

// rowVersion identifies one version of a row.
type rowVersion struct {
	stamp   Stamp
	keyHash uint64
}

const rowVersionSize = 16

// uncommittedLimit keeps the watermark at or below the lowest uncommitted stamp. It spools the row versions of the
// committed scan, repeats the scan under READ UNCOMMITTED, and looks for versions that only the second scan has.
// Both scans have the same plan and so the same order, which keeps only their differences in memory.
type uncommittedLimit struct {
	netChange *NetChange
	source    uncommittedScanner
	query     connector.Query
	// keyIndex is the index of the first key column in query.Columns. The stamp is column 0.
	keyIndex int
	// statementLimit is the lowest stamp that a running statement may write.
	statementLimit Stamp
	spool          *os.File
	writer         *bufio.Writer
	buffer         []byte
}

func newUncommittedLimit(
	ctx context.Context, n *NetChange, source uncommittedScanner, q *connector.Query, key []connector.Column,
	now time.Time,
) (*uncommittedLimit, error) {
	age, err := source.GetOldestStatementAge(ctx)
	if err != nil {
		return nil, err
	}
	l := &uncommittedLimit{netChange: n, source: source, keyIndex: len(q.Columns), statementLimit: Unstamped}
	if age > 0 {
		earliest, _ := n.present(now.Add(-age).Truncate(time.Second))
		l.statementLimit = n.whole(earliest)
	}
	q.Columns = append(q.Columns, key...)
	l.query = *q
	l.spool, err = os.CreateTemp("", "sluice-stamps-")
	if err != nil {
		return nil, fmt.Errorf("create a temporary file in %s (TMPDIR): %w", os.TempDir(), err)
	}
	l.writer = bufio.NewWriter(l.spool)
	return l, nil
}

func (l *uncommittedLimit) getVersion(rows record.Batch, row int) rowVersion {
	l.buffer = l.buffer[:0]
	for column := l.keyIndex; column < len(l.query.Columns); column++ {
		l.buffer = record.Encode(l.buffer, rows.Cell(row, column))
	}
	return rowVersion{stamp: l.netChange.Stamp(rows.Cell(row, 0)), keyHash: xxhash.Sum64(l.buffer)}
}

func (l *uncommittedLimit) observe(page connector.Page) {
	for row := range page.Rows.Len() {
		version := l.getVersion(page.Rows, row)
		encoded := binary.LittleEndian.AppendUint64(l.writer.AvailableBuffer(), uint64(version.stamp))
		_, _ = l.writer.Write(binary.LittleEndian.AppendUint64(encoded, version.keyHash)) // Flush returns the error
	}
}

func (l *uncommittedLimit) close() {
	_ = l.spool.Close()
	_ = os.Remove(l.spool.Name())
}

func (l *uncommittedLimit) apply(ctx context.Context, mark *Mark, candidate Stamp) (Stamp, error) {
	candidate = min(candidate, l.statementLimit)
	if candidate <= mark.Floor {
		return candidate, nil
	}
	if err := l.writer.Flush(); err != nil {
		return Beginning, fmt.Errorf("write a temporary file in %s (TMPDIR): %w", os.TempDir(), err)
	}
	if _, err := l.spool.Seek(0, io.SeekStart); err != nil {
		return Beginning, err
	}
	diff := versionDiff{committed: bufio.NewReader(l.spool), counts: map[rowVersion]int{}}
	err := l.source.ReadUncommitted(ctx, func() error {
		return EachPage(ctx, l.source, l.query, func(page connector.Page) {
			for row := range page.Rows.Len() {
				diff.addUncommitted(l.getVersion(page.Rows, row))
			}
		})
	})
	if err != nil {
		return Beginning, err
	}
	added, err := diff.listAddedStamps()
	for _, stamp := range added {
		if stamp >= mark.Floor { // no later pass reads a lower one, whatever the watermark
			candidate = min(candidate, l.netChange.whole(stamp))
		}
	}
	return candidate, err
}

// versionDiff is the multiset difference of the uncommitted scan and the spooled committed scan.
type versionDiff struct {
	committed *bufio.Reader
	counts    map[rowVersion]int
	buffer    [rowVersionSize]byte
	// err is io.EOF once committed is exhausted.
	err error
}

func (d *versionDiff) readCommitted() (version rowVersion, ok bool) {
	if d.err == nil {
		_, d.err = io.ReadFull(d.committed, d.buffer[:])
	}
	version.stamp = Stamp(binary.LittleEndian.Uint64(d.buffer[:8]))
	version.keyHash = binary.LittleEndian.Uint64(d.buffer[8:])
	return version, d.err == nil
}

func (d *versionDiff) addCount(version rowVersion, delta int) {
	d.counts[version] += delta
	if d.counts[version] == 0 {
		delete(d.counts, version)
	}
}

// addUncommitted also consumes one committed version, so that the two scans advance together.
func (d *versionDiff) addUncommitted(version rowVersion) {
	committed, ok := d.readCommitted()
	if ok && committed == version {
		return
	}
	d.addCount(version, 1)
	if ok {
		d.addCount(committed, -1)
	}
}

// listAddedStamps returns the stamps of the versions that only the uncommitted scan has.
func (d *versionDiff) listAddedStamps() ([]Stamp, error) {
	for committed, ok := d.readCommitted(); ok; committed, ok = d.readCommitted() {
		if d.counts[committed] > 0 {
			d.addCount(committed, -1)
		}
	}
	if !errors.Is(d.err, io.EOF) {
		return nil, fmt.Errorf("read a temporary file in %s (TMPDIR): %w", os.TempDir(), d.err)
	}
	var stamps []Stamp
	for version, count := range d.counts {
		if count > 0 {
			stamps = append(stamps, version.stamp)
		}
	}
	return stamps, nil
}
