package mail

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/store"
)

const (
	sendTimeout = 15 * time.Second
	// lease outlasts a send, so that only a courier that has died is taken over from.
	lease = 4 * sendTimeout
	// ownersTurn is how long a new message is left to its own run, whose mail settings may differ from ours.
	ownersTurn = time.Minute
	firstPause = 250 * time.Millisecond
	lastPause  = 2 * time.Minute
	// refusedPause is the Cloud's after a refusal that only a setting can mend.
	refusedPause = 30 * time.Minute
)

// Courier takes mail out of the store. Any number may work at once, and each message is sent by one.
type Courier struct {
	Store  *store.Store
	Sender Sender
	// Say is told what became of each message.
	Say func(line string)
}

// Deliver sends one run's mail, if it has any. It keeps trying for as long as patience, and then leaves it queued.
func (c Courier) Deliver(ctx context.Context, run string, patience time.Duration) error {
	return c.each(ctx, patience, func(m store.Mail) bool { return m.IsStopMailOf(run) })
}

// Flush tries once to send each message that an earlier command had to leave.
func (c Courier) Flush(ctx context.Context) error {
	return c.each(ctx, 0, func(m store.Mail) bool { return m.Route != store.ByWebhook && c.mayTake(m, false) })
}

// mayTake reports whether a message is for this Courier, though it may be another's own.
func (c Courier) mayTake(m store.Mail, own bool) bool {
	_, toFiles := c.Sender.(files)
	if m.Attempts > 0 {
		// What was meant for a real mail service must not end as a file that nobody reads.
		return !toFiles || strings.HasPrefix(m.LastError, fileFault)
	}
	return own || (time.Since(m.QueuedAt) > ownersTurn && (!toFiles || m.Route == store.ByCommand))
}

// Round is the Cloud's Flush. It tries each message of the Sender's kind that is due, and has one that fails wait longer each time.
func (c Courier) Round(ctx context.Context) error {
	_, toWebhook := c.Sender.(webhook)
	due, err := c.Store.Sendable(ctx)
	for _, m := range due {
		if err != nil || ctx.Err() != nil || toWebhook != (m.Route == store.ByWebhook) || !c.mayTake(m, m.Route != store.ByCommand) {
			continue
		}
		var cause error
		if cause, err = c.try(ctx, m, min(firstPause<<min(m.Attempts, 20), lastPause)); cause != nil {
			c.Say(fmt.Sprintf("The message to %s is still queued (%v).", m.To, cause))
		}
	}
	return err
}

// try sends a message, unless another Courier has it. If it is not accepted, nobody tries again before a pause.
func (c Courier) try(ctx context.Context, m store.Mail, pause time.Duration) (cause, err error) {
	steady := context.WithoutCancel(ctx) // breaking off a send would lose its answer
	if leased, err := c.Store.LeaseMail(steady, m.ID, lease); !leased {
		return nil, err
	}
	sending, cancel := context.WithTimeout(steady, sendTimeout)
	defer cancel()
	if cause = c.Sender.Send(sending, m); cause == nil {
		defer c.Say(c.Sender.Sent(m)) // last, since Say may block or die on a closed pipe
		return nil, c.noteSent(steady, m)
	}
	refused, _ := errors.AsType[refusal](cause)
	if refused.lasting && pause > 0 {
		pause = refusedPause
	}
	notBefore := time.Now().Add(pause)
	if refused.notBefore.After(notBefore) {
		notBefore = refused.notBefore
	}
	return cause, c.Store.MailFailed(steady, m.ID, cause.Error(), notBefore)
}

// noteSent outlasts a short outage of the store, after which the message would otherwise be sent again.
func (c Courier) noteSent(ctx context.Context, m store.Mail) error {
	for deadline := time.Now().Add(lease - sendTimeout); ; time.Sleep(firstPause) {
		if err := c.Store.MailSent(ctx, m.ID); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (c Courier) each(ctx context.Context, patience time.Duration, wanted func(store.Mail) bool) error {
	unsent, err := c.Store.Unsent(ctx)
	for _, m := range unsent {
		if err == nil && wanted(m) && ctx.Err() == nil {
			err = c.persist(ctx, m, time.Now().Add(patience))
		}
	}
	return err
}

// persist returns only the store's errors. A message that was not sent is still queued, which is no failure.
func (c Courier) persist(ctx context.Context, m store.Mail, deadline time.Time) error {
	for pause := firstPause; ; pause *= 2 {
		cause, err := c.try(ctx, m, 0)
		if cause == nil || err != nil {
			return err
		}
		refused, _ := errors.AsType[refusal](cause)
		wait := max(pause, time.Until(refused.notBefore))
		if !refused.lasting && time.Now().Add(wait).Before(deadline) {
			select {
			case <-time.After(wait):
				continue
			case <-ctx.Done():
			}
		}
		c.Say(fmt.Sprintf("The mail to %s is still queued (%v). The next run sends it, and so does: sluice mail", m.To, cause))
		return nil
	}
}
