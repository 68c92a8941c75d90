package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

// becomeAgent takes the lock that marks a Solution's foreground process. It is freed if that process dies, which is
// what tells a live run from one that is there to be picked up. It waits out a process whose run has just ended.
func (s *session) becomeAgent(ctx context.Context, solution string) (unlock func(), err error) {
	const patience, glance = 5 * time.Second, 100 * time.Millisecond
	for began := time.Now(); time.Since(began) < patience; {
		for tried := time.Now(); time.Since(tried) < glance; time.Sleep(glance / 10) { // another may only be looking at it
			if unlock, err = s.store.TryLock(ctx, solution); !errors.Is(err, store.ErrLocked) {
				return unlock, err
			}
		}
		if last, err := s.store.LastRun(ctx, solution); err == nil && last.Result == wire.InProgress {
			break
		}
	}
	return nil, alreadyRunning(solution)
}

func alreadyRunning(solution string) error {
	return fmt.Errorf("%s: %w; to stop it: sluice stop %[1]s", solution, starter.ErrAlreadyRunning)
}
