package replication_test

import (
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/testenv"
)

// newInstallation returns a world with another store, which loads the same target from source.
func (w *world) newInstallation(source *testenv.DB) *world {
	other := &world{T: w.T, way: w.way, src: source, dst: w.dst, dir: w.dir, solution: w.solution, store: rand.Text()}
	other.kept = map[string]map[string]map[int64]step.Failure{}
	other.fence.Run = w.fence.Run + 100 // a run's ID is made from its number
	return other
}

// createStagingSource returns another database on the source's server, whose table n has 6 rows.
func (w *world) createStagingSource() *testenv.DB {
	system, _, _ := strings.Cut(w.src.URL, ":")
	source := testenv.Systems[system](w.T)
	source.Numbers("n", 6)
	source.Exec("UPDATE n SET note = 'staging'")
	return source
}

func (w *world) requireNoError(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// releaseLease does what the Agent does when a run ends.
func (r *run) releaseLease() { r.w.requireNoError(r.lease.Release(r.w.Context())) }

func (w *world) takeOver(settings string) *run {
	r := w.start(settings)
	r.takeOver = true
	return r.finish()
}

const selectRows = "SELECT id, note FROM n ORDER BY id"

func TestAnotherInstallationWithAnotherSourceNeedsTakeOver(t *testing.T) {
	t.Parallel()
	for name, stagingSolution := range map[string]string{"the same name": "test", "another name": "other"} {
		t.Run(name, func(t *testing.T) {
			scripted(t, alike, func(production *world) {
				production.src.Numbers("n", 10)
				production.sync("").completes(10, 0).releaseLease()
				staging := production.newInstallation(production.createStagingSource())
				staging.solution = stagingSolution
				staging.sync("").fails("from another source", "--take-over")
				production.expectSame(selectRows)

				staging.takeOver("").completes(6, 0)
				staging.sync("").completes(6, 0).releaseLease()
				production.sync("").fails("from another source")
				staging.expectSame(selectRows)
			})
		})
	}
}

func TestInstallationsShareATableWithDeletesKeep(t *testing.T) {
	scripted(t, []pair{sqliteToSQLite}, func(first *world) {
		first.src.Numbers("n", 10)
		first.sync("").completes(10, 0)
		second := first.newInstallation(first.createStagingSource())
		second.solution = "other"
		second.sync("deletes: keep").completes(6, 0)
		first.sync("").completes(10, 0).says("the Solution other writes to it too")
	})
}

func TestAnInstallationMayChangeItsOwnSource(t *testing.T) {
	scripted(t, alike, func(w *world) {
		w.src.Numbers("n", 10)
		w.sync("").completes(10, 0)
		w.src = w.createStagingSource()
		w.sync("").completes(6, 0)
		w.expectSame(selectRows)
	})
}

func TestACheckpointWithoutALeaseIsAdoptedOnlyForItsSource(t *testing.T) {
	const settings = "entities: [{name: n, net_change: id, lookback: 0s}]"
	scripted(t, alike, func(first *world) {
		first.src.Numbers("n", 10)
		first.sync(settings).completes(10, 0)
		first.dst.Exec("DELETE FROM _sluice_checkpoints WHERE store_id = ''")
		first.newInstallation(first.createStagingSource()).sync(settings).fails("from another source")
		first.newInstallation(first.src).sync(settings).completes(1, 0) // the row at the mark
	})
}

func TestNetChangeAndAResumeOutlastANewURL(t *testing.T) {
	const settings = "records_per_activity: 2\nentities: [{name: n, net_change: id, lookback: 0s}]"
	scripted(t, alike, func(w *world) {
		w.src.Numbers("n", 10)
		r, original := w.start(settings).stopAfter("n", 1), w.src
		w.src = original.ConnectByAlias()
		r.job = w.job(settings)
		r.resume().completes(10, 0).releaseLease()
		w.newInstallation(original.ConnectByAlias()).sync(settings).completes(1, 0) // the row at the mark
	})
}

func TestASQLiteSourceThatIsReplacedAtItsPathIsTheSameSource(t *testing.T) {
	scripted(t, []pair{sqliteToSQLite}, func(w *world) {
		path := filepath.Join(w.dir, "source.db")
		w.src.Numbers("n", 10)
		w.src.Exec("VACUUM INTO '" + path + "'")
		w.src.Exec("DELETE FROM n WHERE id = 10")
		w.src.Exec("VACUUM INTO '" + path + ".new'")
		w.src, w.inlet = nil, "sqlite:"+path
		w.sync("").completes(10, 0).releaseLease()

		w.requireNoError(os.Rename(path+".new", path))
		successor := w.newInstallation(nil)
		successor.inlet = w.inlet
		successor.sync("").completes(9, 0)
		w.dst.ExpectExact("n", 9)
	})
}

func TestASwappedSourceAndTargetNeedTakeOver(t *testing.T) {
	t.Parallel()
	for _, variant := range []string{"the same name", "another name", "no lease"} {
		t.Run(variant, func(t *testing.T) {
			scripted(t, alike, func(w *world) {
				w.src.Numbers("n", 10)
				w.sync("").completes(10, 0)
				w.dst.Exec("DELETE FROM n WHERE id > 6")
				switch variant {
				case "another name":
					w.solution = "other"
				case "no lease":
					w.dst.Exec("DELETE FROM _sluice_checkpoints WHERE store_id = ''")
				}
				w.src, w.dst = w.dst, w.src
				w.sync("deletes: mirror").fails("swapped", "--take-over")
				w.dst.ExpectExact("n", 10)
				w.takeOver("deletes: mirror").completes(6, 0)
				w.sync("deletes: mirror").completes(6, 0)
				w.dst.ExpectExact("n", 6)
			})
		})
	}
}

func TestATableIsNotCopiedOntoItselfUnderAnotherURL(t *testing.T) {
	scripted(t, alike, func(w *world) {
		w.src.Numbers("n", 10)
		aliases := []*testenv.DB{w.src.ConnectByAlias()}
		if path, isSQLite := strings.CutPrefix(w.src.URL, "sqlite:"); isSQLite {
			w.src.Exec("PRAGMA wal_checkpoint(truncate)")
			hardLink := filepath.Join(w.dir, "link.db")
			w.requireNoError(os.Link(path, hardLink))
			aliases = append(aliases, testenv.Connect(w.T, "sqlite:"+hardLink))
		}
		for _, w.dst = range aliases {
			w.takeOver("entities: [{name: n, where: id <= 7, deletes: mirror}]").fails("the same table")
		}
		w.src.ExpectExact("n", 10)
		if _, err := w.src.Try("SELECT 1 FROM _sluice_checkpoints"); err == nil {
			w.Error("the refused run created a ledger in its source")
		}
	})
}

func TestASourceRoleWithOnlySelectHasTheSameIdentity(t *testing.T) {
	scripted(t, []pair{pgToSQLite}, func(w *world) {
		role := "reader_" + strings.ToLower(rand.Text())
		w.src.Numbers("n", 10)
		w.src.Exec("CREATE TABLE _sluice_checkpoints (); CREATE ROLE " + role + " LOGIN PASSWORD 'x'")
		w.Cleanup(func() { w.src.Exec("DROP OWNED BY " + role + "; DROP ROLE " + role) })
		schema := w.src.Query("SELECT current_schema()")
		w.src.Exec("GRANT USAGE ON SCHEMA " + schema + " TO " + role + "; GRANT SELECT ON n TO " + role)
		w.sync("").completes(10, 0).releaseLease()

		address, err := url.Parse(w.src.ConnectByAlias().URL)
		w.requireNoError(err)
		address.User = url.UserPassword(role, "x")
		w.newInstallation(testenv.Connect(w.T, address.String())).sync("").completes(10, 0)
	})
}

func TestAViewOfTheSameTableIsNotMirrored(t *testing.T) {
	scripted(t, alike, func(w *world) {
		w.src.Numbers("n", 10)
		w.src.Exec("CREATE VIEW inner_view AS SELECT * FROM n WHERE id <= 7")
		w.src.Exec("CREATE VIEW outer_view AS SELECT id FROM inner_view")
		w.dst = w.src.ConnectByAlias()
		w.sync("entities: [{name: outer_view, into: n, key: [id], deletes: mirror}]").fails("read the same table")
		w.sync("entities: [{name: n, into: inner_view, where: id <= 3, deletes: mirror}]").fails("read the same table")
		w.src.ExpectExact("n", 10)

		const intoOtherTable = "entities: [{name: outer_view, into: other, key: [id], deletes: mirror}]"
		w.sync(intoOtherTable).completes(7, 0)
		w.sync(intoOtherTable).completes(7, 0)
	})
}
