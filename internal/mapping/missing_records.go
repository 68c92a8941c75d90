package mapping

import (
	"context"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// skipsProcessed reports whether the Map's query leaves out the records that earlier runs have processed.
func (r *runner) skipsProcessed() bool { return r.Query.NetChange != "" }

// reportMissingRecords commits one failed record for the records that an unfinished run left in another store.
// That run may never have reported them, and net change does not read them again.
func (r *runner) reportMissingRecords(ctx context.Context) error {
	missing := r.journal.Missing
	message := missing.Describe()
	if message == "" || missing.Done || !r.skipsProcessed() {
		return nil
	}
	err := r.commit(ctx, func(next *checkpoint) error {
		kept := step.Kept{
			Key: "run " + missing.Run, Columns: []string{"run"},
			Values: record.Encode(nil, record.NewText(missing.Run)),
		}
		fail(next, step.Failure{Block: queryLabel, Reason: message, Kept: kept})
		return nil
	})
	if err == nil {
		r.journal.Missing = step.MissingRecords{}
	}
	return err
}
