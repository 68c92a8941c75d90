// Package conformance is the connector contract as tests. Each connector runs it against the real system,
// and what a connector wrote is read back through that system's own client library.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

// System is what the suite must be told about a kind of database.
type System struct {
	// New makes an empty database.
	New func(testing.TB) *testenv.DB
	// Trigger gives the table t a trigger.
	Trigger string
	// Serial declares a primary key that the database numbers.
	Serial string
	// Caseless is a type of text that ignores case, after the statements in Prelude.
	Prelude, Caseless string
	// Binary is the name of a collation that tells all texts apart.
	Binary string
	// Endless is a query with a column id, which runs for minutes before its first row.
	Endless string
	// Running counts the statements on the server that read the view endless. It is empty if there is no server.
	Running string
	// Lacks is what the system does not have. The suite leaves out only the lines that need it.
	Lacks []Feature
}

// Feature is something that most databases have.
type Feature int

// The features.
const (
	// OddIndexes are those with a condition, an expression or a collation of their own.
	OddIndexes Feature = iota
	// UpdateReturning is RETURNING after an UPDATE.
	UpdateReturning
	// TransactionalDDL is DDL that commits with its transaction.
	TransactionalDDL
	// Infinity is a time later than every other.
	Infinity
	// Walls keep a view in one database from reading another on its server.
	Walls
	// AnyScale is a decimal column that keeps each value's own scale.
	AnyScale
	// SpareNumbers is the means to number a row without using the number up, and to leave no gap after several.
	SpareNumbers
)

func (s System) has(f Feature) bool { return !slices.Contains(s.Lacks, f) }

// either returns the first text if the system has the feature, and else the second.
func (s System) either(f Feature, with, without string) string {
	if s.has(f) {
		return with
	}
	return without
}

// promises holds tests by what they promise.
type promises map[string]func(c *check)

// Database runs the whole suite.
func Database(t *testing.T, system System) {
	for _, topic := range []promises{
		describing, scanning, bounding, reading, finding, executing, writing, creating, salvaging, transacting, defining, ledger, scratch, warmth,
		identifying,
	} {
		for _, name := range slices.Sorted(maps.Keys(topic)) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				c := &check{T: t, System: system, ctx: t.Context(), db: system.New(t)}
				c.session = c.open(connector.ReadWrite, connector.Tag{})
				topic[name](c)
			})
		}
	}
}

// session is all that a database's connector offers.
type session interface {
	connector.Target
	connector.Scanner
	connector.Finder
	connector.Executor
}

// check is one test, with its database and a session on it.
type check struct {
	*testing.T
	System
	ctx     context.Context
	db      *testenv.DB
	session session
}

func (c *check) open(access connector.Access, tag connector.Tag) session {
	c.Helper()
	target, err := systems.OpenTarget(c.ctx, connector.Config{URL: c.db.URL, Access: access, Tag: tag})
	c.must(err)
	c.Cleanup(func() { _ = target.Close() })
	return target.(session)
}

func (c *check) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// table runs statements, and describes the table t that they make.
func (c *check) table(statements string) *connector.Entity {
	c.Helper()
	c.db.Exec(statements)
	return c.describe("t")
}

func (c *check) describe(name string) *connector.Entity {
	c.Helper()
	e, err := c.session.Describe(c.ctx, name)
	c.must(err)
	return e
}

func (c *check) transact(do func() error) {
	c.Helper()
	c.must(c.session.Transact(c.ctx, do))
}

// equal compares a value as it prints.
func equal(t testing.TB, what string, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s: got %.2000s, want %.2000s", what, text, want)
	}
}

func (c *check) is(err, want error) {
	c.Helper()
	if !errors.Is(err, want) {
		c.Errorf("got the error %v, want %v", err, want)
	}
}

// kind names an error's kind.
func kind(err error) string {
	switch {
	case err == nil:
		return "none"
	case connector.IsPassing(err):
		return "passing"
	case connector.IsRejected(err):
		return "rejected"
	default:
		return "final"
	}
}

// batch reads rows, spelt as testenv spells them, into the columns' types.
func (c *check) batch(columns []connector.Column, rows ...string) record.Batch {
	c.Helper()
	var cells []record.Value
	for _, row := range rows {
		for i, text := range strings.Split(row, "|") {
			var v record.Value
			if text != testenv.Null {
				var err error
				v, err = record.Convert(record.NewText(text), &columns[i].Type, record.Notation{})
				c.must(err)
			}
			cells = append(cells, v)
		}
	}
	return record.NewBatch(len(columns), cells)
}

// spell is the reverse of batch.
func spell(rows record.Batch) []string {
	lines := make([]string, rows.Len())
	for i := range lines {
		var texts []string
		for _, v := range rows.Row(i) {
			if texts = append(texts, v.String()); v.IsNull() {
				texts[len(texts)-1] = testenv.Null
			}
		}
		lines[i] = strings.Join(texts, "|")
	}
	return lines
}
