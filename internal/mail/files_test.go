package mail

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/store"
)

func TestAMessageIsOnePrivateFileThatAMailProgramCanRead(t *testing.T) {
	odd := letter
	odd.Subject, odd.Body = "größer\r\nBcc: eli@example.com", "Bcc: eli@example.com\n"
	for _, m := range []store.Mail{letter, odd} {
		folder := filepath.Join(t.TempDir(), "outbox")
		sender := newSender(t, Config{Folder: folder})
		must(t, sender.Send(t.Context(), m))
		must(t, sender.Send(t.Context(), m))
		paths, _ := filepath.Glob(filepath.Join(folder, "*"))
		if len(paths) != 1 || !strings.HasSuffix(sender.Sent(m), paths[0]) {
			t.Fatalf("wrote %q, and said %q", paths, sender.Sent(m))
		}
		raw, err := os.ReadFile(paths[0])
		must(t, err)
		if expectMessage(t, raw, m); !strings.Contains(string(raw), m.Body) {
			t.Errorf("the body cannot be read as it is:\n%s", raw)
		}
		for _, path := range []string{folder, paths[0]} {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s: %v, %v", path, info, err)
			}
		}
	}
}

func TestAFileThatCouldNotBeWrittenIsWrittenLater(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "outbox")
	o := newOffice(t, newSender(t, Config{Folder: folder}), "r1")
	must(t, os.WriteFile(folder, nil, 0o600))
	must(t, o.Deliver(t.Context(), "r1", 0))
	o.expectQueued(1, "outbox folder")
	must(t, os.Remove(folder))
	must(t, o.Flush(t.Context()))
	o.unsent(0)
}

func TestMailForARealServiceNeverEndsAsAFile(t *testing.T) {
	o := newOffice(t, &fakeSender{failures: []error{errDown}}, "r1")
	must(t, o.Deliver(t.Context(), "r1", 0))
	o.Sender = newSender(t, Config{Folder: t.TempDir()})
	must(t, o.Flush(t.Context()))
	o.expectQueued(1, errDown.Error())
}
