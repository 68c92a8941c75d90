package daemon

import (
	"context"
	"time"
)

// watchHome has the log and the health check say so while the state folder is full or read-only.
// The process stays, since its runs go on by themselves once that has passed.
func (p *Process) watchHome() error {
	p.every(2*time.Second, "check the state folder", func(context.Context) error {
		err := p.Settings.CheckHome()
		p.homeFails.Store(err != nil)
		return err
	})
	return nil
}
