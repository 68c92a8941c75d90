package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

var morning = time.Date(2027, 1, 5, 9, 0, 0, 120e6, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onPostgres is set for the second of the two times that the suite runs.
var onPostgres bool

func TestMain(m *testing.M) {
	for _, onPostgres = range []bool{false, true} {
		if code := m.Run(); code != 0 {
			fmt.Println("on PostgreSQL:", onPostgres)
			os.Exit(code)
		}
	}
}

// newPlace returns a state folder or a database's URL, where there is no store yet.
func newPlace(t *testing.T) string {
	if onPostgres {
		return testenv.Postgres(t).URL
	}
	return filepath.Join(t.TempDir(), "a b?c#d%41")
}

func tryOpen(t *testing.T, place string) (*Store, error) {
	if filepath.IsAbs(place) {
		return Open(t.Context(), place)
	}
	return OpenPostgres(t.Context(), place)
}

func open(t *testing.T, place string) *Store {
	t.Helper()
	s, err := tryOpen(t, place)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func empty(t *testing.T) *Store {
	t.Helper()
	return open(t, newPlace(t))
}

func execute(t *testing.T, s *Store, statement string, args ...any) {
	t.Helper()
	_, err := s.db.exec(t.Context(), statement, args...)
	must(t, err)
}

func shopRun(id string, at time.Time) Run {
	return Run{ID: id, Solution: "shop", StartedAt: wire.Time{Time: at}, Origin: id, Definition: "{}"}
}

// running returns a store in which the run r1 is in progress.
func running(t *testing.T) *Store {
	t.Helper()
	s := empty(t)
	must(t, s.AddRun(t.Context(), shopRun("r1", morning)))
	return s
}

func TestAStoreKeepsItsOwnID(t *testing.T) {
	home := newPlace(t)
	first := open(t, home)
	must(t, first.Close())
	if again := open(t, home); again.ID() != first.ID() || again.ID() == "" {
		t.Errorf("the ID was %q and is %q", first.ID(), again.ID())
	}
	if other := empty(t); other.ID() == first.ID() {
		t.Error("two stores share an ID")
	}
}

func TestOnlyItsOwnerCanReadTheStore(t *testing.T) {
	home := filepath.Join(t.TempDir(), "state")
	must(t, open(t, home).AddRun(t.Context(), shopRun("r1", morning)))
	for _, name := range []string{".", "sluice.db", "sluice.db-wal", "sluice.db-shm"} {
		info, err := os.Stat(filepath.Join(home, name))
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	place := newPlace(t)
	execute(t, open(t, place), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)")
	if _, err := tryOpen(t, place); err == nil || !strings.Contains(err.Error(), "format 999") || !strings.Contains(err.Error(), "use a newer Sluice") {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatIsNoStoreIsNamedAndLeftAlone(t *testing.T) {
	path, content := filepath.Join(t.TempDir(), "sluice.db"), strings.Repeat("not a database\n", 100)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	if _, err := Open(t.Context(), filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	if now, _ := os.ReadFile(path); string(now) != content {
		t.Error("the file was changed")
	}
}

func TestSeveralStoresCanCreateAndWriteOnePlaceAtOnce(t *testing.T) {
	const stores, each = 6, 5
	home, ids := newPlace(t), make([]string, stores)
	var group sync.WaitGroup
	for i := range stores {
		group.Go(func() {
			s, err := tryOpen(t, home)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			ids[i] = s.ID()
			for j := range each {
				id := fmt.Sprint(i, "-", j)
				add := func(tx *Store) error { return tx.AddRun(t.Context(), shopRun(id, morning)) }
				if err := errors.Join(s.Atomically(t.Context(), "shop", add), s.Report(t.Context(), id, report("orders", wire.InProgress, 1))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	all, err := open(t, home).Runs(t.Context(), RunFilter{}, 100)
	must(t, err)
	if len(all) != stores*each || len(slices.Compact(ids)) != 1 {
		t.Errorf("%d runs, in stores with the IDs %q", len(all), ids)
	}
}

func TestSavingASolutionReplacesTheOneOfItsName(t *testing.T) {
	s := empty(t)
	crm, shop := Solution{Name: "crm"}, Solution{
		Name: "shop", Definition: "{}", Queue: "queue", Dir: "dir", File: "shop.yaml", TargetDigest: "digest", ResumeCommand: "sluice run shop.yaml --resume",
	}
	for _, solution := range []Solution{{Name: "shop", Dir: "old"}, crm, shop} {
		must(t, s.SaveSolution(t.Context(), solution))
	}
	if all, err := s.Solutions(t.Context(), "", 10); !slices.Equal(all, []Solution{crm, shop}) {
		t.Errorf("got %+v, %v", all, err)
	}
	if got, err := s.Solution(t.Context(), "shop"); got != shop {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWhatIsAbsentIsNotFound(t *testing.T) {
	s, errs := running(t), make([]error, 5)
	_, errs[0] = s.Solution(t.Context(), "other")
	_, errs[1] = s.Run(t.Context(), "other")
	_, errs[2] = s.RunAlone(t.Context(), "other")
	_, errs[3] = s.LastRun(t.Context(), "other")
	_, errs[4] = s.AmendRun(t.Context(), "other", func(*Run) []Mail { return nil })
	if slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, ErrNotFound) }) {
		t.Errorf("got %v", errs)
	}
}
