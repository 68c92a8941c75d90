package replication

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// The columns of audit_columns: scribe.
const (
	createdOn  = "SCRIBE_CREATEDON"
	modifiedOn = "SCRIBE_MODIFIEDON"
	deletedOn  = "SCRIBE_DELETEDON"
)

func (p *plan) audits() bool { return p.spec.AuditColumns == definition.Scribe }

// ownColumns names the columns that Sluice must fill by itself.
func (p *plan) ownColumns() []string {
	switch {
	case p.audits():
		return []string{createdOn, modifiedOn, deletedOn}
	case p.deletes == definition.Soft:
		return []string{connector.DeletedAt}
	default:
		return nil
	}
}

// keeps reports whether a column of the target is Sluice's to fill.
func (p *plan) keeps(name string) bool {
	return name == connector.DeletedAt || (p.audits() && spelling.Locate(p.ownColumns(), name) >= 0)
}

// lacking returns those of ownColumns that a table does not have.
func (p *plan) lacking(table *connector.Entity) []string {
	return slices.DeleteFunc(p.ownColumns(), func(name string) bool { return spelling.Locate(connector.Names(table.Columns), name) >= 0 })
}

func (p *plan) checkOwnColumns() error {
	setting := "deletes: soft"
	if p.audits() {
		setting = "audit_columns"
	}
	if p.audits() && len(p.key) == 0 {
		return errors.New("audit_columns needs a key: set key")
	}
	for _, name := range p.ownColumns() {
		if spelling.Locate(connector.Names(p.targetColumns()), name) >= 0 {
			return fmt.Errorf("%s sets %s, which the source has too: list it in exclude_columns", setting, name)
		}
		if column, ok := p.own(name); !p.owned && (!ok || (column.Type.Kind != record.Instant && column.Type.Kind != record.Timestamp)) {
			return fmt.Errorf("%s needs a timestamptz or timestamp column %s in %s, and Sluice alters only tables that it created", setting, name, p.spec.Into)
		}
	}
	return nil
}

// own returns one of Sluice's columns as the target has it. One that the source fills is not Sluice's.
func (p *plan) own(name string) (connector.Column, bool) {
	if p.target == nil {
		return connector.Column{}, false
	}
	at := spelling.Locate(connector.Names(p.target.Columns), name)
	if at < 0 || !p.keeps(p.target.Columns[at].Name) || connector.Index(p.targetColumns(), p.target.Columns[at].Name) >= 0 {
		return connector.Column{}, false
	}
	return p.target.Columns[at], true
}

// mark returns the column of soft deletes, if the table has one. A row that is back loses its mark whatever deletes says.
func (p *plan) mark() (connector.Column, bool) {
	if p.audits() {
		return p.own(deletedOn)
	}
	return p.own(connector.DeletedAt)
}

// moment returns a time as a column holds it. One with no zone gets UTC.
func moment(now time.Time, column connector.Column) record.Value {
	unit, kind := time.Second, record.Instant
	for range min(column.Type.Scale, record.Microseconds) {
		unit /= 10
	}
	if column.Type.Kind == record.Timestamp {
		kind = record.Timestamp
	}
	return record.NewClock(kind, now.Unix(), int32(now.Truncate(unit).Nanosecond()))
}

func (p *plan) marking() connector.Marking {
	now := time.Now()
	mark, _ := p.mark()
	touch, _ := p.own(modifiedOn)
	return connector.Marking{Column: mark.Name, At: moment(now, mark), Touch: touch.Name, TouchAt: moment(now, touch)}
}

// stamp adds Sluice's own columns to a write of the plan's fields. With unmark, a row loses the mark of a soft delete.
func (p *plan) stamp(w connector.Write, unmark bool) connector.Write {
	var columns []connector.Column
	var values []record.Value
	if now := time.Now(); p.audits() {
		created, _ := p.own(createdOn)
		modified, _ := p.own(modifiedOn)
		columns, values = append(columns, created, modified), append(values, moment(now, created), moment(now, modified))
		w.CreateOnly, w.Touched = []string{created.Name}, []string{modified.Name}
	}
	if mark, ok := p.mark(); ok && unmark {
		columns, values = append(columns, mark), append(values, record.Value{})
	}
	if columns == nil {
		return w
	}
	w.Columns = slices.Concat(w.Columns, columns)
	cells := make([]record.Value, 0, len(w.Columns)*w.Rows.Len())
	for i := range w.Rows.Len() {
		cells = append(append(cells, w.Rows.Row(i)...), values...)
	}
	w.Rows = record.NewBatch(len(w.Columns), cells)
	return w
}
