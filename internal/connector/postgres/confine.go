package postgres

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/libpq"
)

// ConfineURL checks the local files that a URL's settings name, and reads none. It returns the URL with their
// paths made absolute. It splits the URL as libpq does: net/url would pass over a setting that holds a semicolon.
func ConfineURL(cfg connector.Config) (string, error) {
	base, query, found := strings.Cut(cfg.URL, "?")
	if !found {
		return cfg.URL, nil
	}
	settings := strings.Split(query, "&")
	for i, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		switch key, value = libpq.Unescape(key), libpq.Unescape(value); {
		case key == "servicefile":
			return "", fmt.Errorf("%s can name further files, so a stored Solution cannot set it: put the whole URL in a variable of the Agent", key)
		case value == "", key == "sslrootcert" && value == "system":
		case key == "passfile", key == "sslcert", key == "sslkey", key == "sslrootcert":
			path, err := cfg.Locate(value)
			if err != nil {
				return "", fmt.Errorf("%s: %w", key, err)
			}
			settings[i] = key + "=" + strings.ReplaceAll(url.QueryEscape(path), "+", "%20")
		}
	}
	return base + "?" + strings.Join(settings, "&"), nil
}

// reachesStore yields a row if the role that logged in, or one that it can become, has any hold on a store's tables.
// The search path is pinned for this one transaction, so that no object of the role's own stands in for the catalog's.
const reachesStore = `
	SET LOCAL search_path = pg_catalog, pg_temp;
	SELECT session_user
	FROM pg_namespace n JOIN pg_class sign ON sign.relnamespace = n.oid AND sign.relname = 'handovers'
	WHERE n.nspname = 'sluice' AND EXISTS (
		SELECT FROM pg_class c, pg_roles r
		WHERE c.relnamespace = n.oid AND c.relkind = 'r' AND pg_has_role(session_user, r.oid, 'MEMBER') AND (
			r.oid IN (n.nspowner, c.relowner) OR has_schema_privilege(r.oid, n.oid, 'CREATE')
			OR has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE, TRIGGER')
			OR has_any_column_privilege(r.oid, c.oid, 'SELECT, INSERT, UPDATE, REFERENCES')))`

// refuseStore keeps a stored Solution's SQL from the users, tokens and history of a store in the same database.
func (s *Session) refuseStore(ctx context.Context) error {
	results, err := s.conn.Exec(ctx, reachesStore).ReadAll()
	if err != nil {
		return failure(ctx, err)
	}
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return fmt.Errorf("%s holds Sluice's own store, in the schema sluice, and the role %s has privileges on it: "+
			"a stored Solution needs a role that has none, or another database", s.address, rows[0][0])
	}
	return nil
}
