package step

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/connector"
)

// transactionGracePeriod lets short transactions end, so that they do not delay the watermark by a whole pass.
const transactionGracePeriod = 50 * time.Millisecond

// DeferredWatermark is a watermark that becomes valid once every transaction in Open has ended.
type DeferredWatermark struct {
	Stamp Stamp                      `json:"stamp"`
	Open  connector.OpenTransactions `json:"open"`
}

// watermarkLimit lowers a pass's candidate watermark so that no uncommitted change is below it.
type watermarkLimit interface {
	// observe receives each page of the scan of committed stamps.
	observe(page connector.Page)
	// apply returns a watermark of at most candidate.
	apply(ctx context.Context, mark *Mark, candidate Stamp) (Stamp, error)
	// close releases what observe has stored.
	close()
}

// newWatermarkLimit must precede the scan of committed stamps, so that the scan sees every transaction that it
// takes for ended. It may append key columns to q.
func (n *NetChange) newWatermarkLimit(
	ctx context.Context, source connector.Scanner, q *connector.Query, key []connector.Column, mark *Mark, now time.Time,
) (watermarkLimit, error) {
	switch source := source.(type) {
	case connector.TransactionLister:
		return newTransactionLimit(ctx, source, mark.Deferred)
	case uncommittedScanner:
		return newUncommittedLimit(ctx, n, source, q, key, now)
	default:
		return transactionLimit{}, nil // files have no transactions, and SQLite's one writer commits in stamp order
	}
}

// transactionLimit defers the watermark until the transactions that were open at its scan have ended.
// It uses no start times, so it needs no privilege and works for counters.
type transactionLimit struct{ open connector.OpenTransactions }

func newTransactionLimit(
	ctx context.Context, source connector.TransactionLister, deferred *DeferredWatermark,
) (transactionLimit, error) {
	open, err := source.ListOpenTransactions(ctx)
	if err != nil || open.IsEmpty() || deferred.isBlockedBy(open) {
		return transactionLimit{open}, err
	}
	select {
	case <-ctx.Done():
		return transactionLimit{}, ctx.Err()
	case <-time.After(transactionGracePeriod):
	}
	later, err := source.ListOpenTransactions(ctx)
	return transactionLimit{open.Intersect(later)}, err
}

// isBlockedBy reports whether one of the watermark's transactions is in open.
func (d *DeferredWatermark) isBlockedBy(open connector.OpenTransactions) bool {
	return d != nil && d.Open.Server == open.Server && !d.Open.Intersect(open).IsEmpty()
}

func (transactionLimit) observe(connector.Page) {}

func (transactionLimit) close() {}

func (l transactionLimit) apply(_ context.Context, mark *Mark, candidate Stamp) (Stamp, error) {
	deferred := mark.Deferred
	switch {
	case l.open.IsEmpty():
		mark.Deferred = nil
		return candidate, nil
	case candidate <= mark.Floor:
		return candidate, nil
	case deferred.isBlockedBy(l.open):
		mark.addNote(describeBlockers(deferred.Open.Intersect(l.open)))
		return Beginning, nil
	}
	mark.Deferred = &DeferredWatermark{Stamp: candidate, Open: l.open}
	if deferred == nil || deferred.Open.Server != l.open.Server { // a prepared transaction outlives a restart
		return Beginning, nil
	}
	return min(deferred.Stamp, candidate), nil
}

func describeBlockers(open connector.OpenTransactions) string {
	blockers := fmt.Sprint("transaction ", open.From, " on the primary")
	if len(open.IDs) > 0 {
		blockers = "virtualtransaction " + strings.Join(open.IDs, ", ") + " in pg_locks"
	}
	return "the watermark does not advance while a source transaction from before the previous run is open: " + blockers
}

func (m *Mark) addNote(note string) {
	if m.Note != "" {
		m.Note += "; "
	}
	m.Note += note
}

// findHighestStamp returns the highest stamp in column 0 of q, or Beginning if there is none.
func (n *NetChange) findHighestStamp(ctx context.Context, source connector.Scanner, q connector.Query) (Stamp, error) {
	highest := Beginning
	err := EachPage(ctx, source, q, func(page connector.Page) {
		for row := range page.Rows.Len() {
			if stamp := n.Stamp(page.Rows.Cell(row, 0)); stamp != Unstamped {
				highest = max(highest, stamp)
			}
		}
	})
	return highest, err
}
