package store

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestMissingGrantsErrorGivesWorkingStatements(t *testing.T) {
	database := testenv.Postgres(t)
	open(t, database.URL)
	role := "role_" + strings.ToLower(rand.Text())
	database.Exec("CREATE ROLE " + role + " LOGIN")
	t.Cleanup(func() { database.Exec("DROP OWNED BY " + role + "; DROP ROLE " + role) })
	roleURL, err := url.Parse(database.URL)
	must(t, err)
	roleURL.User = url.User(role)

	_, err = tryOpen(t, roleURL.String())
	if err == nil || !strings.Contains(err.Error(), "role "+role+" lacks privileges on schema sluice") {
		t.Fatalf("the error is %v, expected one that names the missing privileges", err)
	}
	_, statements, _ := strings.Cut(err.Error(), "or run ")
	database.Exec(statements)
	must(t, open(t, roleURL.String()).Ping(t.Context()))
}
