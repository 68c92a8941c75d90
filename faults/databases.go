package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/child"
)

const (
	// password is in every URL that Sluice is given, and rowMark in every row.
	password = "Planted7Secret"
	rowMark  = "planted-row-"

	sourceRows = 2000
	// Every so many records, one is made to fail.
	failsEvery = 17
)

func login(user, address string) string { return user + ":" + password + "@" + address }

// system is a kind of database, by the name of its connection in the Solutions.
type system string

const (
	postgres system = "postgres"
	mariadb  system = "mariadb"
	sqlite   system = "sqlite"
)

// stamps are the columns that tell when a row was written, and in PostgreSQL by which transaction.
var stamps = map[system]string{
	postgres: "stamp double precision DEFAULT extract(epoch FROM clock_timestamp()), tx bigint DEFAULT txid_current()",
	mariadb:  "stamp decimal(17,6) DEFAULT (unix_timestamp(now(6))), tx bigint DEFAULT 0",
	sqlite:   "stamp real DEFAULT (unixepoch('subsec')), tx bigint DEFAULT 0",
}

// databases are the servers' own addresses, which the harness uses and no proxy stands before.
type databases struct{ postgres, mariadb string }

func (d databases) inPostgres(user, name string) string {
	return "postgres://" + user + "@" + d.postgres + "/" + name
}

func (d databases) inMariaDB(name string) string { return "mysql://root@" + d.mariadb + "/" + name }

// variables give the Agents their systems, through the proxies.
func (r *round) variables() []string {
	viaPostgres, viaMariaDB := "postgres://"+login("agent", r.toPostgres.Address), "mysql://"+login("agent", r.toMariaDB.Address)
	return []string{
		"FROM_postgres=" + viaPostgres + "/source", "TO_postgres=" + viaPostgres + "/target",
		"FROM_mariadb=" + viaMariaDB + "/source", "TO_mariadb=" + viaMariaDB + "/target",
		"API_URL=http://" + r.toPartner.Address, "API_TOKEN=" + password,
	}
}

// query uses a new session, since the last may not have outlived a fault.
func query(address, statements string) ([][]string, error) {
	session, err := testenv.Open(address)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Rows(statements)
}

func answers(address string) func() bool {
	return func() bool {
		_, err := query(address, "SELECT 1")
		return err == nil
	}
}

var noTable = regexp.MustCompile(`relation .* does not exist|Table .* doesn't exist|no such table`)

// databaseServers sync nothing to the disk, which a crash of a process alone does not need.
func (r *round) databaseServers() []*server {
	pgPort, mariadbPort := child.FreePort(), child.FreePort()
	r.databases = databases{postgres: "127.0.0.1:" + pgPort, mariadb: "127.0.0.1:" + mariadbPort}
	r.toPostgres, r.toMariaDB = r.newLink("Agents to PostgreSQL", r.databases.postgres), r.newLink("Agents to MariaDB", r.databases.mariadb)
	r.postgres = r.newServer("postgres", syscall.SIGQUIT, func(log io.Writer) (*child.Process, string, error) {
		folder, err := os.Stat(r.postgresDir)
		if err != nil {
			return nil, "", err
		}
		cmd := exec.CommandContext(context.WithoutCancel(r.ctx), "postgres", "-D", r.postgresDir, "-h", "127.0.0.1", "-p", pgPort, "-k", "", "-F", "-N", "300")
		if owner := folder.Sys().(*syscall.Stat_t); os.Geteuid() == 0 { // it refuses to run as root
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
		}
		cmd.Dir, cmd.Stderr = "/", log
		p, err := child.Serve(r.ctx, cmd, answers(r.databases.inPostgres("postgres", "postgres")))
		return p, "", err
	})
	r.mariadb = r.newServer("mariadb", syscall.SIGKILL, func(log io.Writer) (*child.Process, string, error) {
		words := append(strings.Fields(r.mariadbCommand), "--port="+mariadbPort, "--skip-name-resolve", "--skip-performance-schema",
			"--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=0", "--innodb-file-per-table=0", "--loose-debug-no-sync")
		cmd := exec.CommandContext(r.ctx, words[0], words[1:]...)
		cmd.Stderr = log
		p, err := child.Serve(r.ctx, cmd, answers(r.databases.inMariaDB("mysql")))
		return p, "", err
	})
	return []*server{r.postgres, r.mariadb}
}

func (r *round) createDatabases() {
	exec := func(address string, statements ...string) {
		for _, statement := range statements {
			_, err := query(address, statement)
			r.must(err)
		}
	}
	d := r.databases
	exec(d.inPostgres("postgres", "postgres"), "DROP DATABASE IF EXISTS source", "DROP DATABASE IF EXISTS target", "DROP DATABASE IF EXISTS store",
		"DROP ROLE IF EXISTS agent, cloud; CREATE ROLE agent LOGIN; CREATE ROLE cloud LOGIN",
		"CREATE DATABASE source OWNER agent", "CREATE DATABASE target OWNER agent", "CREATE DATABASE store OWNER cloud", "CHECKPOINT")
	exec(d.inMariaDB("mysql"), `CREATE OR REPLACE DATABASE source; CREATE OR REPLACE DATABASE target;
		CREATE OR REPLACE USER agent IDENTIFIED BY '`+password+`'; GRANT ALL ON source.* TO agent; GRANT ALL ON target.* TO agent`)
	source := fmt.Sprintf(`CREATE TABLE keyed (id bigint PRIMARY KEY, note TEXT, changed date);
		INSERT INTO keyed WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < %d) SELECT id, '%s' || id, DATE '2020-01-01' FROM n;
		CREATE TABLE second (id bigint PRIMARY KEY, note TEXT); INSERT INTO second SELECT id, note FROM keyed;
		CREATE TABLE keyless AS SELECT id, note FROM keyed`, sourceRows, rowMark)
	exec(d.inPostgres("agent", "source"), source+"; ANALYZE")
	exec(d.inMariaDB("source"), source)
	exec(d.inPostgres("agent", "target"), packageTables)
}
