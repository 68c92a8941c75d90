package mail

import (
	"bytes"
	"context"
	"fmt"
	"net/mail"
	"os"
	"path/filepath"

	gomail "github.com/wneessen/go-mail"

	"github.com/sluice/sluice/internal/store"
)

// fileFault opens the errors of files, by which a queued message is known to have been meant for one.
const fileFault = "write to the outbox folder"

// files writes each message as an .eml file, for when no mail service is set.
type files struct {
	folder string
	from   *mail.Address
}

func (f files) path(m store.Mail) string {
	return filepath.Join(f.folder, m.QueuedAt.UTC().Format("20060102-150405-")+m.ID+".eml")
}

func (f files) Sent(m store.Mail) string {
	return "No mail service is set, so the mail to " + m.To + " is in the outbox folder: " + f.path(m)
}

func (f files) Send(_ context.Context, m store.Mail) error {
	if err := f.write(m); err != nil {
		return fmt.Errorf("%s: %w", fileFault, err)
	}
	return nil
}

func (f files) write(m store.Mail) error {
	message := compose(f.from, m)
	message.SetBodyString(gomail.TypeTextPlain, m.Body, gomail.WithPartEncoding(gomail.NoEncoding)) // readable with cat
	var content bytes.Buffer
	if _, err := message.WriteTo(&content); err != nil {
		return err
	}
	if err := os.MkdirAll(f.folder, 0o700); err != nil {
		return err
	}
	draft := filepath.Join(f.folder, "."+m.ID)
	if err := os.WriteFile(draft, content.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, f.path(m))
}
