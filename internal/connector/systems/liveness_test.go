package systems_test

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/liveness"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/proxy"
)

// proxiedSession is an unprivileged session behind a proxy, in a database with the table t.
type proxiedSession struct {
	connector.Target
	db    *testenv.DB
	proxy *proxy.Proxy
	// waitReasons receives the reason of each probe that finds the server at work.
	waitReasons chan string
}

func runWithProxy(t *testing.T, test func(t *testing.T, s proxiedSession)) {
	t.Parallel()
	for _, system := range []string{"postgres", "mysql", "pgbouncer"} {
		t.Run(system, func(t *testing.T) {
			db := testenv.Systems[strings.Replace(system, "pgbouncer", "postgres", 1)](t)
			db.Numbers("t", 3)
			roleURL := db.CreateRole("ALL").URL
			if system == "pgbouncer" {
				roleURL = testenv.StartPgBouncer(t, roleURL)
			}
			address, err := url.Parse(roleURL)
			must(t, err)
			s := proxiedSession{db: db, waitReasons: make(chan string, 1000)}
			s.proxy, err = proxy.Start(t.Context(), address.Host)
			must(t, err)
			t.Cleanup(s.proxy.Close)
			address.Host, address.RawQuery = s.proxy.Address, "connect_timeout=3"
			if db.IsMySQL() {
				address.RawQuery = "connect-timeout=3"
			}
			s.Target, err = systems.OpenTarget(t.Context(), connector.Config{
				URL: address.String(), Access: connector.ReadWrite,
				Liveness: liveness.Options{Interval: 50 * time.Millisecond, ReportWait: func(reason string) func() {
					s.waitReasons <- reason
					return func() {}
				}},
			})
			must(t, err)
			t.Cleanup(func() { _ = s.Close() })
			test(t, s)
		})
	}
}

func (s proxiedSession) execute(ctx context.Context, statement string) error {
	_, err := s.Target.(connector.Executor).Execute(ctx, statement)
	return err
}

// closeAndDropTable blocks if the session's locks outlive its Close.
func (s proxiedSession) closeAndDropTable() {
	_ = s.Close()
	s.db.Exec("DROP TABLE t CASCADE")
}

func expectLostConnection(t *testing.T, err error) {
	t.Helper()
	if !connector.IsPassing(err) || !strings.Contains(err.Error(), "was lost") {
		t.Fatalf("got %v, expected a transient lost connection", err)
	}
}

const updateRow = "UPDATE t SET note = 'changed' WHERE id = 1"

func TestAFrozenConnectionIsLostAndItsLocksAreFreed(t *testing.T) {
	runWithProxy(t, func(t *testing.T, s proxiedSession) {
		expectLostConnection(t, s.Transact(t.Context(), func() error {
			must(t, s.execute(t.Context(), updateRow))
			s.proxy.Freeze()
			return nil
		}))
		s.db.Expect("SELECT note FROM t WHERE id = 1", "row 1")
		s.closeAndDropTable()
	})
}

func TestAConnectionThatFreezesDuringAScanIsLost(t *testing.T) {
	runWithProxy(t, func(t *testing.T, s proxiedSession) {
		s.db.Numbers("many", 1000)
		s.db.Exec("CREATE VIEW wide AS SELECT t.id, repeat(many.note, 5000) AS note FROM t, many")
		if s.db.IsPostgres() {
			s.db.Exec("GRANT SELECT ON wide TO PUBLIC")
		}
		entity, err := s.Describe(t.Context(), "wide")
		must(t, err)
		query := connector.Query{Entity: entity, Columns: entity.Columns}
		cursor, err := s.Target.(connector.Scanner).Scan(t.Context(), query)
		must(t, err)
		for err == nil {
			var page connector.Page
			page, err = cursor.Next(t.Context(), connector.Limit{Rows: 1, Bytes: 1})
			if page.Last {
				t.Fatal("the whole result was buffered")
			}
			s.proxy.Freeze()
		}
		expectLostConnection(t, err)
		_ = cursor.Close()
		s.closeAndDropTable()
	})
}

func TestACancelledTransactionOnAFrozenConnectionFreesItsLocks(t *testing.T) {
	runWithProxy(t, func(t *testing.T, s proxiedSession) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_ = s.Transact(ctx, func() error {
			must(t, s.execute(ctx, updateRow))
			s.proxy.Freeze()
			cancel()
			return ctx.Err()
		})
		s.closeAndDropTable()
	})
}

func TestAConnectionIsLostWhenItsServerBecomesUnreachable(t *testing.T) {
	runWithProxy(t, func(t *testing.T, s proxiedSession) {
		s.proxy.Freeze()
		s.proxy.StopListening()
		expectLostConnection(t, s.execute(t.Context(), "SELECT 1"))
	})
}

func TestALockWaitIsReportedAndLeftAlone(t *testing.T) {
	runWithProxy(t, func(t *testing.T, s proxiedSession) {
		s.db.Exec("BEGIN; " + updateRow)
		result := make(chan error, 1)
		go func() { result <- s.execute(t.Context(), "UPDATE t SET note = 'waited' WHERE id = 1") }()
		for lockReports := 0; lockReports < 8; { // twice the intervals after which a dead connection is closed
			select {
			case reason := <-s.waitReasons:
				if strings.Contains(reason, "lock") {
					lockReports++
				}
			case err := <-result:
				t.Fatalf("the wait ended with %v", err)
			}
		}
		s.db.Exec("COMMIT")
		must(t, <-result)
		s.db.Expect("SELECT note FROM t WHERE id = 1", "waited")
	})
}
