package history

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// oneLine keeps a user's text from posing as another line of the mail, or steering the terminal that shows it.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

func formatRequester(name string) string { return cmp.Or(oneLine(name), "an unnamed client") }

// Tabulate sets a run out for a mail, without its details.
func Tabulate(body *strings.Builder, run wire.Run) {
	table := tabwriter.NewWriter(body, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Result:\t%s\n", run.Result)
	if !run.StopRequestedAt.IsZero() {
		fmt.Fprintf(table, "Requested by:\t%s\n", formatRequester(run.StoppedBy))
		fmt.Fprintf(table, "Requested at:\t%s\n", run.StopRequestedAt.Text())
		fmt.Fprintf(table, "Reason:\t%s\n", cmp.Or(oneLine(run.Reason), "none given"))
	}
	if !run.ForcedAt.IsZero() {
		fmt.Fprintf(table, "Forced by:\t%s\nForced at:\t%s\n", formatRequester(run.ForcedBy), run.ForcedAt.Text())
	} else if run.Forced {
		fmt.Fprint(table, "Forced:\tyes\n")
	}
	fmt.Fprintf(table, "Started at:\t%s\nEnded at:\t%s\n", run.StartedAt.Text(), run.EndedAt.Text())
	fmt.Fprintf(table, "Records:\t%d processed, %d failed\nRun:\t%s\n\n", run.Processed, run.Failed, run.ID)
	for _, step := range run.Steps {
		fmt.Fprintf(table, "  %s\t%s\t%d processed, %d failed\n", oneLine(step.Name), step.Result, step.Processed, step.Failed)
	}
	_ = table.Flush() // a Builder takes every write
}

// buildStopMails returns one message for each recipient, so that a rejected address does not block another.
// notes are the workflow's. The run's details may quote row data, and so stay out of mail.
func buildStopMails(run store.Run, notes string, recipients []string, next string) []store.Mail {
	subject, opening := run.Solution+" was stopped", "The Solution %s was stopped.\n\n"
	switch {
	case cameLate(run):
		subject, opening = run.Solution+" ended before it could be stopped", "The stop of the Solution %s came late: the run had reached its end.\n\n"
	case run.Result != wire.Stopped:
		subject, opening = run.Solution+" ended before it could be stopped", "The Solution %s was asked to stop, and then its workflow was terminated or lost.\n\n"
	}
	var body strings.Builder
	fmt.Fprintf(&body, opening, run.Solution)
	Tabulate(&body, run.Run)

	if strings.Contains(notes, " is unconfirmed") {
		body.WriteString("\nThe Agent did not answer, so the work in flight is unconfirmed.\n")
	}
	if at := strings.Index(notes, keptRecords); at >= 0 {
		body.WriteString("\n" + notes[at:] + "\n")
	}
	if run.Result == wire.Stopped || run.Result == wire.FatalError {
		body.WriteString("\n" + next)
	}
	fmt.Fprintf(&body, "\nFor more: sluice history %s\n", run.Solution)
	message := store.Mail{Subject: "Sluice: " + subject, Body: body.String()}
	if run.Agent != "" {
		message.Route = store.ByCloud
	}
	messages := make([]store.Mail, len(recipients))
	for i, address := range recipients {
		message.ID, message.To = store.FormatStopMailID(run.ID, i), address
		messages[i] = message
	}
	return messages
}

// ResumeOnAgent is the command that resumes an applied Solution.
func ResumeOnAgent(solution string) string { return "sluice start " + solution + " --resume" }

// next says how to go on from a run that did not finish.
func next(run store.Run, solution definition.Solution, resumeCommand string) string {
	if run.Reprocess {
		return "To take the rest of the failed records:\n\n  sluice reprocess " + run.Solution + "\n"
	}
	if run.Agent != "" {
		resumeCommand = ResumeOnAgent(run.Solution)
	}
	text := "The next run starts again from the first entity."
	if solution.Type == definition.TypeIntegration {
		text = "The next run starts again from the first Map."
	}
	for _, name := range ListRepeatedMaps(run, solution) {
		text += " It would repeat the creates of " + oneLine(name) + "."
	}
	return text + " To resume from where this one ended instead:\n\n  " + resumeCommand + "\n"
}
