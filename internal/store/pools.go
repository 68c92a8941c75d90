package store

import (
	"context"

	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// Pool is what has been asked of a package's pool.
type Pool struct {
	Name string
	// Revision is the applied one of that name, which may no longer be a package, or 0.
	Revision int64
	// Told is the revision whose limits its semaphore has been given, or 0 if it is to have no semaphore.
	Told int64
	// Clears counts the requests to discard its requestors.
	Clears int64
}

// AddPool enters a package's pool, unless it is there.
func (s *Store) AddPool(ctx context.Context, name string) error {
	_, err := s.db.exec(ctx, "INSERT INTO pools (name) VALUES ($1) ON CONFLICT (name) DO NOTHING", name)
	return err
}

// Pools returns all that have been entered, by name.
func (s *Store) Pools(ctx context.Context) ([]Pool, error) {
	return collect(ctx, s.reads, func(p *Pool) []any { return []any{&p.Name, &p.Revision, &p.Told, &p.Clears} },
		"SELECT name, revision, told, clears FROM pools JOIN solutions USING (name) ORDER BY name")
}

// SetPoolTold records which revision a pool's semaphore has been given.
func (s *Store) SetPoolTold(ctx context.Context, name string, revision int64) error {
	return s.db.change(ctx, "UPDATE pools SET told = $2 WHERE name = $1", name, revision)
}

// ClearPool asks every process to discard a pool's requestors.
func (s *Store) ClearPool(ctx context.Context, name string) error {
	return s.db.change(ctx, "UPDATE pools SET clears = clears + 1 WHERE name = $1", name)
}

// PoolUse is a Solution whose runs take a place in a pool.
type PoolUse struct{ Solution, Agent, Pool string }

// AddPoolUse enters it for a revision of the Solution.
func (s *Store) AddPoolUse(ctx context.Context, use PoolUse, revision int64) error {
	_, err := s.db.exec(ctx, "INSERT INTO pool_uses (solution, revision, agent, pool) VALUES ($1, $2, $3, $4)", use.Solution, revision, use.Agent, use.Pool)
	return err
}

// PoolUses returns those of the applied revisions, and of earlier ones that still have a run in progress, by Solution.
func (s *Store) PoolUses(ctx context.Context) ([]PoolUse, error) {
	return collect(ctx, s.reads, func(u *PoolUse) []any { return []any{&u.Solution, &u.Agent, &u.Pool} }, `
		SELECT u.solution, u.agent, pool FROM pool_uses u JOIN solutions s ON name = u.solution AND s.revision = u.revision UNION
		SELECT u.solution, u.agent, pool FROM runs r JOIN pool_uses u ON u.solution = r.solution AND u.revision = r.revision WHERE result = $1
		ORDER BY 1`, wire.InProgress)
}

// PoolFigures are one process's, of one pool.
type PoolFigures struct {
	Pool, Process string
	pool.Figures
}

// SavePoolFigures replaces a process's figures of a pool.
func (s *Store) SavePoolFigures(ctx context.Context, f PoolFigures) error {
	_, err := s.db.exec(ctx, `INSERT INTO pool_figures (pool, process, figures, borrowed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (pool, process) DO UPDATE SET figures = $3, borrowed = $4`, f.Pool, f.Process, toJSON(f.Figures), f.Borrowed)
	return err
}

// DropPoolFigures forgets a process's figures of a pool that it no longer has.
func (s *Store) DropPoolFigures(ctx context.Context, name, process string) error {
	_, err := s.db.exec(ctx, "DELETE FROM pool_figures WHERE pool = $1 AND process = $2", name, process)
	return err
}

// PoolFigures returns what each process last saved, whether or not it is still up.
func (s *Store) PoolFigures(ctx context.Context) ([]PoolFigures, error) {
	return collect(ctx, s.reads, func(f *PoolFigures) []any {
		return []any{&f.Pool, &f.Process, asJSON[pool.Figures]{&f.Figures}, &f.Borrowed}
	},
		"SELECT pool, process, figures, borrowed FROM pool_figures")
}
