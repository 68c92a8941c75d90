package mapping

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/step"
)

// program is a Map, checked against the real columns and bound to open sessions.
type program struct {
	definition.Map
	sessions *sessions
	source   *source
	blocks   []block
	// slots holds the names that the Map gives, each at its place in a frame.
	slots []string
	// renames says that some Block gives the record's own name again.
	renames bool
	waits   []*wait
	tables  []*table
	outputs []*output
	// secondaries are the other databases than the ledger's in which a record must not be repeated.
	secondaries []*secondary
	// yields holds the columns of its statements.
	yields []connector.Column
	// statements are those of its execute Blocks.
	statements []string
	// replies holds a service's reply Blocks by path.
	replies map[string]*reply
	// writes says that some Block may write, sends that one may to an API, and namesWrites that one names what a database made of its write.
	writes, sends, namesWrites bool
	// addsToSourceList says that a Block may create records in the API list that the query reads.
	addsToSourceList bool
	// reads holds the record's fields that formulas read.
	reads []string
	// patience is nil outside a run. asked holds what APIs have answered to the reads of a window.
	patience func(doing string) connector.Patience
	asked    map[string]*answer
	way      way
	// ahead counts the first Blocks, which a scout runs.
	ahead int
	// doing is told of each Block as it starts.
	doing func(what string)
}

// block is one compiled Block.
type block interface {
	at() *place
	// run takes the frames, which are all going, through the Block. A record's own fault goes in its frame.
	run(w *window, frames []*frame) error
}

// place is where in a Map a Block stands.
type place struct {
	// path follows the keys of the definition.
	path string
	// number and label are for people: "2.1", and "2.1 upsert erp.invoices".
	number, label string
	// doing is what the run is waiting for meanwhile.
	doing   string
	ignores bool
}

func (p *place) at() *place { return p }

// holds reports whether the Block is the one at the path, or has that one within it.
func (p *place) holds(path string) bool { return path == p.path || strings.HasPrefix(path, p.path+"/") }

// compiler holds what is known at one point of a Map.
type compiler struct {
	ctx context.Context
	job *Job
	*program
	lookupTables map[string]map[string]string
	scope        scope
	loops        []*loop

	formulas []*formula.Formula
	// results are the rows that Blocks name, by path. A loop's Blocks may be compiled more than once.
	results map[string]*result
}

func (j *Job) newCompiler(ctx context.Context, m definition.Map, s *sessions) *compiler {
	p := &program{Map: m, sessions: s, replies: map[string]*reply{}, doing: func(string) {}}
	return &compiler{ctx: ctx, job: j, program: p, lookupTables: j.solution.LookupTables, results: map[string]*result{}}
}

func (j *Job) compile(ctx context.Context, m definition.Map, s *sessions, drop *step.Drop) (_ *program, err error) {
	c := j.newCompiler(ctx, m, s)
	path := "maps/" + strconv.Itoa(slices.IndexFunc(j.solution.Maps, func(other definition.Map) bool { return other.Name == m.Name }))
	if c.source, err = c.query(path+"/query", m.Query, drop); err != nil {
		return nil, fmt.Errorf("%s: %w", m.Name, err)
	}
	return c.finish(path)
}

// finish compiles the Blocks, once the record has its name.
func (c *compiler) finish(path string) (_ *program, err error) {
	if c.blocks, err = c.list(path+"/blocks", "", c.Blocks); err != nil {
		return nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	for _, r := range c.results {
		r.choose(c.formulas, len(c.waits) > 0) // a corrected Map may want any field of a record that has waited
	}
	if err := c.settleOutputs(); err != nil {
		return nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	for _, f := range c.formulas {
		fields, _ := f.Uses(recordSlot)
		c.reads = append(c.reads, fields...)
	}
	if c.source.session != nil { // a service takes one record at a time anyway
		if err := c.findHiddenDependencies(c.ctx); err != nil {
			return nil, err
		}
	}
	c.survey()
	c.ahead = c.leading()
	return c.program, nil
}

func (c *compiler) list(path, prefix string, specs []definition.Block) ([]block, error) {
	blocks := make([]block, len(specs))
	for i, spec := range specs {
		at := place{path: path + "/" + strconv.Itoa(i), number: prefix + strconv.Itoa(i+1), ignores: spec.OnError == definition.Ignore}
		at.label = at.number + " " + spec.Kind()
		var err error
		if blocks[i], err = c.block(at, spec); err != nil {
			return nil, err
		}
		blocks[i].at().doing = "Block " + blocks[i].at().label + " of " + c.Name
	}
	return blocks, nil
}

func (c *compiler) block(at place, spec definition.Block) (block, error) {
	switch op, write := writeOf(spec); {
	case c.job.writesFile(spec):
		return c.emit(at, spec)
	case write != nil && c.apiOf(write.Into) != nil:
		return c.post(at, at.path+"/"+spec.Kind(), op, write)
	case spec.Execute != nil && (spec.Execute.IsCall() || c.apiOf(definition.Ref(spec.Execute.Connection)) != nil):
		return c.call(at, spec.Execute)
	case write != nil:
		return c.write(at, at.path+"/"+spec.Kind(), op, write)
	case spec.Lookup != nil:
		return c.lookup(at, spec.Lookup)
	case spec.Fetch != nil:
		return c.fetch(at, spec.Fetch)
	case spec.Execute != nil:
		return c.execute(at, spec.Execute)
	case spec.If != "":
		return c.branch(at, spec)
	case spec.Let != nil:
		return c.let(at, spec.Let)
	case spec.ForEach != nil:
		return c.forEach(at, spec.ForEach)
	case spec.Wait != nil:
		return c.wait(at, spec.Wait)
	case spec.Reply != nil:
		return c.reply(at, spec.Reply)
	default:
		return c.leave(at, spec)
	}
}

func (c *compiler) formula(path string, text definition.Formula) (*formula.Formula, error) {
	f, err := formula.Compile(string(text), formula.Scope{Variables: c.scope.usable(), Tables: c.lookupTables})
	if err != nil {
		if c.source.entity.IsFile() && strings.Contains(err.Error(), " not ") {
			err = fmt.Errorf("%w (a file's column has the type that all of its values fit: "+
				"declare it under the query's types, or set decimal or date_format on the connection)", err)
		}
		return nil, &definition.PartError{Path: path, Err: err}
	}
	c.formulas = append(c.formulas, f)
	return f, nil
}

// refusal tells a fault in the definition from one that may pass.
func refusal(ctx context.Context, path string, err error) error {
	if connector.IsPassing(err) || ctx.Err() != nil {
		return err
	}
	return &definition.PartError{Path: path, Err: err}
}
