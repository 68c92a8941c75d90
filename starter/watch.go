package starter

import (
	"context"
	"iter"
	"reflect"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

const watchInterval = 500 * time.Millisecond

// Watch yields a run whenever it has changed, and last as Wait returns it. Only that last may have an error.
func (c *Client) Watch(ctx context.Context, solution, id string) iter.Seq2[wire.Run, error] {
	return func(yield func(wire.Run, error) bool) {
		going, cancel := context.WithCancel(ctx)
		defer cancel()
		var (
			final, last wire.Run
			cause       error
		)
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			defer cancel()
			final, cause = c.Wait(going, solution, id)
		}()
		for {
			if run, err := c.Status(going, solution); err == nil && run.ID == id && run.Result == wire.InProgress && !reflect.DeepEqual(run, last) {
				if last = run; !yield(run, nil) {
					return
				}
			}
			select {
			case <-ended:
				yield(final, cause)
				return
			case <-time.After(watchInterval):
			}
		}
	}
}
