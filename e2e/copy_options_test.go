package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv/webapi"
)

func TestCopyAndVerifyTakeConnectionAndEntitySettings(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	runCommand := func(code int, command string, more ...string) *process {
		return u.sluice(code, append([]string{
			command, "file:prices.csv", "sqlite:shop.db", "--key", "sku", "--deletes", "mirror",
			"--source-option", "decimal=,", "--entity-option", "columns.price.type=decimal(6,2)",
		}, more...)...)
	}
	u.write("prices.csv", "sku;price\na;1,5\nb;2,25\n")
	runCommand(exitCompleted, "copy")
	db := u.open("shop.db")
	db.Expect("SELECT sku, printf('%.2f', price) FROM prices ORDER BY sku", "a|1.50", "b|2.25")
	runCommand(exitCompleted, "verify")

	u.write("prices.csv", "sku;price\nc;3,5\n")
	runCommand(exitDifferent, "verify")
	u.write("prices.csv", "sku;price\n")
	contains(t, runCommand(exitFailed, "copy").stderr.String(),
		"allow it with max_deletes", "--entity-option KEY=VALUE")
	runCommand(exitCompleted, "copy", "--entity-option", "max_deletes=100%")
	db.Expect("SELECT count(*) FROM prices", "0")

	contains(t, runCommand(exitInvalid, "copy", "--source-option", "header_rwo=2").stderr.String(),
		`--source-option: unknown key "header_rwo" (did you mean "header_row"?)`)
	contains(t, u.sluice(exitInvalid, "verify", "shop.yaml", "--key", "sku").stderr.String(), "go with two URLs")
}

func TestPrintedResumeCommandHasOptionsAndNoSecret(t *testing.T) {
	t.Parallel()
	u, api := newUser(t), webapi.Start(t)
	requested, isStopped := make(chan struct{}, 1), false
	api.HandleFunc("GET /v2/people", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer CANARY":
			webapi.Write(w, http.StatusUnauthorized, "{}")
		case isStopped:
			webapi.Write(w, http.StatusOK, `[{"code": "a"}]`)
		default:
			isStopped = true
			requested <- struct{}{}
			api.Hold(r)
		}
	})
	p := u.start("copy", api.URL, "sqlite:crm.db", "--key", "code",
		"--source-option", "auth.bearer=CANARY", "--source-option", "entities.contacts.path=/v2/people")
	<-requested
	p.signal(os.Interrupt)
	printed := p.exits(exitStopped).stderr.String()
	equal(t, "whether the secret is printed", strings.Contains(printed, "CANARY"), false)

	_, command, _ := strings.Cut(printed, "To go on from there: sluice ")
	command, _, _ = strings.Cut(command, "\n")
	contains(t, command, "--key code", "--source-option auth.bearer=xxxxx")
	u.sluice(exitCompleted, strings.Fields(strings.Replace(command, "xxxxx", "CANARY", 1))...)
	u.open("crm.db").Expect("SELECT code FROM contacts", "a")
}
