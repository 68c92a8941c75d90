package postgres

import (
	"context"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// selectOpenTransactions reads only what every role may: pg_stat_activity hides other roles' start times, but every
// transaction holds a lock on its virtual ID from BEGIN on, and keeps that ID when it is prepared. Autovacuum has no
// role. $1 is the application_name of the caller's own attempt, whose other sessions are excluded.
//
// A standby knows only the transaction numbers of its primary. The snapshot's xmax follows the last completed one,
// and age() gives the distance from there to the next unassigned one.
const selectOpenTransactions = `
	SELECT extract(epoch FROM pg_postmaster_start_time())::text || ' ' || is_standby::text,
	       coalesce((SELECT string_agg(DISTINCT virtualtransaction, ' ')
	                 FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
	                 WHERE NOT is_standby AND locktype IN ('virtualxid', 'transactionid') AND (
	                     datname = current_database() AND usesysid IS NOT NULL AND l.pid <> pg_backend_pid()
	                         AND application_name IS DISTINCT FROM $1
	                     OR l.pid IS NULL AND transactionid IN (
	                         SELECT transaction FROM pg_prepared_xacts WHERE database = current_database()))), ''),
	       CASE WHEN is_standby THEN txid_snapshot_xmin(snapshot) ELSE 0 END,
	       CASE WHEN is_standby THEN snapshot_end + age((snapshot_end % 4294967296)::text::xid) ELSE 0 END
	FROM pg_is_in_recovery() AS is_standby, txid_current_snapshot() AS snapshot,
	     txid_snapshot_xmax(snapshot) AS snapshot_end`

// ListOpenTransactions implements connector.TransactionLister.
func (s *Session) ListOpenTransactions(ctx context.Context) (connector.OpenTransactions, error) {
	var ownName record.Value
	if s.tag.Work != "" {
		ownName = record.NewText(applicationName(s.tag))
	}
	rows, err := s.Execute(ctx, selectOpenTransactions, ownName)
	if err != nil {
		return connector.OpenTransactions{}, err
	}
	row := rows.Row(0)
	return connector.OpenTransactions{
		Server: row[0].Raw(), IDs: strings.Fields(row[1].Raw()), From: row[2].Int(), To: row[3].Int(),
	}, nil
}
