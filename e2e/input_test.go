package e2e

import (
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestBadInputGetsOneMessageAndWritesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("people.csv", "id\n1\n")
	u.write("junk.db", strings.Repeat("not a database\n", 100))
	u.define("key", "file:people.csv", "sqlite:out.db", "entitys: [people]")
	u.define("table", "file:people.csv", "sqlite:out.db", "entities: [poeple]")
	u.define("variable", "${NOT_SET}", "sqlite:out.db", "")
	for _, c := range []struct {
		command string
		code    int
		message string
	}{
		{"run absent.yaml", exitInvalid, "absent.yaml: no such file"},
		{"run key.yaml", exitInvalid, `key.yaml:9: unknown key "entitys" (did you mean "entities"?)`},
		{"run variable.yaml", exitInvalid, "variable.yaml:5: connection from: the environment variable NOT_SET is not set"},
		{"check table.yaml", exitInvalid, `table.yaml:9: `},
		{"run table.yaml", exitInvalid, `table.yaml:9: `},
		{"copy file:people.csv sqlite:out.db --entity poeple", exitInvalid, `no table or file "poeple" (did you mean "people"?)`},
		{"copy people.csv sqlite:out.db", exitInvalid, "must start with postgres://, mysql://"},
		{"copy file:absent.csv sqlite:out.db", exitFailed, "there is no file or folder"},
		{"copy sqlite:junk.db sqlite:out.db", exitFailed, "not a database"},
		{"copy file:people.csv sqlite:out.db --name Shop", exitInvalid, "lower-case"},
		{"copy postgres://app:CANARY/a+b@127.0.0.1/shop sqlite:out.db", exitInvalid, "percent-encode"},
		{"copy file:people.csv", exitInvalid, "usage: sluice copy SOURCE_URL TARGET_URL"},
		{"history nothing", exitInvalid, `no Solution "nothing"`},
	} {
		p := u.sluice(c.code, strings.Fields(c.command)...)
		contains(t, p.stderr.String(), c.message)
		equal(t, "the messages of "+c.command, strings.Count(p.stderr.String(), "sluice: "), 1)
		equal(t, "a password in the output", strings.Contains(p.stdout.String()+p.stderr.String(), "CANARY"), false)
		u.expectNothingWritten("out.db")
	}
}

func TestNoSecretOrRowReachesTheStateFolder(t *testing.T) {
	t.Parallel()
	const password, row = "CANARY/a+b", "ROWCANARY"
	s := newShop(t, "")
	s.source.Exec("UPDATE middle SET note = '" + row + "' WHERE id = 3")
	s.target.Exec("CREATE UNIQUE INDEX ON middle (note); INSERT INTO middle VALUES (0, '" + row + "')")
	target, err := url.Parse(s.target.URL)
	must(t, err)

	target.User = url.UserPassword("nobody", password)
	refused := s.with("SLUICE_LOG_LEVEL=debug").sluice(exitFailed, "copy", s.source.URL, target.String())
	contains(t, refused.stderr.String(), "sluice: connection target: connect to postgres://", `"nobody"`)

	target.User = url.UserPassword("postgres", password)
	p := s.with("SLUICE_LOG_LEVEL=debug").start("copy", s.source.URL, target.String(), "--name", "shop")
	s.target.Await(waiting, "1")
	s.sluice(exitCompleted, "stop", "shop")
	s.release()
	p.exits(exitStopped)
	contains(t, s.sluice(exitCompleted, "failed", "shop").stdout.String(), row)

	texts := map[string]string{"output": refused.stdout.String() + refused.stderr.String() + p.stdout.String() + p.stderr.String()}
	must(t, filepath.WalkDir(s.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			texts[path] = read(t, path)
		}
		return err
	}))
	contains(t, texts[filepath.Join(s.home, "temporal", "temporal.db-wal")], "solution-shop")
	for where, text := range texts {
		// The store keeps failed records.
		if strings.Contains(strings.ReplaceAll(text, row, ""), "CANARY") || (strings.Contains(text, row) && !strings.Contains(where, "sluice.db")) {
			t.Errorf("%s holds a secret or a row", where)
		}
	}
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	if decode[struct{ Version string }](u.sluice(exitCompleted, "version", "--json")).Version == "" {
		t.Error("there is no version")
	}
	contains(t, u.sluice(exitCompleted, "completion", "bash").stdout.String(), "__start_sluice")
	source := testenv.SQLite(t)
	source.Numbers("n", 1)
	u.sluice(exitCompleted, "copy", source.URL, "sqlite:out.db", "--name", "nightly")
	contains(t, u.sluice(exitCompleted, "__complete", "stop", "").stdout.String(), "nightly\n")
}
