package e2e

import (
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/proxy"
)

func TestARunNamesALockWaitAndRetriesAFrozenConnection(t *testing.T) {
	t.Parallel()
	u, source, target := newUser(t), testenv.Postgres(t), testenv.Postgres(t)
	source.Numbers("n", 100)
	address, err := url.Parse(source.URL)
	must(t, err)
	sourceProxy, err := proxy.Start(t.Context(), address.Host)
	must(t, err)
	defer sourceProxy.Close()
	address.Host = sourceProxy.Address

	locker := testenv.Connect(t, source.URL)
	lockerPID := locker.Query("BEGIN; LOCK TABLE n; SELECT pg_backend_pid()")
	copying := u.start("copy", address.String(), target.URL)
	copying.says("The server reports a lock held by PID " + lockerPID)
	waitingPIDs := source.Query("SELECT pid FROM pg_stat_activity WHERE datname = current_database() " +
		"AND wait_event_type = 'Lock'")

	sourceProxy.Freeze()
	locker.Exec("COMMIT")
	copying.exits(exitCompleted)
	target.ExpectExact("n", 100)
	pidList := strings.ReplaceAll(waitingPIDs, "\n", ", ")
	source.Await("SELECT count(*) FROM pg_stat_activity WHERE pid IN ("+pidList+")", "0")
}
