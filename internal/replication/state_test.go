package replication

import (
	"encoding/json"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// Checkpoints outlive the Sluice that wrote them: a change here needs a new version of their format.
func TestTheStoredStateNeverChanges(t *testing.T) {
	key := record.NewBatch(2, []record.Value{record.NewInt(7), record.NewText("a")})
	stored, _ := json.Marshal(state{
		Shape: "s", Method: merge, Sweeps: true, Walks: true, Gone: 1, Guards: true, Lists: true, Ended: true, Read: 2,
		Ranges: []keyRange{{After: connector.Position{1}, Until: connector.Position{2}}}, Position: connector.Position{3},
		Pace: step.Pace{Rows: 4}, Retry: []uint64{hashKey(key, 0, []int{0}), hashKey(key, 0, []int{0, 1})},
	})
	const want = `{"shape":"s","method":"merge","sweeps":true,"walks":true,"gone":1,"guards":true,"lists":true,` +
		`"ranges":[{"after":"AQ==","until":"Ag=="}],"position":"Aw==","ended":true,"read":2,"pace":{"rows":4,"fastest":0},"retry":[7,7280357818105741964]}`
	if string(stored) != want {
		t.Errorf("got  %s\nwant %s", stored, want)
	}
}
