package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestTheCommandsThatInitPrintsWork(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var said strings.Builder
	for line := range strings.Lines(u.sluice(exitCompleted, "init").stdout.String()) {
		command, does, _ := strings.Cut(line, "#")
		args, isCommand := strings.CutPrefix(command, "  sluice ")
		if !isCommand {
			continue
		}
		p, code := u.start(strings.Fields(args)...), exitCompleted
		if strings.Contains(does, "Ctrl-C") {
			p.says("Running")
			p.signal(os.Interrupt)
			code = exitStopped
		}
		said.WriteString(p.exits(code).stdout.String())
	}
	contains(t, said.String(), "copy-shop: CompletedSuccessfully, 9 records", "no difference in 9 rows", "at the request of "+typist, "invoice-orders: CompletedSuccessfully")
	db := testenv.Connect(t, "sqlite:"+filepath.Join(u.dir, "example.db"))
	db.Expect("SELECT count(*) FROM invoices", "5")
	db.Expect("SELECT customer, total FROM invoices WHERE order_id = 1004", "CAFÉ MODÈLE|167.79")
}

func TestInitOverwritesNothing(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"invoice-orders.yaml", "csv/mine.csv", "example.db"} {
		u := newUser(t)
		u.write(name, "mine")
		contains(t, u.sluice(exitInvalid, "init").stderr.String(), "nothing was written")
		entries, err := os.ReadDir(u.dir)
		must(t, err)
		equal(t, "the entries beside "+name, len(entries), 1)
		equal(t, name, read(t, filepath.Join(u.dir, name)), "mine")
	}
}
