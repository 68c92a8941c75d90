package step

import (
	"testing"
	"time"
)

func TestOperationsSettleNearTheirBudget(t *testing.T) {
	for name, c := range map[string]struct {
		overhead, perRow time.Duration
		fewest, most     int
	}{
		"a quick target":  {time.Millisecond, 10 * time.Microsecond, 9000, 10000},
		"a slow link":     {300 * time.Millisecond, 100 * time.Microsecond, 2500, 3100},
		"a slow trigger":  {0, time.Second, 1, 2},
		"no cost to show": {0, 0, MostRows, MostRows},
	} {
		var p Pace
		for range 40 {
			rows := p.Size()
			if p.Observe(rows, c.overhead+time.Duration(rows)*c.perRow); p.Size() > rows*Growth {
				t.Errorf("%s: %d rows grew to %d", name, rows, p.Size())
			}
		}
		if p.Size() < c.fewest || p.Size() > c.most {
			t.Errorf("%s: settled at %d rows, want %d to %d", name, p.Size(), c.fewest, c.most)
		}
	}
}

func TestOnlyASlowOperationShrinksTheNext(t *testing.T) {
	for _, c := range []struct {
		rows int
		took time.Duration
		want int
	}{{0, time.Hour, 1000}, {3, time.Millisecond, 1000}, {500, time.Second, 50}, {1000, time.Hour, 1}} {
		p := Pace{Rows: 1000, Fastest: time.Millisecond}
		if p.Observe(c.rows, c.took); p.Size() != c.want {
			t.Errorf("after %d rows in %s come %d, want %d", c.rows, c.took, p.Size(), c.want)
		}
	}
}
