package mapping

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

var errEarlierAttemptInDoubt = fmt.Errorf("%w: an earlier attempt was interrupted", connector.ErrInDoubt)

// saveCallsFunc durably stores the calls of the record or message in flight.
type saveCallsFunc func(ctx context.Context, calls step.Calls) error

// sendGuard is the connector.SendGuard of one Block's call for one record.
type sendGuard struct {
	calls *step.Calls
	// save is nil for a request, which no later attempt repeats.
	save saveCallsFunc
	// hasBegun means that calls.InDoubt is about this call, and not inherited from an earlier attempt.
	hasBegun bool
}

// Begin implements connector.SendGuard.
func (g *sendGuard) Begin(ctx context.Context) error {
	if g.calls.InDoubt {
		return errEarlierAttemptInDoubt
	}
	g.calls.InDoubt, g.hasBegun = true, true
	err := g.saveCalls(ctx)
	g.calls.InDoubt = err == nil // after an error, nothing is sent
	return err
}

// Abort implements connector.SendGuard.
func (g *sendGuard) Abort(ctx context.Context) error {
	g.calls.InDoubt = false
	return g.saveCalls(ctx)
}

// complete ends the doubt once the call's answer has been recorded.
func (g *sendGuard) complete() { g.calls.InDoubt = g.calls.InDoubt && !g.hasBegun }

func (g *sendGuard) saveCalls(ctx context.Context) error {
	if g.save == nil {
		return nil
	}
	return g.save(ctx, *g.calls)
}

// addInDoubtRemedy returns the reason of a record that has failed with connector.ErrInDoubt.
func addInDoubtRemedy(err error) error {
	return fmt.Errorf("%w. Check the API, then dismiss the record if the write is there, or else reprocess it. "+
		"If the API honours Idempotency-Key, set idempotent: true on the connection to allow retries", err)
}
