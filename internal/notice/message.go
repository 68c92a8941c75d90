package notice

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/mail"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// Event is what the webhook gets. Like the mail, it holds no row and no database's error.
type Event struct {
	ID    string    `json:"id"`
	Event string    `json:"event"`
	At    wire.Time `json:"at"`
	// Text is the mail's subject.
	Text string `json:"text"`
	// Count is how many times it has happened since the last notice.
	Count    int64  `json:"count"`
	Solution string `json:"solution,omitempty"`
	// Run is the latest of those that it happened to.
	Run   *wire.Run      `json:"run,omitempty"`
	Agent *control.Agent `json:"agent,omitempty"`
}

// letters are the mail's bodies by recipient.
type letters map[string]string

func (n Notifier) queue(ctx context.Context, tx *store.Store, notice store.Notice) error {
	event := Event{
		ID:    fmt.Sprintf("%s-%s-%d", notice.Event, notice.Subject, notice.SentAt.UnixMilli()),
		Event: notice.Event, At: wire.Time{Time: notice.SentAt}, Count: notice.Held,
	}
	write := n.ofRun
	switch notice.Event {
	case AgentSilent:
		write = n.ofAgent
	case MessagesFailed:
		write = n.ofMessages
	}
	bodies, err := write(ctx, tx, notice, &event)
	if err != nil {
		return err
	}
	closing := fmt.Sprintf("\nIf this happens again, you will not be told before %s.\n", wire.Time{Time: notice.QuietUntil}.Text())
	for i, to := range slices.Sorted(maps.Keys(bodies)) {
		m := store.Mail{ID: fmt.Sprint(event.ID, "-", i), Route: store.ByCloud, To: to, Subject: "Sluice: " + event.Text, Body: bodies[to] + closing}
		if err := tx.Enqueue(ctx, m); err != nil {
			return err
		}
	}
	if n.Settings.WebhookURL == "" {
		return nil
	}
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	return tx.Enqueue(ctx, store.Mail{ID: event.ID, Route: store.ByWebhook, To: "the webhook", Subject: event.Text, Body: string(body)})
}

// ownerOf returns "" for a Solution that has no owner or is not applied.
func ownerOf(stored store.Solution) string {
	solution, _ := definition.Decode(stored.Applied.Definition)
	if address, err := mail.ParseAddress(solution.Owner); err == nil {
		return address.Address
	}
	return ""
}

func (n Notifier) ofRun(ctx context.Context, tx *store.Store, notice store.Notice, event *Event) (letters, error) {
	name, what, command := notice.Subject, "failed", "For the cause: sluice history "
	if notice.Event == RecordsFailed {
		what, command = "had failed records", "They are kept, with their reasons: sluice failed "
	}
	event.Solution, event.Text = name, name+" "+what
	var body strings.Builder
	if notice.Held == 1 {
		fmt.Fprintf(&body, "A run of the Solution %s %s.\n\n", name, what)
	} else {
		event.Text += fmt.Sprintf(" in %d runs", notice.Held)
		fmt.Fprintf(&body, "%d runs of the Solution %s %s. The latest was:\n\n", notice.Held, name, what)
	}
	switch run, err := tx.Run(ctx, notice.Latest); {
	case errors.Is(err, store.ErrNotFound): // the history is kept for less than the quiet time
	case err != nil:
		return nil, err
	default:
		run = history.WithoutCauses(run)
		event.Run = &run.Run
		history.Tabulate(&body, run.Run)
	}
	if last, err := tx.LastRun(ctx, name); err == nil && last.Result == wire.CompletedSuccessfully {
		fmt.Fprintf(&body, "\nIts last run, at %s, completed successfully.\n", last.StartedAt.Text())
	}
	fmt.Fprintf(&body, "\n%s%s\n", command, name)
	if n.Settings.URL != "" {
		fmt.Fprintf(&body, "%s/runs/%s\n", n.Settings.URL, notice.Latest)
	}
	stored, err := tx.Solution(ctx, name)
	if owner := ownerOf(stored); owner != "" {
		return letters{owner: body.String()}, nil
	}
	return nil, err
}

func (n Notifier) ofAgent(ctx context.Context, tx *store.Store, notice store.Notice, event *Event) (letters, error) {
	agents, err := (&control.Control{Store: tx}).Agents(ctx)
	if err != nil {
		return nil, err
	}
	agent := control.Agent{Name: notice.Subject}
	if at := slices.IndexFunc(agents, func(a control.Agent) bool { return a.Name == agent.Name }); at >= 0 {
		agent = agents[at]
	}
	event.Agent, event.Text = &agent, "the Agent "+agent.Name+" is silent"
	opening := "The Agent " + agent.Name
	switch advice := "\nIts runs are queued until it is up. To start it: sluice worker --agent " + agent.Name; {
	case agent.Up:
		event.Text = "the Agent " + agent.Name + " was silent"
		opening += fmt.Sprintf(" is up now. Times that it fell silent since the last notice: %d.", notice.Held)
	case agent.LastSeenAt.IsZero():
		opening += " has never been seen." + advice
	default:
		opening += " was last seen at " + agent.LastSeenAt.Text() + "." + advice
	}
	solutions, err := tx.Solutions(ctx, "", math.MaxInt32)
	bodies := letters{}
	for _, stored := range solutions {
		if owner := ownerOf(stored); owner != "" && stored.Applied.Agent == agent.Name {
			bodies[owner] = cmp.Or(bodies[owner], opening+"\n\nThese of your Solutions need it:\n\n") + "  " + stored.Name + "\n"
		}
	}
	return bodies, err
}
