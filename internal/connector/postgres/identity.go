package postgres

import (
	"context"
	"errors"

	"github.com/sluice/sluice/internal/connector"
)

// databaseLocation is an expression for connector.Location's Database. A clone has its original's system identifier
// and OIDs, but not its start time, which has microseconds.
const databaseLocation = "concat('postgres:', extract(epoch FROM pg_postmaster_start_time()), '/', current_database())"

// Identify implements connector.Identifier. Promotion starts a new timeline, both in a failover and in a clone that
// is restored from a backup. The two differ in that a failover keeps the address.
func (s *Session) Identify(ctx context.Context) (connector.Identity, error) {
	const insufficientPrivilege = "42501"
	rows, err := s.Execute(ctx, `
		SELECT system_identifier::text, timeline_id::text, current_database()::text, pg_is_in_recovery(),
		       concat(inet_server_addr(), ' ', current_setting('port'))
		FROM pg_control_system(), pg_control_checkpoint()`)
	if e, ok := errors.AsType[serverError](err); ok && e.Code == insufficientPrivilege {
		// Every role may call these functions unless an administrator has revoked that.
		return connector.NewIdentity(s.Address(), []string{s.Address()}), nil
	}
	if err != nil {
		return connector.Identity{}, err
	}
	row := rows.Row(0)
	cluster, timeline, database := row[0].Raw(), row[1].Raw(), row[2].Raw()
	identity := connector.NewIdentity(s.Address(),
		[]string{cluster, timeline, database, s.schema}, []string{cluster, s.Address()})
	// The location changes with a restart, and the server's own address with the interface that a client uses.
	identity.InstanceIDs = connector.HashProperties([]string{s.Location().Database}, []string{row[4].Raw()})
	identity.IsStandby = row[3].Bool()
	return identity, nil
}
