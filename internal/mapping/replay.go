package mapping

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// A secondary database commits before the one that has the checkpoint, so a crash can leave a record's writes in the
// secondary alone. They therefore commit with a log of the record's calls to that database and of their results.
// When the record is processed again, the log answers those calls, and the database is not written twice.

// maxReplayBytes bounds the rows in one log, which must fit in a statement.
const maxReplayBytes = 1 << 20

// replayLog is the stored list of one record's calls to one secondary database.
type replayLog struct {
	Calls []loggedCall `json:"calls,omitempty"`
	// IsIncomplete says that the results exceeded maxReplayBytes, so that the log cannot be replayed.
	IsIncomplete bool `json:"isIncomplete,omitempty"`
}

// loggedCall is a write, a lookup or a statement, with its result.
type loggedCall struct {
	RequestHash string `json:"requestHash"`
	// Rows holds the cells of RowCount rows, as record.Encode writes them.
	Rows      []byte            `json:"rows,omitempty"`
	RowCount  int               `json:"rowCount,omitempty"`
	Outcome   connector.Outcome `json:"outcome,omitempty"`
	Rejection string            `json:"rejection,omitempty"`
}

// callResult is the result of a call for one record.
type callResult struct {
	rows    record.Batch
	outcome connector.Outcome
}

// secondary is a database other than the ledger's, in which repeating a record would have another effect.
type secondary struct {
	// name is that of its first connection.
	name   string
	target connector.Target
	// isActive says that a record's calls are being logged or, if replayed is not nil, answered from that log.
	isActive bool
	replayed *replayLog
	secondaryProgress
}

// secondaryProgress is the part of a secondary that starts again with each try of a window.
type secondaryProgress struct {
	logged    replayLog
	byteCount int
	hasWrites bool
	// replayedCount counts the calls that replayed has answered. hasDiverged says that the next one differed.
	replayedCount int
	hasDiverged   bool
}

var errDiverged = connector.Rejected(errors.New("it would now do something else there, or its results were not kept"))

// call returns the result of perform, or of the logged call in its place. request identifies the call.
func (s *secondary) call(request []record.Value, perform func() (callResult, error)) (callResult, error) {
	requestHash := seed(record.Encode(nil, request...))
	if s.replayed != nil {
		return s.replayCall(requestHash)
	}
	result, err := perform()
	logged := loggedCall{RequestHash: requestHash, RowCount: result.rows.Len(), Outcome: result.outcome}
	if err != nil {
		logged.Rejection = err.Error()
	}
	for i := 0; i < result.rows.Len() && s.byteCount+len(logged.Rows) <= maxReplayBytes; i++ {
		logged.Rows = record.Encode(logged.Rows, result.rows.Row(i)...)
	}
	s.byteCount += len(logged.Rows) + len(logged.RequestHash) + len(logged.Rejection)
	s.logged.Calls = append(s.logged.Calls, logged)
	if s.byteCount > maxReplayBytes {
		s.logged = replayLog{IsIncomplete: true}
	}
	return result, err
}

func (s *secondary) replayCall(requestHash string) (callResult, error) {
	calls := s.replayed.Calls[s.replayedCount:]
	if s.hasDiverged || len(calls) == 0 || calls[0].RequestHash != requestHash {
		s.hasDiverged = true
		return callResult{}, errDiverged
	}
	s.replayedCount++
	logged := calls[0]
	if logged.Rejection != "" {
		return callResult{}, connector.Rejected(errors.New(logged.Rejection))
	}
	cells, err := record.Decode(logged.Rows)
	rows := record.NewCountedBatch(len(cells)/max(logged.RowCount, 1), logged.RowCount, cells)
	return callResult{rows: rows, outcome: logged.Outcome}, err
}

// findSecondary returns the active secondary that l leads to, or nil.
func (w *window) findSecondary(l *link) *secondary {
	for _, s := range w.secondaries {
		if s.isActive && s.target == l.within {
			return s
		}
	}
	return nil
}

// describeRequest returns what identifies a call on entity, whose result has the columns returned.
func describeRequest(entity *connector.Entity, returned []connector.Column) []record.Value {
	return []record.Value{record.NewText(fmt.Sprintf("%q %q", entity.Name, connector.Names(returned)))}
}

// writeRows performs the request of b, through the log of its database if that has one.
func (b *write) writeRows(w *window, request connector.Write, changes []change) (connector.Written, error) {
	writer, s := b.table.link.Source.(connector.Writer), w.findSecondary(b.table.link)
	if s == nil {
		return writer.Write(w.ctx, request)
	}
	identity := append(describeRequest(request.Entity, request.Return), record.NewInt(int64(b.op)))
	for i, a := range b.columns {
		if !a.formula.IsVolatile() {
			identity = append(identity, changes[0].cells[i])
		}
	}
	result, err := s.call(identity, func() (callResult, error) {
		written, err := writer.Write(w.ctx, request)
		if err != nil {
			return callResult{}, err
		}
		return callResult{rows: written.Returned.Rows, outcome: written.Outcomes[0]}, written.Rejections[0]
	})
	if connector.IsRejected(err) {
		outcomes := []connector.Outcome{connector.Refused}
		return connector.Written{Outcomes: outcomes, Rejections: map[int]error{0: err}}, nil
	}
	s.hasWrites = s.hasWrites || (result.outcome != connector.Unchanged && result.outcome != connector.Missed)
	returned := connector.Found{Rows: result.rows, For: make([]int, result.rows.Len())}
	return connector.Written{Outcomes: []connector.Outcome{result.outcome}, Returned: returned}, err
}

// runStatement executes the statement of b, through the log of its database if that has one.
func (b *execute) runStatement(w *window, args []record.Value) (record.Batch, error) {
	executor, s := b.link.Source.(connector.Executor), w.findSecondary(b.link)
	if s == nil {
		return executor.Execute(w.ctx, b.SQL, args...)
	}
	identity := []record.Value{record.NewText(b.SQL)}
	for i, arg := range b.args {
		if !arg.IsVolatile() {
			identity = append(identity, args[i])
		}
	}
	result, err := s.call(identity, func() (callResult, error) {
		rows, err := executor.Execute(w.ctx, b.SQL, args...)
		return callResult{rows: rows}, err
	})
	s.hasWrites = s.hasWrites || err == nil
	return result.rows, err
}

type lookupFunc = func(context.Context, connector.Lookup) (connector.Found, error)

// logLookups returns finder.Lookup through the log, for one row of Values.
func (s *secondary) logLookups(finder connector.Finder) lookupFunc {
	return func(ctx context.Context, l connector.Lookup) (connector.Found, error) {
		visit := l.Visit
		identity := append(describeRequest(l.Entity, l.Columns), l.Values.Row(0)...)
		result, err := s.call(identity, func() (callResult, error) {
			if visit == nil {
				found, err := finder.Lookup(ctx, l)
				return callResult{rows: found.Rows}, err
			}
			var cells []record.Value
			rowCount, byteCount := 0, 0
			l.Visit = func(row []record.Value) error {
				if byteCount <= maxReplayBytes { // past that, call drops the log
					cells, rowCount = append(cells, row...), rowCount+1
					byteCount += len(record.Encode(nil, row...))
				}
				return visit(row)
			}
			_, err := finder.Lookup(ctx, l)
			return callResult{rows: record.NewCountedBatch(len(l.Columns), rowCount, cells)}, err
		})
		if visit == nil {
			return connector.Found{Rows: result.rows, For: make([]int, result.rows.Len())}, err
		}
		for i := 0; s.replayed != nil && i < result.rows.Len() && err == nil; i++ {
			err = visit(result.rows.Row(i))
		}
		return connector.Found{}, err
	}
}

// partialCommitError is the cause of a record whose writes to a secondary database stand, although it has failed.
type partialCommitError struct {
	connection string
	cause      error
}

func (e partialCommitError) Error() string {
	return fmt.Sprintf("an interrupted attempt committed this record's writes in %s only, and the record cannot be "+
		"completed (%v): undo those writes, and then reprocess it", e.connection, e.cause)
}

// resetSecondaries begins a try of the window.
func (w *window) resetSecondaries() {
	for _, s := range w.secondaries {
		s.secondaryProgress = secondaryProgress{}
	}
}

// checkReplays fails the window's one record if it has failed during a replay, or has not made the logged calls.
func (w *window) checkReplays() {
	for _, s := range w.secondaries {
		f := w.frames[0]
		if _, isReported := errors.AsType[partialCommitError](f.cause); isReported || s.replayed == nil {
			continue
		}
		if f.status == failed {
			f.cause = partialCommitError{s.name, f.cause}
		} else if s.hasDiverged || s.replayed.IsIncomplete || s.replayedCount < len(s.replayed.Calls) {
			f.fail("commit", partialCommitError{s.name, errDiverged})
		}
	}
}
