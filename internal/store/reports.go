package store

import "context"

// ReportAll is Report for the steps of one activity, in one transaction.
func (s *Store) ReportAll(ctx context.Context, run string, reports []Report) error {
	if len(reports) == 0 {
		return nil
	}
	return s.transact(ctx, func(tx *Store) (err error) {
		for i := 0; i < len(reports) && err == nil; i++ {
			err = tx.Report(ctx, run, reports[i])
		}
		return err
	})
}
