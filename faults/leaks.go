package main

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/testenv/cluster"
)

// checkLeaks gives idle requestors and the leases of dead processes their time to run out.
func (r *round) checkLeaks() {
	r.eventually(noLeak, "the pool", func() error {
		p, _ := get[control.Pool](r, "/pools/"+packageName)
		if p.Leased+p.Active+p.Waiting+p.Idle+len(p.Running)+len(p.Queued) > 0 || p.Details != "" {
			return fmt.Errorf("%+v", p)
		}
		return nil
	})
	const scratch = `SELECT table_name FROM information_schema.tables WHERE table_name LIKE '%sluice%'
		AND table_name NOT IN ('_sluice_checkpoints', '_sluice_tables') AND table_name NOT LIKE '_sluice_versions%'`
	d := r.databases
	for _, leak := range []struct{ what, address, query string }{
		{"sessions in PostgreSQL", d.inPostgres("postgres", "postgres"), `SELECT datname, application_name, state, query FROM pg_stat_activity
			WHERE usename = 'agent' OR (usename = 'cloud' AND xact_start < now() - interval '5s')`},
		{"sessions in MariaDB", d.inMariaDB("mysql"), "SELECT db, command, info FROM information_schema.processlist WHERE user = 'agent'"},
		{"scratch tables in PostgreSQL", d.inPostgres("postgres", "target"), scratch},
		{"scratch tables in MariaDB", d.inMariaDB("target"), scratch},
		{"checkpoints of messages", d.inPostgres("postgres", "target"), "SELECT step, state FROM _sluice_checkpoints WHERE solution = '" + packageName + "'"},
	} {
		r.eventually(noLeak, leak.what, func() error {
			rows, err := query(leak.address, leak.query)
			if len(rows) > 0 {
				return fmt.Errorf("%.1000s", fmt.Sprint(rows))
			}
			return err
		})
	}
	if drafts := r.drafts(); drafts != nil && !r.broken() {
		r.violate(noLeak, "drafts of files: %v", drafts)
	}
	r.eventually(nothingStuck, "workflows", func() error {
		c, err := cluster.Dial(r.settled, r.stock.Address())
		if err != nil {
			return err
		}
		defer c.Close()
		open, err := cluster.Running(r.settled, c)
		if open = slices.DeleteFunc(open, func(id string) bool { return id == "pool-"+packageName }); len(open) > 0 {
			return fmt.Errorf("%v are still open", open)
		}
		return err
	})
}
