package store

import (
	"context"
	"errors"
	"net/url"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/proxy"
)

func TestAConnectionThatGoesSilentIsGivenUpAndReplaced(t *testing.T) {
	if !onPostgres {
		return // a file has no connection
	}
	db := testenv.Postgres(t)
	address, err := url.Parse(db.URL)
	must(t, err)
	link, err := proxy.Start(t.Context(), address.Host)
	must(t, err)
	defer link.Close()
	address.Host = link.Address
	s, err := openPostgres(t.Context(), address.String(), deadline{limit: time.Second})
	must(t, err)
	defer s.Close()

	endless := context.WithoutCancel(t.Context())
	err = s.Atomically(endless, "shop", func(*Store) error {
		link.Silence()
		return nil
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the commit gave %v", err)
	}
	testenv.Await(t, "a new connection", func() bool { return s.Ping(endless) == nil })

	link.Silence()
	db.Exec("SELECT pg_sleep(1.1)") // after which a connection is tried before use
	testenv.Await(t, "a new connection in place of the idle one", func() bool { return s.Ping(endless) == nil })
}
