package testenv

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
)

// Role is a login with no server-wide privilege.
type Role struct {
	// Name needs no quoting. URL logs in to the database as the role.
	Name, URL string
}

// CreateRole creates a role for the duration of the test, with privileges on every existing table of the database.
// In PostgreSQL it may also create tables.
func (db *DB) CreateRole(privileges string) Role {
	db.t.Helper()
	address, err := url.Parse(db.URL)
	if err != nil {
		db.t.Fatal(err)
	}
	name := "role_" + strings.ToLower(rand.Text())
	create := `CREATE ROLE %[1]s LOGIN; GRANT CREATE ON SCHEMA public TO %[1]s;
		GRANT %[2]s ON ALL TABLES IN SCHEMA public TO %[1]s`
	drop := "DROP OWNED BY " + name + " CASCADE; DROP ROLE " + name
	if db.IsMySQL() {
		// An anonymous account at localhost, which MariaDB may have, would outrank one for every host.
		create = "CREATE USER %[1]s@localhost, %[1]s@'127.0.0.1'; GRANT %[2]s ON * TO %[1]s@localhost, %[1]s@'127.0.0.1'"
		drop = "DROP USER " + name + "@localhost, " + name + "@'127.0.0.1'"
	}
	db.Exec(fmt.Sprintf(create, name, privileges))
	db.t.Cleanup(func() { db.Exec(drop) })
	address.User = url.User(name)
	return Role{Name: name, URL: address.String()}
}
