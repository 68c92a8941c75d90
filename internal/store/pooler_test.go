package store

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestTheStoreOpensThroughPgBouncerOnlyInSessionMode(t *testing.T) {
	db := testenv.Postgres(t)
	s, err := OpenPostgres(t.Context(), testenv.StartPgBouncer(t, db.URL)+"?keepalives=1")
	must(t, err)
	must(t, s.Close())
	db.Expect("SELECT schemaname FROM pg_tables WHERE tablename = 'runs'", "sluice")

	_, err = OpenPostgres(t.Context(), testenv.StartPgBouncer(t, db.URL, "pool_mode = transaction"))
	if err == nil || !strings.Contains(err.Error(), "pool_mode = session") {
		t.Errorf("transaction mode gave %v, expected a refusal", err)
	}
}
