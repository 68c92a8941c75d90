package control

import (
	"errors"
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv"
)

func TestALostSessionOfTheStoreIsAnOutage(t *testing.T) {
	db := testenv.Postgres(t)
	s, err := store.OpenPostgres(t.Context(), db.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	err = s.Atomically(t.Context(), "shop", func(tx *store.Store) error {
		db.Exec("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
		return tx.Ping(t.Context())
	})
	for err, want := range map[error]int{err: http.StatusServiceUnavailable, errors.New("a bug"): http.StatusInternalServerError} {
		if got := StatusOf(t.Context(), err); got != want {
			t.Errorf("%v has the status %d, want %d", err, got, want)
		}
	}
}
