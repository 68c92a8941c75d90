package replication_test

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/replication"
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
	// abandoned gives up every operation once just before its commit, and retries within the run.
	abandoned way = "abandoned"
)

var ways = []way{straight, stopped, abandoned}

// pair names a source's system and a target's.
type pair struct{ from, to string }

var (
	pgToPG         = pair{"postgres", "postgres"}
	pgToSQLite     = pair{"postgres", "sqlite"}
	sqliteToPG     = pair{"sqlite", "postgres"}
	sqliteToSQLite = pair{"sqlite", "sqlite"}

	databases = []pair{pgToPG, pgToSQLite, sqliteToPG, sqliteToSQLite}
	// alike has each system once as the source and once as the target, for cases in which no value is converted.
	alike        = []pair{pgToPG, {"mysql", "mysql"}, sqliteToSQLite}
	fromPostgres = []pair{pgToPG, pgToSQLite}
	intoPostgres = []pair{pgToPG, sqliteToPG}
	files        = []pair{{"csv", "postgres"}, {"csv", "sqlite"}}
)

// world is a source, a target, and what a store would remember of the runs between them.
type world struct {
	*testing.T
	way way
	// src is nil where the source is the files in dir.
	src, dst *testenv.DB
	dir      string
	solution string
	// inlet is the URL of the source where that is an API.
	inlet string
	// outlet is the URL of the target where that is files, and dst is nil.
	outlet string
	// sourceKeys and targetKeys are further keys of the two connections, each after a comma.
	sourceKeys, targetKeys string

	store string
	fence connector.Fence
	// kept holds failed records by step, pass and number.
	kept    map[string]map[string]map[int64]step.Failure
	keeping sync.Mutex
	// staged maps a step and a serial to a stagedHandover.
	staged  sync.Map
	rewinds []step.Rewind
}

// each runs a case over the pairs, in every way.
func each(t *testing.T, pairs []pair, test func(w *world)) {
	t.Parallel()
	eachWay(t, pairs, ways, test)
}

func eachWay(t *testing.T, pairs []pair, ways []way, test func(w *world)) {
	// Making a database is slow, so a case has one, and each of its worlds has schemas.
	var server *testenv.DB
	play := func(p pair) {
		for _, way := range ways {
			t.Run(fmt.Sprintf("%s to %s/%s", p.from, p.to, way), func(t *testing.T) {
				w := &world{T: t, way: way, dir: t.TempDir(), solution: "test", store: rand.Text()}
				w.src, w.dst = database(t, p.from, server), database(t, p.to, server)
				w.kept = map[string]map[string]map[int64]step.Failure{}
				test(w)
			})
		}
	}
	for _, p := range slices.Backward(pairs) { // those that need no server are listed last, and must not be skipped
		if server == nil && (p.from == "postgres" || p.to == "postgres") {
			server = testenv.Postgres(t)
		}
		play(p)
	}
}

func database(t *testing.T, system string, server *testenv.DB) *testenv.DB {
	switch system {
	case "postgres":
		schema := "s" + strings.ToLower(rand.Text())
		db := testenv.Connect(t, withSetting(server.URL, "search_path="+schema))
		db.Exec("CREATE SCHEMA " + schema + "; SET TIME ZONE 'UTC'")
		return db
	case "mysql":
		return testenv.MySQL(t)
	case "sqlite":
		db := testenv.SQLite(t)
		db.Exec("PRAGMA synchronous = off")
		return db
	default:
		return nil
	}
}

func withSetting(url, setting string) string {
	if strings.Contains(url, "?") {
		return url + "&" + setting
	}
	return url + "?" + setting
}

// csv writes an entity of a source of files.
func (w *world) csv(name string, lines ...string) {
	w.Helper()
	if err := os.WriteFile(filepath.Join(w.dir, name+".csv"), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		w.Fatal(err)
	}
}

// job makes the Solution that has the given YAML besides its name and connections.
func (w *world) job(settings string) *replication.Job {
	w.Helper()
	source := cmp.Or(w.inlet, "file:.")
	if w.src != nil {
		source = w.src.URL
	}
	target := w.outlet
	if w.dst != nil {
		target = w.dst.URL
	}
	file, err := definition.Parse("test.yaml", fmt.Appendf(nil,
		"name: %s\ntype: replication\nconnections: {a: {url: %q%s}, b: {url: %q%s}}\nsource: a\ntarget: b\n%s", w.solution, source, w.sourceKeys, target, w.targetKeys, settings))
	if err != nil {
		w.Fatal(err)
	}
	job, err := replication.NewJob(file.Solution, systems.Environment{Dir: w.dir}, store.LedgerURL(w.dir))
	if err != nil {
		w.Fatal(err)
	}
	return job
}

// run is a run together with its resumes.
type run struct {
	w          *world
	job        *replication.Job
	id, origin string
	// counts holds each run's latest counts, by run and entity.
	counts map[[2]string]step.Counts
	notes  []string
	err    error
	// deferred holds the entities whose next turn is their final one.
	deferred  []string
	reprocess bool
	takeOver  bool
	lease     *step.Lease
}

func (w *world) start(settings string) *run {
	w.Helper()
	r := &run{w: w, job: w.job(settings), counts: map[[2]string]step.Counts{}}
	r.renew()
	r.origin = r.id
	return r
}

// renew makes what follows a new run, which resumes the last.
func (r *run) renew() {
	r.w.fence.Run++
	r.id = fmt.Sprint("run-", r.w.fence.Run)
}

// sync runs a Solution to its end.
func (w *world) sync(settings string) *run {
	w.Helper()
	return w.start(settings).finish()
}

// finish walks the entities as the workflow does.
func (r *run) finish() *run {
	r.w.Helper()
	names, err := r.job.Order(r.w.Context(), step.Installation{StoreID: r.w.store, TakeOver: r.takeOver})
	r.err = err
	var deferred []string
	for _, name := range names {
		if !errors.Is(r.err, step.ErrTooManyFailed) && r.step(name, false) {
			deferred = append(deferred, name)
		}
	}
	for _, name := range slices.Backward(deferred) {
		r.step(name, true)
	}
	return r
}

// resume goes on from where a run was stopped.
func (r *run) resume() *run {
	r.w.Helper()
	r.renew()
	if r.err = r.job.CheckResume(r.w.Context(), r.w.store, r.origin); r.err != nil {
		return r
	}
	return r.finish()
}

var errCrash = errors.New("the Agent died")

// step takes an entity as far as it can go in the world's way, and reports whether it was deferred.
func (r *run) step(name string, final bool) bool {
	r.w.Helper()
	const mostAttempts = 200
	// An attempt with no position starts over, so each such attempt is let one operation further than the last.
	starts, storeIsDown := 0, r.w.way == abandoned
	for range mostAttempts {
		s := r.supervise(name)
		s.keeping = func() error {
			if storeIsDown {
				storeIsDown = false
				return errCrash
			}
			return nil
		}
		s.committing = func() error {
			allowed := 1
			if !s.continued {
				allowed = starts + 1
			}
			switch {
			case r.w.way == stopped && s.commits >= allowed:
				s.halt()
			case r.w.way == abandoned && (s.commits > allowed || (!s.continued && s.commits == allowed)):
				return errCrash
			}
			return nil
		}
		report, err := r.copy(s, final)
		if !s.continued {
			starts++
		}
		switch {
		case errors.Is(err, errCrash) && report.Unsure:
			r.seal(name)
		case errors.Is(err, errCrash):
		case err != nil:
			r.err = errors.Join(r.err, fmt.Errorf("%s: %w", name, err))
			return false
		case report.Done:
			r.notes = append(r.notes, report.Notes)
			return false
		case report.Deferred:
			return true
		case r.w.way == stopped:
			r.renew()
		}
	}
	r.w.Fatalf("%s is not done after %d attempts", name, mostAttempts)
	return false
}

// stopAfter copies at least that many rows of an entity, and stops.
func (r *run) stopAfter(name string, rows int64) *run {
	r.w.Helper()
	s := r.supervise(name)
	s.advanced = func(p step.Progress) {
		if p.Read >= rows {
			s.halt()
		}
	}
	if report, err := r.copy(s, false); err != nil || report.Done {
		r.w.Fatalf("the run was to stop after %d rows, but gave %+v, %v", rows, report, err)
	}
	return r
}

func (r *run) copy(s *supervisor, final bool) (step.Report, error) {
	defer s.abandon()
	here := [2]string{s.attempt.Run, s.attempt.Key.Step}
	task := step.Task{Attempt: s.attempt, Shelf: s, Final: final, Reprocess: r.reprocess, Others: r.total()}
	task.TakeOver, task.KeepLease = r.takeOver, func(lease *step.Lease) { r.lease = lease }
	task.Others.Processed -= r.counts[here].Processed
	task.Others.Failed -= r.counts[here].Failed
	report, err := r.job.Step(s.work, task)
	if report.Counted {
		r.counts[here] = report.Counts
	}
	return report, err
}

func (r *run) seal(name string) step.Report {
	r.w.Helper()
	s := r.supervise(name)
	defer s.abandon()
	report, err := r.job.Seal(s.work, step.Task{Attempt: s.attempt})
	if err != nil || !report.Counted || report.Unsure {
		r.w.Fatalf("the seal gave %+v, %v", report, err)
	}
	r.counts[[2]string{r.id, name}] = report.Counts
	return report
}

func (r *run) total() (total step.Counts) {
	for _, counts := range r.counts {
		total.Processed += counts.Processed
		total.Failed += counts.Failed
	}
	return total
}

// completes checks that every entity was done, with those counts over all the resumes.
func (r *run) completes(processed, failed int64) *run {
	r.w.Helper()
	if r.err != nil {
		r.w.Fatalf("the run failed: %v", r.err)
	}
	if got, want := r.total(), (step.Counts{Processed: processed, Failed: failed}); got != want {
		r.w.Errorf("the counts are %+v, want %+v; failed records: %.2000q", got, want, r.w.failures())
	}
	return r
}

// fails checks that the run failed for good, with a message that has all of the words.
func (r *run) fails(words ...string) {
	r.w.Helper()
	if r.err == nil || connector.IsPassing(r.err) || !hasAll(r.err.Error(), words) {
		r.w.Fatalf("the run ended with %v, want a final error with %q", r.err, words)
	}
}

func (r *run) says(words ...string) {
	r.w.Helper()
	if !hasAll(strings.Join(r.notes, "\n"), words) {
		r.w.Errorf("the notes are %q, want %q among them", r.notes, words)
	}
}

func hasAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// failures words the kept records as "line N key: reason".
func (w *world) failures() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(w.kept)) {
		for _, pass := range w.kept[name] {
			for _, number := range slices.Sorted(maps.Keys(pass)) {
				lines = append(lines, fmt.Sprintf("line %d %s: %s", pass[number].Line, pass[number].Key, pass[number].Reason))
			}
		}
	}
	return lines
}

// expectFailures checks the kept records, each by some parts of its wording, which … separates.
func (w *world) expectFailures(want ...string) {
	w.Helper()
	got := w.failures()
	if !slices.EqualFunc(got, want, func(line, parts string) bool { return hasAll(line, strings.Split(parts, "…")) }) {
		w.Errorf("the failed records are %.2000q, want %q", got, want)
	}
}

// expectSame checks that a query gives the same in the source and the target.
func (w *world) expectSame(query string) {
	w.Helper()
	w.dst.Expect(query, w.src.Query(query))
}

// expectTables checks the target's tables, among which only the ledger may be Sluice's own.
func (w *world) expectTables(names ...string) {
	w.Helper()
	query := "SELECT name FROM sqlite_schema WHERE type = 'table' AND name"
	if w.dst.IsPostgres() {
		query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename"
	} else if w.dst.IsMySQL() {
		query = "SELECT CAST(table_name AS BINARY) FROM information_schema.tables WHERE table_schema = database() AND table_type <> 'VIEW' AND table_name"
	}
	w.dst.Expect(query+" NOT IN ('_sluice_checkpoints', '_sluice_tables') ORDER BY 1", names...)
}
