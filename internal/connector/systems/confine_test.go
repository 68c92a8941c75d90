package systems_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/testenv"
)

const (
	outside = "outside the Agent's --dir"
	state   = "Sluice's own state"
)

// agent is a folder that holds an Agent's --dir, with the state inside it, and a folder beside it.
type agent struct {
	t    *testing.T
	base string
	env  systems.Environment
}

func newAgent(t *testing.T) *agent {
	t.Helper()
	a := &agent{t: t, base: t.TempDir()}
	for _, name := range []string{"dir/in/a.csv", "dir/state/store.csv", "dir-other/b.csv"} {
		must(t, os.MkdirAll(filepath.Dir(a.path(name)), 0o700))
		must(t, os.WriteFile(a.path(name), []byte("id\n1\n"), 0o600))
	}
	a.link("via", "dir") // the operator may name both folders through a link
	a.env = systems.Environment{Dir: a.path("via"), Confine: &connector.Confinement{Root: a.path("via"), State: a.path("via/state")}}
	return a
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (a *agent) path(name string) string { return filepath.Join(a.base, name) }

func (a *agent) link(name, to string) { must(a.t, os.Symlink(a.path(to), a.path(name))) }

func (a *agent) resolve(url string, access connector.Access) (connector.Config, error) {
	return a.env.Resolve(definition.Solution{Connections: map[string]definition.Connection{"c": {URL: url}}}, "c", access)
}

func (a *agent) open(url string, access connector.Access) (systems.Source, error) {
	cfg, err := a.resolve(url, access)
	if err != nil {
		return nil, err
	}
	session, err := systems.Open(a.t.Context(), cfg)
	if err == nil {
		a.t.Cleanup(func() { must(a.t, session.Close()) })
	}
	return session, err
}

// expect fails the test unless the error is a lasting one with those words or, for none, there is no error.
func expect(t *testing.T, what string, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || !strings.Contains(fmt.Sprint(err), words) || connector.IsPassing(err) || connector.IsRejected(err) {
		t.Errorf("%s gave %v, want %q", what, err, words)
	}
}

func TestAStoredSolutionOpensOnlyFilesUnderItsAgentsDir(t *testing.T) {
	a := newAgent(t)
	a.link("dir/near", "dir/in")
	a.link("dir/far", "dir-other")
	a.link("dir/own", "dir/state")
	a.link("dir/dangling.db", "dir-other/made.db")
	a.link("dir/loop", "dir/loop")
	must(t, os.Link(a.path("dir/state/store.csv"), a.path("dir/hard.csv")))
	must(t, os.Link(a.path("dir/in/a.csv"), a.path("dir/twin.csv")))
	for url, want := range map[string]string{
		"file:in":                             "",
		"file:.":                              "",
		"file:near/a.csv":                     "",
		"file:twin.csv":                       "",
		"file:../dir/in":                      "",
		"file:" + a.path("dir/in"):            "",
		"sqlite:new.db":                       "",
		"sqlite:near/new.db":                  "",
		"sqlite:absent/new.db":                "no folder",
		"file:..":                             outside,
		"file:../dir-other":                   outside,
		"file:../absent":                      outside,
		"file://" + a.path("dir-other/b.csv"): outside,
		"file:far/b.csv":                      outside,
		"sqlite:far/made.db":                  outside,
		"sqlite:in/../../dir-other/made.db":   outside,
		"sqlite:dangling.db":                  outside,
		"sqlite:loop/made.db":                 outside,
		"file:state":                          state,
		"file:own/store.csv":                  state,
		"file:hard.csv":                       state,
		"sqlite:state/made.db":                state,
	} {
		access := connector.Read
		if strings.HasPrefix(url, "sqlite:") {
			access = connector.ReadWrite
		}
		_, err := a.open(url, access)
		expect(t, url, err, want)
	}
	a.expectNothingMade()

	a.env.Confine = nil
	_, err := a.open("file:far/b.csv", connector.Read)
	expect(t, "a run in the foreground", err, "")
}

func (a *agent) expectNothingMade() {
	a.t.Helper()
	for _, pattern := range []string{"dir-other/made*", "dir/state/made*"} {
		if made, _ := filepath.Glob(a.path(pattern)); made != nil {
			a.t.Errorf("%s was created", made)
		}
	}
}

func TestADirInsideTheStateFolderOpensNothingBesideIt(t *testing.T) {
	a := newAgent(t)
	a.env.Confine.State = a.base
	_, err := a.open("file:in", connector.Read)
	expect(t, "a file under --dir", err, "")
	_, err = a.open("file:../dir-other", connector.Read)
	expect(t, "a file beside --dir", err, state)
}

func TestEachFileOfAFolderIsConfinedWhenItIsRead(t *testing.T) {
	a := newAgent(t)
	a.link("dir/in/far.csv", "dir-other/b.csv")
	a.link("dir/in/own.csv", "dir/state/store.csv")
	a.link("dir/in/near.csv", "dir/in/a.csv")
	session, err := a.open("file:in", connector.Read)
	must(t, err)
	for name, want := range map[string]string{"a": "", "near": "", "far": outside, "own": state} {
		_, err := session.Describe(t.Context(), name)
		expect(t, name, err, want)
	}

	entity, err := session.Describe(t.Context(), "near")
	must(t, err)
	must(t, os.Remove(a.path("dir/in/near.csv")))
	a.link("dir/in/near.csv", "dir-other/b.csv") // the same content
	_, err = session.Scan(t.Context(), connector.Query{Entity: entity, Columns: entity.Columns})
	expect(t, "a link that has changed", err, outside)
}

func TestSQLReachesNoOtherFileThroughSQLite(t *testing.T) {
	a := newAgent(t)
	session, err := a.open("sqlite:shop.db", connector.ReadWrite)
	must(t, err)
	db, made := session.(connector.Executor), "'"+a.path("dir-other/made.db")+"'"
	_, err = db.Execute(t.Context(), "CREATE TABLE t (id INTEGER PRIMARY KEY, attach TEXT)")
	must(t, err)
	entity, err := session.Describe(t.Context(), "t")
	must(t, err)

	// The second error is that of SQL which was never checked.
	for statement, want := range map[string][2]string{
		"SELECT attach, 'vacuum' FROM t":                            {"", ""},
		"attach " + made + " AS other":                              {"ATTACH is not allowed", "too many attached"},
		"/**/ VACUUM INTO " + made:                                  {"VACUUM is not allowed", "too many attached"},
		"SELECT 1; ATTACH " + made + " AS other":                    {"several statements", "too many attached"},
		"PRAGMA temp_store_directory = '" + a.base + "'":            {"PRAGMA is not allowed", "names a folder"},
		"SELECT 1; PRAGMA TEMP_STORE_DIRECTORY = '" + a.base + "'":  {"several statements", "names a folder"},
		"SELECT load_extension(" + made + ")":                       {"", "not authorized"},
		"SELECT readfile(" + made + ")":                             {"no such function", "no such function"},
		"SELECT writefile(" + made + ", 'x')":                       {"no such function", "no such function"},
		"SELECT * FROM fsdir('" + a.base + "')":                     {"no such table", "no such table"},
		"CREATE VIRTUAL TABLE v USING csv(filename = " + made + ")": {"", "no such module"},
	} {
		_, err := db.Prepare(t.Context(), statement)
		expect(t, "checking "+statement, err, want[0])
		_, err = db.Execute(t.Context(), statement)
		expect(t, statement, err, want[1])
	}
	for where, want := range map[string]string{
		"attach <> ';'": "",
		"1); ATTACH " + made + " AS other; SELECT (1": "several statements",
	} {
		expect(t, where, session.Validate(t.Context(), connector.Query{Entity: entity, Columns: entity.Columns, Where: where}), want)
	}
	a.expectNothingMade()
}

func TestAPostgresURLNamesOnlyFilesUnderTheAgentsDir(t *testing.T) {
	a := newAgent(t)
	const server = "postgres://u@127.0.0.1/db?"
	for settings, want := range map[string]string{
		"sslmode=require":               "",
		"sslrootcert=system":            "",
		"passfile=in/a.csv":             "",
		"sslrootcert=in/a.csv":          "unable to add CA", // so it was found, from --dir
		"passfile=../dir-other/b.csv":   outside,
		"sslrootcert=../dir-other/b;c":  outside,
		"sslcert=in/a.csv&sslkey=../k":  outside,
		"sslcert=..%2Fc&sslkey=in/a":    outside,
		"%73slrootcert =state/store":    state,
		"service=s&servicefile=in/a":    "servicefile",
		"passfile=in/a&passfile=../b":   outside,
		"sslrootcert=../dir-other/b%zz": "bad setting",
	} {
		_, err := a.resolve(server+settings, connector.Read)
		expect(t, settings, err, want)
		if _, named := errors.AsType[*systems.ConnectionError](err); err != nil && !named {
			t.Errorf("%s: the error does not name the connection", settings)
		}
	}

	a.env.Lookup = func(string) (string, bool) { return server + "passfile=" + a.path("dir-other/b.csv"), true }
	_, err := a.resolve("${SHOP_URL}", connector.Read)
	expect(t, "the operator's own URL", err, "")
	_, err = a.resolve("${SHOP_URL}&sslrootcert=../dir-other/b.csv", connector.Read)
	expect(t, "a URL that the definition adds to", err, outside)
}

func TestARoleWithAnyHoldOnAStoreIsRefused(t *testing.T) {
	a, server := newAgent(t), testenv.Postgres(t)
	role := server.Query("SELECT current_database()")
	server.Exec(fmt.Sprintf("CREATE ROLE %[1]s LOGIN NOINHERIT; CREATE ROLE %[1]s_group; GRANT %[1]s_group TO %[1]s", role))
	t.Cleanup(func() {
		server.Exec(fmt.Sprintf("DROP OWNED BY %[1]s, %[1]s_group; DROP ROLE %[1]s, %[1]s_group", role))
	})
	plain, err := url.Parse(server.URL)
	must(t, err)
	plain.User = url.User(role)
	try := func(what, url, want string) {
		t.Helper()
		_, err := a.open(url, connector.Read)
		expect(t, what, err, want)
	}
	const refused = "holds Sluice's own store"

	server.Exec("CREATE SCHEMA sluice; CREATE TABLE sluice.tokens (hash text)")
	try("a schema that only has the name", server.URL, "")
	server.Exec("CREATE TABLE sluice.handovers ()")
	try("a superuser", server.URL, refused)
	try("a superuser who starts as another role", server.URL+"?role="+role, refused)
	try("a role with no privilege", plain.String(), "")
	for _, grant := range []string{"SELECT (hash) ON sluice.tokens", "INSERT ON sluice.tokens", "TRUNCATE ON sluice.handovers", "CREATE ON SCHEMA sluice"} {
		for _, to := range []string{role, role + "_group", "PUBLIC"} {
			server.Exec("GRANT " + grant + " TO " + to)
			try(grant+" to "+to, plain.String(), refused)
			server.Exec("REVOKE " + grant + " FROM " + to)
		}
	}
	a.env.Confine = nil
	try("a run in the foreground", server.URL, "")
}
