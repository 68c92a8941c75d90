package mysql

import (
	"context"
	"strings"

	"github.com/sluice/sluice/internal/connector"
)

// serverLocation is an expression for connector.Location's Database. Two containers may have the same host name,
// port and data directory. The high bits of UUID_SHORT are the server's ID and start time.
const serverLocation = "CONCAT_WS(' ', 'mysql', @@hostname, @@port, @@datadir, UUID_SHORT() >> 24)"

// Location implements connector.Locator.
func (s *Session) Location() connector.Location {
	location := s.DB.Location()
	if s.ignoresNameCase {
		location.Schema = strings.ToLower(location.Schema)
	}
	return location
}

// Identify implements connector.Identifier.
func (s *Session) Identify(ctx context.Context) (connector.Identity, error) {
	if s.isMaria {
		return s.identifyMariaDB(ctx)
	}
	rows, err := s.rows(ctx, "SELECT @@server_uuid, CONCAT_WS(' ', @@hostname, @@port, @@datadir)")
	if err != nil {
		return connector.Identity{}, err
	}
	identity := connector.NewIdentity(s.Address(), []string{rows.Cell(0, 0).Raw(), s.Location().Schema})
	identity.InstanceIDs = connector.HashProperties([]string{rows.Cell(0, 1).Raw()})
	return identity, nil
}

// identifyMariaDB requires any two of three properties to match, because MariaDB stores no ID with its data:
// the server's settings, the creation time of the oldest table, and the address.
func (s *Session) identifyMariaDB(ctx context.Context) (connector.Identity, error) {
	rows, err := s.rows(ctx, "SELECT CONCAT_WS(' ', @@hostname, @@datadir, @@server_id), CONCAT(min(create_time))"+
		" FROM information_schema.tables WHERE table_schema = "+quoteText(s.schema))
	if err != nil {
		return connector.Identity{}, err
	}
	server, createdAt, address := rows.Cell(0, 0).Raw(), rows.Cell(0, 1).Raw(), s.Address()
	return connector.NewIdentity(address,
		[]string{server, createdAt, s.Location().Schema}, []string{server, address}, []string{createdAt, address}), nil
}
