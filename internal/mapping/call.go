package mapping

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// call is the Block execute, where it makes an HTTP call. Its name is for the answer.
type call struct {
	sender
	*definition.Execute
	api connector.API
	// args are named by their numbers. If named is set, the only one is an object that holds them by those names.
	args, headers fields
	named         []string
	body          *formula.Formula
}

func (c *compiler) call(at place, spec *definition.Execute) (_ block, err error) {
	at.label += " " + spec.Connection
	b, path := &call{Execute: spec, api: c.apiOf(definition.Ref(spec.Connection))}, at.path+"/execute"
	switch {
	case b.api == nil:
		return nil, definition.PartErrorf(path, "method and path need an API, and %s is none", spec.Connection)
	case !spec.IsCall():
		return nil, definition.PartErrorf(path+"/sql", "sql needs a database, and %s is an API: give method and path", spec.Connection)
	}
	if spec.Method == http.MethodPost {
		c.registerPostRoute(b.api.GetPathRoute(spec.Path))
	}
	var args definition.Assignments
	for i, arg := range spec.Args {
		args = append(args, definition.Assignment{Name: strconv.Itoa(i), Formula: arg})
	}
	if b.args, err = c.fields(path+"/args", args); err != nil {
		return nil, err
	}
	if err := b.checkArgs(path); err != nil {
		return nil, err
	}
	if b.headers, err = c.fields(path+"/headers", spec.Headers); err == nil && spec.Body != "" {
		b.body, err = c.formula(path+"/body", spec.Body)
	}
	switch {
	case err != nil:
	case spec.Method == http.MethodGet:
		b.place, b.program = at, c.program
		b.slot, err = c.give(path+"/as", spec.As, dynamic)
	default:
		b.sender, err = c.sender(at, spec, path, spec.As)
	}
	return b, err
}

// checkArgs names the arguments, and holds them against the places in the path.
func (b *call) checkArgs(path string) error {
	places, names := definition.Placeholders(b.Path), []string{}
	for i := range b.args {
		b.args[i].column.Name = strconv.Itoa(i + 1)
		names = append(names, b.args[i].column.Name)
	}
	if len(b.args) == 1 && !slices.Contains(places, "1") {
		for _, field := range b.args[0].formula.Type().Fields() {
			b.named = append(b.named, field.Name)
		}
	}
	if b.named != nil {
		names = b.named
	}
	for _, name := range places {
		if !slices.Contains(names, name) {
			return definition.PartErrorf(path+"/path", "the path has a place for %s, and args has none of that name or number%s", name, spelling.Hint(name, names))
		}
	}
	if unplaced := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(places, name) }); unplaced >= 0 && b.named == nil {
		return definition.PartErrorf(path+"/args", "the path has no place $%s: add that, or give args names, which go in the query", names[unplaced])
	}
	return nil
}

func (b *call) run(w *window, frames []*frame) error {
	calls := make([]connector.Call, 0, len(frames))
	var asking []*frame
	for _, f := range frames {
		request, err := b.evaluate(f)
		switch f.name(b.slot, formula.Value{}); {
		case err != nil:
			w.fault(&b.place, f, err)
		case b.Method == http.MethodGet:
			calls, asking = append(calls, request), append(asking, f)
		case w.trace != nil:
			w.trace(b.label, fmt.Sprintf("would send %s %s %s", b.Method, b.Path, cmp.Or(brief(string(request.Body)), spellFields(request.Args))))
		default:
			values := slices.Concat(request.Args, request.Headers, []connector.Named{{Value: record.NewBytes(request.Body)}})
			return b.send(w, f, values, func(ctx context.Context, key string, guard connector.SendGuard) (string, error) {
				request.Key, request.Guard = key, guard
				return b.api.Call(ctx, request)
			})
		}
	}
	answers, err := b.program.ask(w, &b.place, b.api, asking,
		func(i int) any { return [][]connector.Named{calls[i].Args, calls[i].Headers} },
		func(ctx context.Context, i int) ([]string, error) {
			body, err := b.api.Call(ctx, calls[i])
			return []string{body}, err
		})
	for i, a := range answers {
		if a.err != nil {
			w.fault(&b.place, asking[i], a.err)
			continue
		}
		asking[i].name(b.slot, a.rows[0])
		w.note(&b.place, func() string { return "got " + brief(a.rows[0].String()) })
	}
	return err
}

func (b *call) evaluate(f *frame) (request connector.Call, err error) {
	request = connector.Call{Method: b.Method, Path: b.Path, Inspected: b.As != ""}
	if request.Headers, err = b.headers.values(f, false); err != nil {
		return request, err
	}
	if b.body != nil {
		body, err := b.body.Eval(f.slots)
		if err != nil {
			return request, fmt.Errorf("body: %w", err)
		}
		request.Body = body.AppendJSON(nil)
	}
	if b.named == nil {
		request.Args, err = b.args.values(f, true)
		return request, err
	}
	object, err := b.args[0].formula.Eval(f.slots)
	for i := 0; i < len(b.named) && err == nil; i++ {
		var v formula.Value
		v, err = object.Member(b.named[i])
		request.Args = append(request.Args, connector.Named{Name: b.named[i], Value: exported(v)})
	}
	return request, err
}
