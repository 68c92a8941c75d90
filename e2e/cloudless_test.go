package e2e

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestApplyAndWorkerWarnUntilCloudHasServedStore(t *testing.T) {
	t.Parallel()
	const warning = "no Cloud has served this store"
	u := newUser(t)
	u.define("shop", "file:in", "sqlite:out.db", "")
	contains(t, u.sluice(exitCompleted, "apply", "shop.yaml").stderr.String(), warning)
	worker := u.worker()
	testenv.Await(t, "the worker's warning", func() bool { return strings.Contains(worker.stderr.String(), warning) })

	u.serve().terminate()
	if output := u.sluice(exitCompleted, "apply", "shop.yaml").stderr.String(); strings.Contains(output, warning) {
		t.Errorf("apply still warns after sluice serve has run: %s", output)
	}
}
