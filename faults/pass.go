package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

// pass is one Solution's way through its records, over as many runs as that takes.
type pass struct {
	*round
	name string
	// body is its definition, but for the name, the Agent and any Maps, which are in maps.
	body, maps string
	steps      []step
	// preparations make its targets. Each may be repeated from the first.
	preparations []func() error

	// runs are those that have ended, as they first read. last is what the targets held after the latest.
	runs []wire.Run
	last view
}

// step is an entity or a Map, which takes the records 1 to records.
type step struct {
	name    string
	records int
	// fails says that every so many are made to fail, and hasStray that the first part begins with a row to delete.
	fails, hasStray bool
	// gated says that the first part's writes tell the operations apart: by their transactions, or else as one record each.
	gated bool
	// parts are what each record leaves in the first SQL target, in order. A crash may repeat a record in those beyond it. files are published whole.
	parts, beyond, files []part
	// inDoubtIDs are the records that failed because a write to an at-most-once part may have arrived.
	inDoubtIDs []int
}

func (s step) all() []part { return slices.Concat(s.parts, s.beyond, s.files) }

// in returns what a run says of the step, which is nothing if it did not get there.
func (s step) in(run wire.Run) wire.Step {
	for _, reported := range run.Steps {
		if reported.Name == s.name {
			return reported
		}
	}
	return wire.Step{}
}

const strayID = -1

func (s step) shouldFail(id int) bool { return s.fails && id%failsEvery == 0 }

// part is a place where each record leaves one write.
type part struct {
	name string
	read func() ([]write, error)
	// unfenced says that nothing can turn away a write that was in flight when its attempt was given up.
	unfenced bool
	// isAtMostOnce marks an API that is not idempotent, which must never get a record twice.
	isAtMostOnce bool
}

// mostLate is how many records may arrive after the end: one that the network has held back, and one of a process that was frozen.
func (p part) mostLate() int {
	if p.unfenced {
		return 2
	}
	return 0
}

// write is a record's trace in a part. at, operation and key are zero where the target does not tell.
type write struct {
	id             int
	note           string
	at             time.Time
	operation, key string
}

func newWrite(id, note string) write {
	number, _ := strconv.Atoi(id) // 0 is no record's, and is reported as such
	return write{id: number, note: note}
}

// table is a part in a database.
type table struct {
	system        system
	address, name string
	// columns are selected after the record's own.
	columns string
}

// url is how Sluice reaches a target, and address how the harness does.
func (p *pass) url(to system) string {
	if to == sqlite {
		return "sqlite:" + p.name + ".db"
	}
	return "${TO_" + string(to) + "}"
}

func (p *pass) address(to system) string {
	return map[system]string{
		postgres: p.databases.inPostgres("agent", "target"), mariadb: p.databases.inMariaDB("target"), sqlite: "sqlite:" + p.path("files", p.name+".db"),
	}[to]
}

func (p *pass) prepare(to system, statements string) {
	p.preparations = append(p.preparations, func() error {
		_, err := query(p.address(to), statements)
		return err
	})
}

// plain is a table for Sluice to create.
func (p *pass) plain(to system, name string) table {
	return table{system: to, address: p.address(to), name: strings.ReplaceAll(p.name, "-", "_") + "_" + name, columns: "0, 0"}
}

// stamped is a table that notes the time of each write, and has no key that would hide a repeat.
func (p *pass) stamped(to system, name, constraints string) table {
	t := p.plain(to, name)
	if t.columns = "stamp, tx"; to == sqlite {
		p.prepare(to, "PRAGMA journal_mode = wal")
	}
	p.prepare(to, fmt.Sprintf("DROP TABLE IF EXISTS %[1]s; CREATE TABLE %[1]s (id bigint NOT NULL, note TEXT, %s%s)", t.name, stamps[to], constraints))
	return t
}

func (t table) part() part { return part{name: t.name, read: t.read} }

func (t table) read() (writes []write, err error) {
	rows, err := query(t.address, "SELECT id, note, "+t.columns+" FROM "+t.name)
	if err != nil && noTable.MatchString(err.Error()) {
		return nil, nil
	}
	for _, row := range rows {
		w := newWrite(row[0], row[1])
		w.at, w.operation = instant(row[2]), strings.TrimPrefix(row[3], "0")
		writes = append(writes, w)
	}
	return writes, err
}

// instant reads seconds since 1970, in which 0 is none.
func instant(text string) time.Time {
	if seconds, _ := strconv.ParseFloat(text, 64); seconds > 0 {
		return time.UnixMicro(int64(seconds * 1e6))
	}
	return time.Time{}
}

func (p *pass) parts() (all []part) {
	for _, s := range p.steps {
		all = append(all, s.all()...)
	}
	return all
}

// view is what the targets hold, by part and by record.
type view map[string]map[int][]write

func (p *pass) look() (v view, ok bool) {
	ok = p.eventually(nothingStuck, "read the targets of "+p.name, func() error {
		v = view{}
		for _, part := range p.parts() {
			writes, err := part.read()
			if err != nil {
				return err
			}
			v[part.name] = byRecord(writes)
		}
		return nil
	})
	return v, ok
}

func byRecord(writes []write) map[int][]write {
	records := map[int][]write{}
	for _, w := range writes {
		records[w.id] = append(records[w.id], w)
	}
	return records
}
