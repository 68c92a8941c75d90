package sqldb

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/internal/connector"
)

// lookupPageLimit is the size of the pages that connector.Lookup.Visit gets.
var lookupPageLimit = connector.Limit{Rows: 8192, Bytes: 1 << 20}

// visitPages runs the statement of a Lookup with one row of Values, and gives its rows to l.Visit as they arrive.
// After an error from l.Visit the rest is read and dropped, since cancelling the query would end the transaction.
func (db *DB) visitPages(ctx context.Context, request Request, l connector.Lookup) error {
	stream, err := db.driver.Query(ctx, request)
	if err != nil {
		return err
	}
	var visitErr error
	for {
		page, isLast, err := stream.Next(ctx, lookupPageLimit)
		page = page.Unpacked()
		for i := 0; i < page.Len() && visitErr == nil; i++ {
			visitErr = l.Visit(page.Row(i)[1:])
		}
		if isLast || err != nil {
			return cmp.Or(err, visitErr, stream.Close())
		}
	}
}
