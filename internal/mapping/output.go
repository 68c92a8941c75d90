package mapping

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// output is a file that a Map writes. It holds the rows of one whole pass.
type output struct {
	ref definition.Ref
	// path is where the definition first names it.
	path    string
	outlet  connector.Outlet
	emits   []*emit
	columns []connector.Field
	form    connector.Form
	// draft is nil until a runner has begun a pass, or taken one on.
	draft connector.Draft
}

func (j *Job) isFileWrite(u use) bool {
	return u.writes && systems.IsFiles(j.configs[u.connection].URL)
}

func (j *Job) outlet(ref definition.Ref) (connector.Outlet, error) {
	connection, name := ref.Split()
	return systems.OpenOutlet(j.configs[connection], name)
}

func (c *compiler) output(path string, ref definition.Ref) (*output, error) {
	if at := slices.IndexFunc(c.outputs, func(o *output) bool { return o.ref == ref }); at >= 0 {
		return c.outputs[at], nil
	}
	outlet, err := c.job.outlet(ref)
	if err != nil {
		return nil, &definition.PartError{Path: path, Err: err}
	}
	o := &output{ref: ref, path: path, outlet: outlet}
	c.outputs = append(c.outputs, o)
	return o, nil
}

// settleOutputs gives the files their columns once all Blocks are compiled, and refuses what a file cannot honour.
func (c *compiler) settleOutputs() (err error) {
	for _, o := range c.outputs {
		if why := cmp.Or(c.rival(o), c.unrepeatable(o)); why != "" {
			return definition.PartErrorf(o.path, "%s is written whole by each run, and %s", o.outlet.Path(), why)
		}
		o.gatherColumns()
		if o.form, err = o.outlet.Form(o.columns); err != nil {
			return &definition.PartError{Path: o.path, Err: err}
		}
	}
	return nil
}

// gatherColumns lists them as the Blocks first set them. A Block leaves NULL in those that it does not set.
func (o *output) gatherColumns() {
	const nanoseconds = 9
	for _, b := range o.emits {
		for i, name := range b.names {
			at := slices.IndexFunc(o.columns, func(c connector.Field) bool { return c.Name == name })
			if at < 0 {
				at, o.columns = len(o.columns), append(o.columns, connector.Field{Name: name})
			}
			have, want := &o.columns[at].Type, record.Type{Kind: b.formulas[i].Type().Kind()}
			if b.places = append(b.places, at); want.Kind.IsClock() {
				want.Scale = nanoseconds
			}
			if have.Kind == record.Null {
				*have = want
			} else if both, ok := record.Union(*have, want); want.Kind != record.Null {
				if *have = both; !ok {
					have.Kind = record.Any
				}
			}
		}
	}
	for i := range o.columns {
		o.columns[i].Type.Kind = cmp.Or(o.columns[i].Type.Kind, record.Text)
	}
}

// rival says what else writes to the file.
func (c *compiler) rival(o *output) (why string) {
	for _, m := range c.job.solution.Maps {
		m.Walk(func(b definition.Block) {
			if b.Create == nil || !c.job.writesFile(b) || (m.Name == c.Name && b.Create.Into == o.ref) {
				return
			}
			if other, err := c.job.outlet(b.Create.Into); err == nil && connector.FoldPath(other.Path()) == connector.FoldPath(o.outlet.Path()) {
				why = "the Map " + m.Name + " would replace it through " + string(b.Create.Into) + ": give each a file of its own"
			}
		})
	}
	return why
}

// unrepeatable says why a pass that starts again would not give the file every row. One that is abandoned takes its draft with it.
func (c *compiler) unrepeatable(o *output) (why string) {
	const remedy = ": gather the rows in a table, and write the file from that in a later Map"
	if c.Query.NetChange != "" {
		return "with net_change it would lose the rows of earlier runs" + remedy
	}
	read := []definition.Ref{c.Query.From}
	for _, t := range c.tables {
		if t.reads {
			read = append(read, definition.Ref(t.name))
		}
		if t.writes && (t.reads || c.feedsQuery(t)) {
			return "the Map changes " + t.name + ", which it reads, so a run that started again would leave rows out" + remedy
		}
	}
	for _, ref := range read {
		if connection, name := ref.Split(); slices.Contains(o.outlet.ReadAs(c.job.configs[connection]), name) {
			return "the Map reads it as " + string(ref) + ": write another file"
		}
	}
	c.Walk(func(b definition.Block) {
		if e := b.Execute; e != nil && !asks(e) && c.sessions.reachesSource(c.sessions.links[e.Connection]) {
			why = "the Map's execute may change what its query reads, so a run that started again could leave rows out" + remedy
		}
	})
	return why
}

// feedsQuery reports whether writing to a table may change which records the query gives.
func (p *program) feedsQuery(t *table) bool {
	from, text := p.source.entity, strings.ToLower(p.Query.SQL+" "+p.Query.Where)
	together := t.entity.Database == from.Database || p.sessions.reachesSource(t.link)
	return together && (t.entity.ID == from.ID || t.entity.Hides != "" || from.Borrows || strings.Contains(text, strings.ToLower(t.entity.Name)))
}
