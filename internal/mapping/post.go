package mapping

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

// post is the Blocks create, update, upsert and delete, where their entity is an API's.
type post struct {
	sender
	api                  connector.API
	op                   connector.Op
	entity               *connector.Entity
	match, set, onCreate fields
}

func (c *compiler) post(at place, path string, op connector.Op, spec *definition.Write) (_ block, err error) {
	at.label += " " + string(spec.Into)
	b := &post{api: c.apiOf(spec.Into), op: op}
	if b.entity, err = c.collection(path+"/into", spec.Into); err != nil {
		return nil, err
	}
	if op == connector.Create || op == connector.Upsert {
		c.registerPostRoute(b.api.GetEntityRoute(b.entity))
	}
	var faults [3]error
	b.match, faults[0] = c.fields(path+"/match", spec.Match)
	b.set, faults[1] = c.fields(path+"/set", spec.Set)
	b.onCreate, faults[2] = c.fields(path+"/set_on_create", spec.SetOnCreate)
	b.sender, err = c.sender(at, []any{op, spec}, path, spec.As)
	return b, cmp.Or(cmp.Or(faults[:]...), err)
}

func (c *compiler) collection(path string, ref definition.Ref) (*connector.Entity, error) {
	connection, _ := ref.Split()
	described, err := describe(c.ctx, c.sessions.links[connection], path, ref)
	return described.entity, err
}

var opWords = map[connector.Op]string{connector.Create: "create", connector.Update: "update", connector.Upsert: "update or create", connector.Delete: "delete"}

func (b *post) run(w *window, frames []*frame) error {
	for _, f := range frames {
		change, err := b.evaluate(f)
		values := slices.Concat(change.Match, change.Set, change.OnCreate)
		switch f.name(b.slot, formula.Value{}); {
		case err != nil:
			w.fault(&b.place, f, err)
		case w.trace != nil:
			w.trace(b.label, "would "+opWords[b.op]+" "+spellFields(values))
		default:
			return b.send(w, f, values, func(ctx context.Context, key string, guard connector.SendGuard) (string, error) {
				change.Key, change.Guard = key, guard
				body, outcome, err := b.api.Change(ctx, change)
				if outcome != connector.Missed {
					body = cmp.Or(body, "{}") // only no match is nil
				}
				return body, err
			})
		}
	}
	return nil
}

func (b *post) evaluate(f *frame) (connector.Change, error) {
	change := connector.Change{Op: b.op, Entity: b.entity}
	var faults [3]error
	change.Match, faults[0] = b.match.values(f, true)
	change.Set, faults[1] = b.set.values(f, false)
	change.OnCreate, faults[2] = b.onCreate.values(f, false)
	if at := slices.IndexFunc(change.Match, isNullField); at >= 0 {
		return change, fmt.Errorf("%s: a value to match cannot be NULL", change.Match[at].Name)
	}
	return change, cmp.Or(faults[:]...)
}

func isNullField(f connector.Named) bool { return f.Value.IsNull() }
