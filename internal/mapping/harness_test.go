package mapping_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// way is how the harness treats a run. Every way must give the same result.
type way string

const (
	straight way = "straight"
	// stopped stops after every operation, and resumes as a new run.
	stopped way = "stopped"
	// crashing loses every other attempt: at one time just before its commit, and at the next just after.
	crashing way = "crashing"
)

// world is the connections src, dst and files, and a store.
type world struct {
	*testing.T
	way      way
	src, dst *testenv.DB
	dir      string
	store    *store.Store
	fence    connector.Fence
	// origin is that of the last run that read the source.
	origin string
	// settings are further keys of the Solution, and connections further connections.
	settings, connections string
}

// each runs a case on each system, in every way.
func each(t *testing.T, test func(w *world)) {
	on(t, []string{"sqlite", "postgres", "mysql"}, []way{straight, stopped, crashing}, test)
}

// once runs a case on each system, straight through.
func once(t *testing.T, test func(w *world)) {
	on(t, []string{"sqlite", "postgres", "mysql"}, []way{straight}, test)
}

func onPostgres(t *testing.T, test func(w *world)) {
	on(t, []string{"postgres"}, []way{straight}, test)
}

func on(t *testing.T, names []string, ways []way, test func(w *world)) {
	t.Parallel()
	for _, system := range names {
		t.Run(system, func(t *testing.T) {
			var server *testenv.DB
			if system != "sqlite" {
				server = testenv.Systems[system](t)
			}
			for _, way := range ways {
				t.Run(string(way), func(t *testing.T) { test(newWorld(t, server, way)) })
			}
		})
	}
}

func newWorld(t *testing.T, server *testenv.DB, way way) *world {
	w := &world{T: t, way: way, dir: t.TempDir(), src: database(t, server), dst: database(t, server)}
	var err error
	w.store, err = store.Open(t.Context(), w.dir)
	w.must(err)
	t.Cleanup(func() { _ = w.store.Close() })
	return w
}

// database is a schema or a database of the server, or with none a SQLite file.
func database(t *testing.T, server *testenv.DB) *testenv.DB {
	if server == nil {
		return testenv.SQLite(t)
	}
	if server.IsMySQL() {
		return testenv.MySQL(t)
	}
	schema := "s" + strings.ToLower(rand.Text())
	db := testenv.Connect(t, server.URL+"?search_path="+schema)
	db.Exec("CREATE SCHEMA " + schema + "; SET TIME ZONE 'UTC'")
	return db
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// serial is the declaration of a key that the database numbers.
func (w *world) serial() string {
	if w.dst.IsPostgres() {
		return "serial PRIMARY KEY"
	}
	if w.dst.IsMySQL() {
		return "INTEGER AUTO_INCREMENT PRIMARY KEY"
	}
	return "INTEGER PRIMARY KEY"
}

func (w *world) csv(name string, lines ...string) {
	w.must(os.WriteFile(filepath.Join(w.dir, name+".csv"), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

// job makes a Solution of one Map, m. The text is that Map's keys, of which the query is by default over src.n, as r.
func (w *world) job(text string) (*mapping.Job, *definition.File) {
	w.Helper()
	if !strings.Contains(text, "query:") {
		text = "query: {from: src.n, as: r}\n" + text
	}
	file, err := definition.Parse("test.yaml", fmt.Appendf(nil,
		"name: test\ntype: integration\nconnections: {src: {url: %q}, dst: {url: %q}, files: {url: 'file:.'}, %s}\n%s\nmaps:\n- name: m\n  %s",
		w.src.URL, w.dst.URL, w.connections, w.settings, strings.ReplaceAll(text, "\n", "\n  ")))
	w.must(err)
	job, err := mapping.NewJob(file.Solution, systems.Environment{Dir: w.dir}, store.LedgerURL(w.dir))
	w.must(err)
	return job, file
}

// run is a run together with its resumes.
type run struct {
	*world
	job       *mapping.Job
	id        string
	reprocess bool
	takeOver  bool
	lease     *step.Lease
	counts    map[string]step.Counts
	doings    map[string]bool
	err       error
	// haltsAt, if it is set, is how the words start at which the run is stopped.
	haltsAt string
	// These are the most records that were waiting at once, and that were taken from the store at once to be reprocessed.
	mostWaiting, mostRetaken int
}

func (w *world) start(text string) *run {
	w.Helper()
	r := &run{world: w, counts: map[string]step.Counts{}, doings: map[string]bool{}}
	r.job, _ = w.job(text)
	r.renew()
	w.origin = r.id
	return r
}

// renew makes what follows a new run, which resumes the last.
func (r *run) renew() *run {
	r.fence.Run++
	r.id = fmt.Sprint("run-", r.fence.Run)
	return r
}

func (w *world) play(text string) *run {
	w.Helper()
	return w.start(text).finish()
}

func (w *world) reprocess(text string) *run {
	w.Helper()
	origin := w.origin
	r := w.start(text)
	w.origin, r.reprocess = origin, true
	return r.finish()
}

// finish drives the Map as the workflow does: first what earlier runs kept, and then the rest.
func (r *run) finish() *run {
	r.Helper()
	if _, r.err = r.job.Order(r.Context(), step.Installation{StoreID: r.store.ID(), TakeOver: r.takeOver}); r.err != nil {
		return r
	}
	for r.waits().Count > 0 && r.err == nil {
		r.turn(true, nil)
	}
	for r.err == nil && !r.turn(false, nil).Done {
		if r.way == stopped && !r.reprocess {
			r.renew()
		}
	}
	return r
}

// until takes a run to the first commit after which something is so, and stops it there.
func (r *run) until(enough func() bool) *run {
	r.Helper()
	for r.err == nil && !enough() {
		if r.turn(false, enough).Done {
			r.Fatal("the run ended before its stop")
		}
	}
	r.must(r.err)
	return r
}

func (w *world) waits() step.Waits {
	waits, err := w.store.Shelf("test", "m", "").Waits(w.Context())
	w.must(err)
	return waits
}

var errCrash = connector.Passing(errors.New("crashed"))

type supervisor struct {
	store.Shelf
	*run
	halted  context.Context
	halt    context.CancelFunc
	enough  func() bool
	commits int
}

func (s *supervisor) Halted() context.Context { return s.halted }

func (s *supervisor) Doing(what string) {
	if s.doings[what] = true; s.haltsAt != "" && strings.HasPrefix(what, s.haltsAt) {
		s.halt()
	}
}

func (s *supervisor) Permit(context.Context) error {
	if s.commits++; s.way == crashing && s.commits == 2 && s.fence.Attempt%2 == 0 {
		return errCrash
	}
	return nil
}

func (s *supervisor) Hand(ctx context.Context, pass string, h step.Handover) error {
	if s.crashesAfterCommit() {
		return errCrash
	}
	return s.Shelf.Hand(ctx, pass, h)
}

func (s *supervisor) Promote(ctx context.Context, serial string) (bool, error) {
	if s.crashesAfterCommit() {
		return false, errCrash
	}
	return s.Shelf.Promote(ctx, serial)
}

func (s *supervisor) crashesAfterCommit() bool {
	return s.way == crashing && s.commits > 0 && s.fence.Attempt%2 == 1
}

func (s *supervisor) Reprocessable(ctx context.Context, most int) ([]step.FailureID, []step.Failure, error) {
	ids, failures, err := s.Shelf.Reprocessable(ctx, most)
	s.mostRetaken = max(s.mostRetaken, len(ids))
	return ids, failures, err
}

func (s *supervisor) Advance(step.Progress) {
	s.mostWaiting = max(s.mostWaiting, s.waits().Count)
	if (s.way == stopped && s.commits > 0) || (s.enough != nil && s.enough()) {
		s.halt()
	}
}

// newTask returns the run's next attempt. The caller must call its supervisor's halt.
func (r *run) newTask(drain bool, enough func() bool) (*supervisor, step.Task) {
	r.Helper()
	if r.fence.Attempt++; r.fence.Attempt > 5000 {
		r.Fatal("the run makes no progress")
	}
	s := &supervisor{Shelf: r.store.Shelf("test", "m", r.id), run: r, enough: enough}
	s.halted, s.halt = context.WithCancel(r.Context())
	task := step.Task{Shelf: s, Drain: drain, Reprocess: r.reprocess,
		Key: connector.CheckpointKey{Store: r.store.ID(), Solution: "test", Step: "m"}, Fence: r.fence, Run: r.id, Origin: r.origin, Supervisor: s,
		EncryptionKey: r.store.EncryptionKey()}
	task.TakeOver, task.KeepLease = r.takeOver, func(lease *step.Lease) { r.lease = lease }
	return s, task
}

// turn is one activity, after the Wait that comes before it.
func (r *run) turn(drain bool, enough func() bool) step.Report {
	r.Helper()
	s, task := r.newTask(drain, enough)
	defer s.halt()
	report, err := r.job.Step(r.Context(), task)
	if errors.Is(err, errCrash) {
		task.Fence.Attempt, s.commits = task.Fence.Attempt+2, 0
		r.fence.Attempt += 2
		report, err = r.job.Seal(r.Context(), task)
	}
	if r.err = err; report.Counted {
		r.counts[r.id] = report.Counts
	}
	if report.Idle && enough == nil {
		<-time.After(time.Until(r.waits().Next)) // the workflow's timer
	}
	return report
}

// expect fails the test unless the run ended well, with those counts.
func (r *run) expect(processed, failed int64) *run {
	r.Helper()
	r.must(r.err)
	return r.expectCounts(processed, failed)
}

func (r *run) expectCounts(processed, failed int64) *run {
	r.Helper()
	var total step.Counts
	for _, counts := range r.counts {
		total.Processed, total.Failed = total.Processed+counts.Processed, total.Failed+counts.Failed
	}
	if want := (step.Counts{Processed: processed, Failed: failed}); total != want {
		r.Fatalf("the counts are %+v, want %+v; the failed records are %q", total, want, r.failed())
	}
	return r
}

func (r *run) expectError(part string) *run {
	r.Helper()
	if r.err == nil || !strings.Contains(r.err.Error(), part) {
		r.Fatalf("the error is %v, want %q", r.err, part)
	}
	return r
}

// failed returns the failed records that are not outdated, as "key; block; reason".
func (w *world) failed() (lines []string) {
	records, err := w.store.Failed(w.Context(), "test", false, store.FailedKey{}, math.MaxInt32)
	w.must(err)
	for _, r := range records {
		if r.Line > 0 {
			r.Key = fmt.Sprint("line ", r.Line)
		}
		lines = append(lines, r.Key+"; "+r.Block+"; "+r.Reason)
	}
	return lines
}

// expectFailed checks how each failed record's line starts.
func (w *world) expectFailed(starts ...string) {
	w.Helper()
	if got := w.failed(); !slices.EqualFunc(got, starts, strings.HasPrefix) {
		w.Errorf("the failed records are %q, want %q", got, starts)
	}
}
