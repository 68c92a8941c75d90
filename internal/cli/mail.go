package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/mail"
	"github.com/sluice/sluice/workflows/wire"
)

// mailPatience is how long a command whose run has ended stays to see its mail off.
const mailPatience = 10 * time.Second

// post is a command's dealings with the outbox.
type post struct {
	app    *app
	sender mail.Sender
}

func (a *app) post() (post, error) {
	sender, err := mail.NewSender(a.settings.Mail)
	if err != nil {
		return post{}, invalid("%w", err)
	}
	return post{app: a, sender: sender}, nil
}

func (p post) courier() mail.Courier {
	return mail.Courier{Store: p.app.store, Sender: p.sender, Say: func(line string) { p.app.say("%s", line) }}
}

// flushMeanwhile sends what earlier commands left queued. wait gives it mailPatience more to finish.
func (p post) flushMeanwhile(ctx context.Context) (wait func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := p.courier().Flush(ctx); err != nil && ctx.Err() == nil {
			p.app.say("sluice: read the outbox: %v", err)
		}
	}()
	return func() {
		defer time.AfterFunc(mailPatience, cancel).Stop()
		<-done
		cancel()
	}
}

// deliver sends a run's mail. A signal ends the retries.
func (p post) deliver(ctx context.Context, run string, signals <-chan os.Signal) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-signals:
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := p.courier().Deliver(ctx, run, mailPatience); err != nil {
		p.app.say("sluice: read the outbox: %v", err)
	}
}

func (a *app) mailCommand() *cobra.Command {
	var drop bool
	command := a.storeCommand("mail", "Send the mail that is still queued, and list what is left", 0, func(ctx context.Context, _ []string) error {
		post, err := a.post()
		if err != nil {
			return err
		}
		if err := post.courier().Flush(ctx); err != nil {
			return err
		}
		if drop {
			dropped, err := a.store.DropFailedMail(ctx)
			if err != nil {
				return err
			}
			a.say("Messages dropped: %s.", count(dropped))
		}
		return a.printUnsent(ctx)
	})
	command.Flags().BoolVar(&drop, "drop-failed", false, "give up on the messages that were not accepted")
	return command
}

func (a *app) printUnsent(ctx context.Context) error {
	unsent, err := a.store.Unsent(ctx)
	switch {
	case err != nil:
	case a.json:
		err = a.printJSON(unsent)
	case len(unsent) == 0:
		_, err = fmt.Fprintln(a.stdout, "No mail is queued.")
	default:
		t := a.table("QUEUED", "TO", "SUBJECT", "ATTEMPTS", "LAST ERROR")
		for _, m := range unsent {
			t.row(localTime(wire.Time{Time: m.QueuedAt}), m.To, m.Subject, strconv.Itoa(m.Attempts), m.LastError)
		}
		err = t.flush()
	}
	if err == nil && len(unsent) > 0 {
		return exitError(exitFailed)
	}
	return err
}
