package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/secret"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// Inbox takes the store's messages through a Host's packages.
type Inbox struct {
	Store *store.Store
	Host  *Host
	// Ended, if not nil, is told of each message that has finished or failed.
	Ended func(ctx context.Context, m wire.Message, failed bool)
}

// Deliver takes a message through its next leg. After an error it is still open, and is to be tried again.
func (in *Inbox) Deliver(ctx context.Context, message wire.Message) (wire.Leg, error) {
	m, err := in.Store.ClaimMessage(ctx, message.ID, message.Round)
	if errors.Is(err, store.ErrNotFound) || m.State == store.MessageFailed { // it has been pruned, reprocessed or failed already
		return wire.Leg{Failed: err == nil}, nil
	}
	if err != nil {
		return wire.Leg{}, err
	}
	a := &attempt{store: in.Store, message: m}
	delivery := mapping.Delivery{
		Key:     connector.CheckpointKey{Store: in.Store.ID(), Solution: m.Package, Step: "message " + m.ID},
		Attempt: m.Attempt, Leg: m.Leg, Kept: m.Kept, Calls: m.Calls, Settled: m.State == store.MessageDone, Inbox: a,
	}
	err = in.Host.Deliver(ctx, m.Package, m.Service, delivery)
	log := in.Host.config.Log.With(zap.String("package", m.Package), zap.String("service", m.Service), zap.String("message", m.ID))
	if a.finished && in.Ended != nil {
		in.Ended(ctx, message, false)
	}
	switch {
	case err == nil:
		return a.leg, nil
	case isCongestion(err), ctx.Err() != nil, errors.Is(err, connector.ErrFenced):
		return wire.Leg{}, err
	case connector.IsPassing(err), errors.Is(err, mapping.ErrUnconfirmed):
		log.Warn("a message will be tried again", zap.String("cause", mapping.Discreet(err)))
		return wire.Leg{}, err
	case m.State == store.MessageDone: // only its checkpoint was left to forget
		return wire.Leg{}, nil
	}
	block, reason := "", err
	if failure, ok := errors.AsType[*mapping.Failure](err); ok {
		block, reason = failure.Block, failure.Cause
	}
	if a.message.Calls.InDoubt && !errors.Is(reason, connector.ErrInDoubt) && !connector.IsRejected(reason) {
		reason = fmt.Errorf("%w: %w", connector.ErrInDoubt, reason)
	}
	if err := in.Store.FailMessage(ctx, a.message, block, secret.MaskText(reason.Error())); err != nil {
		return wire.Leg{}, err
	}
	if errors.As(err, new(TimeLimitError)) { // its session was cut off before it could forget the checkpoint
		delivery.Settled = true
		_ = in.Host.Deliver(ctx, m.Package, m.Service, delivery) // a row that is left does no harm
	}
	if log.Warn("a message failed, and is kept as a failed record", zap.String("block", block)); in.Ended != nil {
		in.Ended(ctx, message, true)
	}
	return wire.Leg{Failed: true}, nil
}

func isCongestion(err error) bool {
	return errors.As(err, new(*pool.BusyError)) || errors.Is(err, pool.ErrClosed) || errors.Is(err, ErrPaused) || errors.Is(err, ErrNotHosted)
}

// Delay words an error of Deliver for Temporal, which must see no row data.
func Delay(err error) string {
	if isCongestion(err) {
		return err.Error()
	}
	return "the cause is in the Agent's log"
}

// attempt is the mapping.Inbox of one claim on a message.
type attempt struct {
	store    *store.Store
	message  store.Message
	leg      wire.Leg
	finished bool
}

func (a *attempt) Confirm(ctx context.Context) error {
	return fenced(a.store.ConfirmMessage(ctx, a.message))
}

func (a *attempt) Stage(ctx context.Context, p mapping.Passage) error {
	encoded, _ := json.Marshal(p) // numbers, times and bytes always encode
	return fenced(a.store.StageMessageLeg(ctx, a.message, string(encoded)))
}

func (a *attempt) LoadStaged(ctx context.Context) (p mapping.Passage, err error) {
	encoded, err := a.store.LoadStagedMessageLeg(ctx, a.message)
	if err != nil {
		return p, fenced(err)
	}
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return p, fmt.Errorf("the target has committed leg %d, whose result is not in the store: %w", a.message.Leg, err)
	}
	return p, nil
}

func (a *attempt) SaveCalls(ctx context.Context, calls step.Calls) error {
	a.message.Calls = calls
	return fenced(a.store.SaveMessageCalls(ctx, a.message))
}

func (a *attempt) Settle(ctx context.Context, p mapping.Passage) error {
	if p.Bookmark != nil {
		a.leg = wire.Leg{Waits: true, Pause: max(time.Until(p.Due), 0)}
		return fenced(a.store.ParkMessage(ctx, a.message, p.Due, p.Bookmark))
	}
	err := a.store.FinishMessage(ctx, a.message)
	a.finished = err == nil
	return fenced(err)
}

func fenced(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, store.ErrNotFound):
		return connector.ErrFenced
	default:
		return connector.Passing(fmt.Errorf("the store: %w", err))
	}
}
