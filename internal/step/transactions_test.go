package step_test

import (
	"context"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// listingSource is a source whose open transactions are given.
type listingSource struct {
	stamps
	open connector.OpenTransactions
}

func (s listingSource) ListOpenTransactions(context.Context) (connector.OpenTransactions, error) {
	return s.open, nil
}

func TestAReplicasWatermarkWaitsForEveryTransactionNumberOfAnEarlierPass(t *testing.T) {
	n := netChange(record.Int, "")
	n.Lookback = 0
	var last *step.Mark
	for i, pass := range []struct {
		open     connector.OpenTransactions
		expected step.Stamp
	}{
		{connector.OpenTransactions{Server: "a", From: 100, To: 105}, step.Beginning},
		{connector.OpenTransactions{Server: "a", From: 104, To: 110}, step.Beginning},
		{connector.OpenTransactions{Server: "a", From: 105, To: 120}, 0},
		{connector.OpenTransactions{Server: "restarted", From: 130, To: 131}, 0},
		{connector.OpenTransactions{Server: "restarted", From: 140, To: 141}, 3},
		{connector.OpenTransactions{Server: "restarted", From: 150, To: 150}, 5},
	} {
		source := listingSource{stamps{now: midsummer, values: []record.Value{record.NewInt(int64(i))}}, pass.open}
		mark, _, err := n.Begin(t.Context(), source, connector.Query{}, last, nil)
		if err != nil || mark.Next != pass.expected {
			t.Fatalf("pass %d has the watermark %d, %v, expected %d", i, mark.Next, err, pass.expected)
		}
		mark.Floor, last = mark.Next, &mark
	}
}
