package e2e

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/inbox"
)

// mailbox is what a user's SMTP server gets.
type mailbox struct {
	t *testing.T
	*inbox.Inbox
}

func (u *user) useSMTP() *mailbox {
	u.t.Helper()
	in, err := inbox.Start(u.t.Context())
	must(u.t, err)
	u.t.Cleanup(in.Close)
	u.env = append(u.env, "SLUICE_SMTP_URL=smtp://"+in.Address, "SLUICE_MAIL_FROM=sluice@example.com")
	return &mailbox{t: u.t, Inbox: in}
}

// with returns the letters that have some words. A body begins with its subject.
func (in *mailbox) with(words string) (letters []letter) {
	for _, l := range in.Letters() {
		if body := l.Subject + "\n" + l.Body; strings.Contains(body, words) {
			letters = append(letters, letter{to: l.To, body: body})
		}
	}
	return letters
}

// await returns the body of the one letter that has some words, which must be to that address.
func (in *mailbox) await(to, words string) string {
	in.t.Helper()
	testenv.Await(in.t, "mail with "+words, func() bool { return len(in.with(words)) > 0 })
	letters := in.with(words)
	if len(letters) != 1 || letters[0].to != to {
		in.t.Fatalf("the mail with %q is %+v, want one message to %s", words, letters, to)
	}
	return letters[0].body
}
