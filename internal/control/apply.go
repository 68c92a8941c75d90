package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

// Change is what applying a file did.
type Change string

// The changes.
const (
	Created   Change = "created"
	Updated   Change = "updated"
	Unchanged Change = "unchanged"
)

// Applied is a Solution after its file has been applied.
type Applied struct {
	Solution
	Change Change `json:"change"`
}

// Apply stores definitions, all or none, and brings their schedules and pools into line. A run under way keeps the one that it began with.
func (c *Control) Apply(ctx context.Context, by string, files ...*definition.File) ([]Applied, error) {
	return c.apply(ctx, by, files, func(store.Solution) error { return nil })
}

// Edit is Apply for a file that was made from a revision, or for 0 from nothing. It refuses to undo what was applied since.
func (c *Control) Edit(ctx context.Context, by string, file *definition.File, revision int64) (Applied, error) {
	applied, err := c.apply(ctx, by, []*definition.File{file}, func(now store.Solution) error {
		if now.Applied.Number == revision {
			return nil
		}
		return Refuse(WrongState, "%s is at revision %d, which this would undo: start again from that one", file.Name, now.Applied.Number)
	})
	if err != nil {
		return Applied{}, err
	}
	return applied[0], nil
}

func (c *Control) apply(ctx context.Context, by string, files []*definition.File, allow func(now store.Solution) error) ([]Applied, error) {
	paths := map[string]string{}
	for _, file := range files {
		if err := file.CheckApplicable(); err != nil {
			return nil, err
		}
		if other, twice := paths[file.Name]; twice && other != file.Path {
			return nil, file.Errorf("name", "%s defines %s too", other, file.Name)
		}
		paths[file.Name] = file.Path
	}
	applied := make([]Applied, len(files))
	err := c.Store.Atomically(ctx, definitions, func(tx *store.Store) (err error) {
		for i := 0; i < len(files) && err == nil; i++ {
			applied[i].Change, err = revise(ctx, tx, by, files[i], allow)
		}
		for i := 0; i < len(files) && err == nil; i++ {
			err = checkPools(ctx, tx, files[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(files, func(file *definition.File) bool { return file.Type == definition.TypePackage }) {
		c.awaitServices()
	}
	unsynced := c.SyncPools(ctx)
	for i := 0; i < len(files) && err == nil; i++ {
		if err = cmp.Or(unsynced, c.syncSchedule(ctx, files[i].Name, false)); err != nil {
			return nil, fmt.Errorf("the definitions are stored, and the Cloud will bring their schedules and pools into line, but: %w", err)
		}
		applied[i].Solution, err = c.Solution(ctx, files[i].Name)
	}
	return applied, err
}

// definitions names the transactions that change which are applied.
const definitions = "_definitions"

func revise(ctx context.Context, tx *store.Store, by string, file *definition.File, allow func(now store.Solution) error) (Change, error) {
	stored, err := tx.Solution(ctx, file.Name)
	if err == nil || errors.Is(err, store.ErrNotFound) {
		err = allow(stored)
	}
	if err != nil {
		return "", err
	}
	change, next := Created, store.Revision{Agent: file.AgentName(), At: time.Now(), By: by, Definition: file.Encode(), Source: file.Text}
	if stored.IsApplied() {
		current, err := tx.Revision(ctx, file.Name, stored.Applied.Number)
		if err != nil || (current.Source == next.Source && current.Definition == next.Definition) {
			return Unchanged, err
		}
		change = Updated
	}
	number, err := tx.AddRevision(ctx, file.Name, next)
	if err != nil {
		return "", err
	}
	err = tx.OutdateOtherTypes(ctx, file.Name, file.Type)
	if err != nil {
		return "", err
	}
	return change, enterPool(ctx, tx, file, number)
}

// Removed says what is left of a Solution that has been removed, besides its history and its revisions.
type Removed struct {
	Name    string `json:"name"`
	Failed  int64  `json:"recordsFailed"`
	Waiting int    `json:"recordsWaiting"`
}

// Remove takes an idle Solution and its schedule away. It deletes nothing that applying it again would need.
func (c *Control) Remove(ctx context.Context, name string) (removed Removed, err error) {
	stored, err := c.present(ctx, name)
	if err != nil {
		return removed, err
	}
	err = c.idle(ctx, name)
	if err == nil {
		err = c.Store.Atomically(ctx, name, func(tx *store.Store) error { // as a run's beginning is
			if last, _ := tx.LastRun(ctx, name); last.Result == wire.InProgress {
				return starter.ErrAlreadyRunning
			}
			return tx.Atomically(ctx, definitions, func(tx *store.Store) error {
				if err := unused(ctx, tx, name); err != nil {
					return err
				}
				return tx.RemoveSolution(ctx, name)
			})
		})
	}
	if errors.Is(err, starter.ErrAlreadyRunning) {
		return removed, Refuse(WrongState, "%s is running: stop it before you remove it", name)
	}
	if err != nil {
		return removed, err
	}
	var failed, waiting error
	removed.Name = name
	removed.Failed, failed = c.Store.CountFailed(ctx, name)
	if isPackage(stored) {
		c.awaitServices()
		removed.Waiting, waiting = c.Store.CountOpenMessages(ctx, name)
	} else {
		removed.Waiting, waiting = c.Store.CountWaiting(ctx, name)
	}
	return removed, cmp.Or(c.syncSchedule(ctx, name, false), c.SyncPools(ctx), failed, waiting)
}

// Revision is a definition as it was applied.
type Revision struct {
	Number    int64     `json:"revision"`
	AppliedAt wire.Time `json:"appliedAt"`
	AppliedBy string    `json:"appliedBy"`
	// Source is the file's text, which a list leaves out.
	Source string `json:"source,omitempty"`
}

func showRevision(r store.Revision) Revision {
	return Revision{Number: r.Number, AppliedAt: wire.Time{Time: r.At}, AppliedBy: r.By, Source: r.Source}
}

// Revisions lists a Solution's, newest first.
func (c *Control) Revisions(ctx context.Context, name string, page Page) (List[Revision], error) {
	if _, err := c.Stored(ctx, name); err != nil {
		return List[Revision]{}, err
	}
	stored, err := paged(page, func(r store.Revision) int64 { return r.Number }, func(after int64, most int) ([]store.Revision, error) {
		return c.Store.Revisions(ctx, name, cmp.Or(after, math.MaxInt64), most)
	})
	return shown(stored, showRevision), err
}

// Revision returns one of a Solution's.
func (c *Control) Revision(ctx context.Context, name string, number int64) (Revision, error) {
	if _, err := c.Stored(ctx, name); err != nil {
		return Revision{}, err
	}
	stored, err := c.Store.Revision(ctx, name, number)
	if errors.Is(err, store.ErrNotFound) {
		err = Refuse(NotFound, "%s has no revision %d", name, number)
	}
	return showRevision(stored), err
}
