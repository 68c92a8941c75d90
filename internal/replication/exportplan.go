package replication

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

// export is what a plan has in place of a table where the target is files.
type export struct {
	outlet connector.Outlet
	// width counts the fields that are written. Any after them are read only as part of the key.
	width int
}

func (f *files) outlet(solution definition.Solution, name string) (connector.Outlet, error) {
	spec, _ := solution.Entity(name)
	return systems.OpenOutlet(f.target, spec.Into)
}

// checkOutlets refuses entities that would share a file. One whose own name is unfit will fail by itself, and say why.
func (l *link) checkOutlets(names []string) ([]string, error) {
	writers := map[string]string{}
	for _, name := range names {
		outlet, err := l.files.outlet(l.solution, name)
		if err != nil {
			continue
		}
		place := connector.FoldPath(outlet.Path())
		if other, ok := writers[place]; ok {
			return nil, fmt.Errorf("both %s and %s would be written to %s: choose one entity, give a folder as the target (end it with /), or name another file with into", other, name, outlet.Path())
		}
		writers[place] = name
	}
	return names, nil
}

func (l *link) draftExport(ctx context.Context, p *plan) (err error) {
	if err := refuseForFile(p.spec); err != nil {
		return err
	}
	if p.outlet, err = l.files.outlet(l.solution, p.spec.Name); err != nil {
		return err
	}
	if len(p.outlet.ReadAs(l.files.source)) > 0 {
		return fmt.Errorf("%s is the source, or lies in its folder: write it somewhere else", p.outlet.Path())
	}
	if err := l.describeSource(ctx, p); err != nil {
		return err
	}
	if err := p.selectColumns(); err != nil {
		return err
	}
	names := connector.Names(p.targetColumns())
	for i, name := range names {
		if first := slices.Index(names, name); first < i {
			return fmt.Errorf("the columns %q and %q would both be %q: rename one under columns", p.fields[first].from.Name, p.fields[i].from.Name, name)
		}
	}
	if p.width, p.deletes = len(p.fields), definition.Mirror; p.width == 0 {
		return errors.New("no column is left to copy")
	}
	if err := p.orderExport(); err != nil {
		return err
	}
	if err := l.source.Validate(ctx, p.query(nil)); err != nil {
		return fmt.Errorf("query the source: %w", err)
	}
	return nil
}

// refuseForFile names a setting that needs the rows of earlier runs to stay.
func refuseForFile(spec definition.Entity) error {
	var setting string
	switch {
	case spec.NetChange != "":
		setting = "net_change"
	case spec.AuditColumns != "":
		setting = "audit_columns"
	case spec.Deletes != "" && spec.Deletes != definition.Mirror:
		setting = "deletes: " + string(spec.Deletes)
	default:
		return nil
	}
	return fmt.Errorf("%s needs a table as the target, since each run replaces a file whole: leave it out, or replicate into a database and export from that", setting)
}

// orderExport chooses the key, which only orders the scan and gives it positions. So it need not be among the file's columns.
func (p *plan) orderExport() error {
	key, names := p.source.Key, connector.Names(p.source.Columns)
	switch {
	case len(p.spec.Key) > 0 && p.source.IsFile():
		return errors.New("from file to file every row is written in its order, so key has no effect: leave it out")
	case len(p.spec.Key) > 0:
		key = p.spec.Key
	}
	for _, name := range key {
		column := spelling.Locate(names, name)
		if column < 0 {
			return fmt.Errorf("key names %q, which the source does not have%s", name, hint(name, names))
		}
		at := connector.Index(p.sourceColumns(), names[column])
		if at < 0 {
			at, p.fields = len(p.fields), append(p.fields, field{from: p.source.Columns[column]})
		}
		p.key = append(p.key, at)
	}
	return nil
}

// typeExport returns the file's columns, which may take a reading of the whole source.
// With verbatim, a value goes as the source spells it, so no type is looked for.
func (l *link) typeExport(ctx context.Context, p *plan, verbatim bool) ([]connector.Field, error) {
	columns, q := make([]connector.Field, p.width), connector.Query{Entity: p.source, Where: p.spec.Where}
	verbatim = verbatim && p.source.Notation.Point == 0 && p.source.Notation.DateFormat == ""
	var surveyed []int
	for i, f := range p.fields[:p.width] {
		switch columns[i] = (connector.Field{Name: f.to.Name, Type: f.from.Type}); {
		case f.declared != nil:
			columns[i].Type = *f.declared
		case f.from.Candidates != nil && !verbatim:
			surveyed, q.Columns = append(surveyed, i), append(q.Columns, f.from)
		}
	}
	found, err := step.Survey(ctx, l.source, q)
	for i, t := range found {
		if t.Kind != record.Null {
			columns[surveyed[i]].Type = t
		}
	}
	for i, column := range columns {
		p.noteTextColumn(p.fields[i], column.Type)
	}
	return columns, err
}

// bindExport gives the fields the types of the file's columns, and returns what converts a page to them.
func (p *plan) bindExport(columns []connector.Field) (*converter, error) {
	for i := range p.fields {
		f := &p.fields[i]
		if f.to.Type = f.from.Type; i >= p.width {
			continue
		}
		f.to.Type = columns[i].Type
		if t := f.to.Type; t.System == "sqlite" && (t.Kind == record.Bytes || t.Kind == record.Text) {
			f.to.Type = record.Type{Kind: t.Kind} // each may hold the other, which must be converted
		}
		if err := f.checkConversions(); err != nil {
			return nil, err
		}
	}
	c := newConverter(p)
	c.work = slices.DeleteFunc(c.work, func(work conversion) bool { return work.types == nil })
	for i := range c.work {
		c.work[i].isKey = false // a file needs no key, so one may be NULL
	}
	return c, nil
}

func (l *link) outlineExport(ctx context.Context, p *plan, o *Outline) error {
	columns, err := l.typeExport(ctx, p, p.outlet.Verbatim())
	if err != nil {
		return err
	}
	if _, err := p.bindExport(columns); err != nil {
		return err
	}
	form, err := p.outlet.Form(columns)
	if err != nil {
		return err
	}
	o.Notes = append(o.Notes, p.notes...)
	o.File, o.Creates, o.Deletes, o.Rows = p.outlet.Path(), p.outlet.Stamp() == "", string(p.deletes), p.source.Rows
	if o.Key = append(o.Key, p.keyNames(p.sourceColumns())...); !p.resumable() {
		o.Notes = append(o.Notes, "with no key, a resume starts the file again")
	}
	for i, column := range form.Fields() {
		o.Columns = append(o.Columns, ColumnOutline{Name: p.fields[i].from.Name, Into: column.Name, Type: column.Type.String()})
	}
	return nil
}
