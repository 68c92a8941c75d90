package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv/inbox"
	"github.com/sluice/sluice/workflows/wire"
)

// noting is how long a Cloud may take to note that a message was accepted, if the store is out meanwhile.
const noting = 20 * time.Second

func (r *round) checkMail() {
	r.eventually(oneMail, "the outbox", func() error {
		queued, _ := get[[]struct{ ID, LastError string }](r, "/mail")
		if len(queued) > 0 {
			return fmt.Errorf("still has %+v", queued)
		}
		return nil
	})
	runs, ok := get[[]wire.Run](r, "/runs?limit=1000")
	if !ok {
		return
	}
	all := r.inbox.Letters()
	for _, run := range runs {
		r.checkStopMail(run, all, 0, run.StoppedBy)
		forcer := run.ForcedBy
		if forcer == run.StoppedBy {
			forcer = ""
		}
		r.checkStopMail(run, all, 1, forcer)
	}
}

// checkStopMail checks a run's messages to one recipient, and expects none if recipient is empty.
func (r *round) checkStopMail(run wire.Run, all []inbox.Letter, recipientIndex int, recipient string) {
	messageID := store.FormatStopMailID(run.ID, recipientIndex) + "@sluice"
	letters := slices.DeleteFunc(slices.Clone(all), func(l inbox.Letter) bool { return l.ID != messageID })
	if (recipient != "") != (len(letters) > 0) {
		r.violate(oneMail, "%s: run %s has %d emails for the requester %q", run.Solution, run.ID, len(letters), recipient)
	}
	for i, l := range letters {
		switch {
		case l.To != recipient || l.At.Before(run.EndedAt.Time):
			r.violate(oneMail, "%s: run %s, which %s stopped and which ended at %s, was mailed to %s at %s",
				run.Solution, run.ID, recipient, run.EndedAt, l.To, l.At)
		case i == 0:
			r.see("stop emails", 1)
		case r.answerWasLost(letters[i-1]):
			r.see("stop emails sent again after a lost answer", 1)
		default:
			r.violate(oneMail, "%s: run %s was mailed by %s at %s, and again at %s",
				run.Solution, run.ID, letters[i-1].Login, letters[i-1].At, l.At)
		}
	}
}

// answerWasLost is true too if the Cloud that got the answer was ended before it could note it.
func (r *round) answerWasLost(l inbox.Letter) bool {
	return l.Unanswered || slices.ContainsFunc(r.clouds, func(s *server) bool {
		return s.name == l.Login && s.lapsedBetween(l.At.Add(-time.Second), l.At.Add(noting))
	})
}
