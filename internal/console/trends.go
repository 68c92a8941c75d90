package console

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/pool"
)

const (
	// SampleEvery is how often SamplePools is to be called. A Pooling tab that is open adds samples of its own.
	SampleEvery = 3 * time.Second
	trendLength = 10 * time.Minute
)

// trends remembers the pools' figures for their charts. It is each process's own, and begins when that does.
type trends struct {
	mu     sync.Mutex
	byPool map[string][]reading // guarded by mu
}

type reading struct {
	at                    time.Time
	active, idle, waiting int
}

// SamplePools adds to the pools' charts.
func (c *Console) SamplePools(ctx context.Context) error {
	pools, err := c.Control.PoolsNow(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	for _, p := range pools {
		c.trends.note(p.Name, now, p.Figures)
	}
	c.trends.mu.Lock()
	defer c.trends.mu.Unlock()
	maps.DeleteFunc(c.trends.byPool, func(_ string, readings []reading) bool { return now.Sub(readings[len(readings)-1].at) > trendLength })
	return nil
}

// note keeps at most one reading a second, however many people are looking.
func (t *trends) note(name string, now time.Time, f pool.Figures) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byPool == nil {
		t.byPool = map[string][]reading{}
	}
	readings := slices.DeleteFunc(t.byPool[name], func(r reading) bool { return now.Sub(r.at) > trendLength || r.at.Unix() >= now.Unix() })
	t.byPool[name] = append(readings, reading{now, f.Active, f.Idle, f.Waiting})
}

func (t *trends) chart(name string, now time.Time) *chart {
	t.mu.Lock()
	defer t.mu.Unlock()
	from, curves := now.Add(-time.Minute), []curve{{name: "Waiting"}, {name: "Idle"}, {name: "Active"}}
	for _, r := range t.byPool[name] {
		if r.at.Before(from) {
			from = r.at
		}
		for i, value := range []int{r.waiting, r.idle, r.active} {
			curves[i].points = append(curves[i].points, point{r.at, float64(value)})
		}
	}
	c := newChart(from, now, 2, curves...)
	c.Summary = "Active and idle requestors, and callers who wait"
	return c
}
