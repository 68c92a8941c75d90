package e2e

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

var junk = strings.Repeat("junk ", 4000)

// limitFiles is a disk that is full for one process, once a file has so many bytes. Unlike a real one, it needs no privilege.
func (u *user) limitFiles(p *process, bytes string) {
	u.t.Helper()
	u.prepare(testenv.Program(u.t, "prlimit"), "--pid", strconv.Itoa(p.cmd.Process.Pid), "--fsize="+bytes+":").start().exits(0)
}

// everyCommandFails tries a run, a reading command and the Cloud.
func (u *user) everyCommandFails(prepare func(args ...string) *process, words ...string) {
	u.t.Helper()
	for _, command := range []string{"copy file:a.csv sqlite:a.db", "list", "serve --listen 127.0.0.1:0"} {
		said := prepare(strings.Fields(command)...).start().exits(exitFailed).stderr.String()
		contains(u.t, said, words...)
		equal(u.t, "the lines of "+command, strings.Count(said, "\n"), 1)
	}
}

func (u *user) plainly(args ...string) *process { return u.prepare(binary, args...) }

func (u *user) spoil(name, content string) {
	u.t.Helper()
	must(u.t, os.WriteFile(filepath.Join(u.home, name), []byte(content), 0o600))
}

func TestAFullStateFolderIsNamedAtTheStart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.everyCommandFails(func(args ...string) *process {
		return u.prepare(testenv.Program(t, "prlimit"), append([]string{"--fsize=1000", binary}, args...)...)
	}, u.home+" is full", "make room")
	u.sluice(exitCompleted, "list")
}

func TestAReadOnlyStateFolderIsNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.dir = "/"
	must(t, os.Chmod(filepath.Dir(binary), 0o755))
	must(t, os.Chmod(u.home, 0o555))
	u.everyCommandFails(func(args ...string) *process {
		p := u.plainly(args...)
		if os.Geteuid() == 0 { // nothing is read-only to root
			p.cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		return p
	}, u.home+" cannot be written", "SLUICE_HOME")
}

func TestARunLeavesAFullStateFolderAndIsPickedUp(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	s.limitFiles(p, "0")
	s.release()
	contains(t, p.exits(exitFailed).stderr.String(), "is full", "the same command then picks it up")
	equal(t, "the records", s.sluice(exitCompleted, "run", "shop.yaml", "--json").run().Processed, allRows)
	s.expectComplete()
}

func TestTheCloudOutlastsAFullStateFolder(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "")
	c := s.serve()
	s.startHeldOn(c)
	s.limitFiles(c.process, "0")
	s.release()
	c.says("is full")
	health := func(want int) {
		testenv.Await(t, "the health check to give "+strconv.Itoa(want), func() bool {
			answer, err := http.Get(c.Cloud + "/healthz") //nolint:noctx // the process ends with the test
			return err == nil && answer.Body.Close() == nil && answer.StatusCode == want
		})
	}
	health(http.StatusServiceUnavailable)
	s.limitFiles(c.process, "unlimited")
	health(http.StatusOK)
	s.awaitRun("completed", func(run wire.Run) bool { return run.Result == wire.CompletedSuccessfully && run.Processed == allRows })
	s.expectComplete()
}

func TestARunWaitsForRoomInItsSQLiteTarget(t *testing.T) {
	t.Parallel()
	const rows = 3000
	u, source, target := newUser(t), testenv.SQLite(t), testenv.SQLite(t)
	source.Numbers("wide", rows)
	source.Exec("ALTER TABLE wide ADD padding text; UPDATE wide SET padding = hex(zeroblob(2000))")
	p := u.start("copy", source.URL, target.URL)
	u.limitFiles(p, "6000000")
	p.says("make room on the SQLite file's disk")
	u.limitFiles(p, "unlimited")
	p.exits(exitCompleted)
	target.ExpectExact("wide", rows)
}

func TestADamagedOrNewerStoreIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.sluice(exitCompleted, "user", "add", admin, "--role", "admin")
	path := filepath.Join(u.home, "sluice.db")
	whole := read(t, path)
	for _, content := range []string{"", junk, whole[:len(whole)/2]} {
		u.spoil("sluice.db", content)
		u.everyCommandFails(u.plainly, path+" is damaged", "restore it from a backup")
		equal(t, "whether the file is as it was", read(t, path) == content, true)
	}

	u.spoil("sluice.db", whole[:len(whole)/2]+junk+whole[len(whole)/2+len(junk):])
	contains(t, u.sluice(exitFailed, "serve", "--listen", "127.0.0.1:0").stderr.String(), "is damaged")

	must(t, os.Remove(path))
	contains(t, u.sluice(exitCompleted, "list").stderr.String(), "was gone, so this is a new one")
	equal(t, "the second command's warnings", u.sluice(exitCompleted, "list").stderr.String(), "")

	testenv.Connect(t, "sqlite:"+path).Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)")
	u.everyCommandFails(u.plainly, "format 9999", "use a newer Sluice")
}

func TestARunIsResumedAfterDamageToTemporalsFile(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(s *shop, path string){
		"cut short": func(s *shop, path string) { must(s.t, os.Truncate(path, 10_000)) },
		"in one table": func(s *shop, path string) {
			db := testenv.Connect(s.t, "sqlite:"+path)
			db.Exec("PRAGMA writable_schema = on; UPDATE sqlite_schema SET rootpage = 2 WHERE name = 'history_node'")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, "")
			s.startHeld().kill()
			s.killServer()
			s.awaitNoServer()
			path := filepath.Join(s.home, "temporal", "temporal.db")
			db := testenv.Connect(t, "sqlite:"+path)
			db.Query("PRAGMA wal_checkpoint(truncate)")
			spoil(s, path)
			s.release()
			p := s.start("run", "shop.yaml", "--resume")
			p.says("was damaged")
			if <-p.Exited; !p.cmd.ProcessState.Success() { // it had picked the run up before the damage showed
				s.sluice(exitCompleted, "run", "shop.yaml", "--resume")
			}
			s.expectComplete()
		})
	}
}

func TestARunOutlivesItsServersSmallFiles(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	for _, name := range []string{"temporal/address", "temporal/pid", "temporal/users.lock", "sluice.db.lock", "locks/shop"} {
		s.spoil(name, "junk\n")
	}
	equal(t, "the status", s.history()[0].Status, wire.Running)
	s.sluice(exitWrongState, "run", "shop.yaml")
	for _, name := range []string{"address", "users.lock", "server.lock"} {
		must(t, os.Remove(filepath.Join(s.home, "temporal", name)))
	}
	testenv.Await(t, "another server", func() bool {
		pid, _ := os.ReadFile(filepath.Join(s.home, "temporal", "pid"))
		return string(pid) != "junk\n"
	})
	s.release()
	p.exits(exitCompleted)
	s.expectComplete()
}

func TestABusyPortIsNamedWithItsSetting(t *testing.T) {
	t.Parallel()
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	u, address := newUser(t), taken.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	for _, c := range []struct{ setting, command string }{
		{"--listen", "serve --listen " + address},
		{"--listen", "worker --agent plant --listen " + address},
		{"SLUICE_TEMPORAL_PORT", "copy file:a.csv sqlite:a.db"},
		{"SLUICE_TEMPORAL_PORT", "serve --listen 127.0.0.1:0"},
		{"SLUICE_TEMPORAL_UI_PORT", "serve --listen 127.0.0.1:0"},
	} {
		said := u.with(c.setting+"="+port).sluice(exitFailed, strings.Fields(c.command)...).stderr.String()
		contains(t, said, address, "address already in use", c.setting)
	}
}
