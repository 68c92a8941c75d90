package e2e

import (
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

// newInstallation returns a user with the same working directory and an empty state directory.
func (u *user) newInstallation() *user {
	other := newUser(u.t)
	other.dir = u.dir
	return other
}

// defineNetChangeMap writes shop.yaml, which creates a row of target for each new row of source, and then runs blocks.
func (u *user) defineNetChangeMap(source, target *testenv.DB, blocks string) {
	source.Numbers("n", 3)
	target.Exec("CREATE TABLE copied (id INTEGER)")
	u.write("shop.yaml", `name: shop
type: integration
connections: {from: {url: "`+source.URL+`"}, to: {url: "`+target.URL+`"}}
maps:
  - name: first
    query: {from: from.n, as: r, net_change: id, lookback: 0s}
    blocks: [{create: {into: to.copied, set: {id: r.id}}}, `+blocks+`]
`)
}

func TestAMapWithNetChangeWritesEachRecordOnceFromTwoNewStateDirectories(t *testing.T) {
	t.Parallel()
	first, source, target := newUser(t), testenv.Postgres(t), testenv.Postgres(t)
	first.defineNetChangeMap(source, target, "")
	equal(t, "the first run's records", first.sluice(exitCompleted, "run", "shop.yaml", "--json").run().Processed, 3)
	target.Expect("SELECT count(*) FROM _sluice_checkpoints WHERE state LIKE '%expiresAt%'", "0")

	source.Exec("INSERT INTO n VALUES (4, 'new')")
	second := first.newInstallation().sluice(exitCompleted, "run", "shop.yaml", "--json")
	equal(t, "the second run's records", second.run().Processed, 1)
	target.ExpectExact("copied", 4)
}

func TestASecondStateDirectoryIsRefusedDuringAWaitAndContinuesAfterAKill(t *testing.T) {
	t.Parallel()
	first, source, target := newUser(t), testenv.SQLite(t), testenv.SQLite(t)
	first.defineNetChangeMap(source, target, "{if: r.id == 1, then: [{wait: 1h}]}")
	waiting := first.start("run", "shop.yaml")
	target.Await("SELECT count(*) FROM copied", "1")
	second := first.newInstallation()
	contains(t, second.sluice(exitFailed, "run", "shop.yaml", "--json").run().Details, "already running shop")
	target.ExpectExact("copied", 1)

	waiting.kill()
	source.Exec("DELETE FROM n WHERE id = 1") // so that the second run reports the record, and does not wait for it
	second.sluice(exitFailedRecords, "run", "shop.yaml")
	contains(t, second.sluice(exitCompleted, "failed", "shop").stdout.String(), "changed or deleted")
	target.ExpectExact("copied", 3)
}

func TestTakeOverIsAcceptedByCopyRunStartAndTheAPI(t *testing.T) {
	t.Parallel()
	production, target := newUser(t), testenv.Postgres(t)
	productionSource, stagingSource := testenv.Postgres(t), testenv.Postgres(t)
	productionSource.Numbers("n", 10)
	stagingSource.Numbers("n", 6)
	production.define("shop", productionSource.URL, target.URL, "")
	production.sluice(exitCompleted, "run", "shop.yaml")

	staging := newUser(t)
	cloud := staging.serve()
	staging.define("shop", stagingSource.URL, target.URL, "")
	staging.sluice(exitCompleted, "apply", "shop.yaml")
	refused := staging.sluice(exitFailed, "start", "shop", "--wait", "--json")
	contains(t, refused.run().Details, "from another source", "--take-over")
	target.ExpectExact("n", 10)
	staging.sluice(exitCompleted, "start", "shop", "--wait", "--take-over")
	target.ExpectExact("n", 6)

	production.sluice(exitCompleted, "run", "shop.yaml", "--take-over")
	target.ExpectExact("n", 10)
	started := cloud.expect(http.StatusAccepted, "POST /solutions/shop/start", `{"takeOver":true}`)
	cloud.ends(parse[wire.Run](t, started.body).ID, wire.CompletedSuccessfully)
	target.ExpectExact("n", 6)

	production.sluice(exitFailed, "copy", productionSource.URL, target.URL)
	production.sluice(exitCompleted, "copy", productionSource.URL, target.URL, "--take-over")
	target.ExpectExact("n", 10)
}

func TestACopyUnderOtherURLsContinuesTheEarlierCopy(t *testing.T) {
	t.Parallel()
	u, source, target := newUser(t), testenv.Postgres(t), testenv.Postgres(t)
	source.Exec("CREATE TABLE keyless (amount INTEGER); INSERT INTO keyless VALUES (1), (2)")
	first := u.sluice(exitCompleted, "copy", source.URL, target.URL, "--json").run()
	source.Exec("UPDATE keyless SET amount = 3 WHERE amount = 2")
	second := u.sluice(exitCompleted, "copy", source.ConnectByAlias().URL, target.ConnectByAlias().URL, "--json").run()
	equal(t, "the second copy's name", second.Solution, first.Solution)
	target.Expect("SELECT amount FROM keyless ORDER BY amount", "1", "3")
}
