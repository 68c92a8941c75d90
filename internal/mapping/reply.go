package mapping

import (
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

// Reply is a service's answer. Its Status is 0 if no reply Block was reached.
type Reply struct {
	Status  int
	HasBody bool
	Body    formula.Value
}

// reply is the Block that answers a request.
type reply struct {
	place
	status int
	// body is nil if it sends none.
	body *formula.Formula
}

func (c *compiler) reply(at place, spec *definition.Reply) (_ block, err error) {
	b := &reply{place: at, status: spec.Code()}
	if c.replies[at.path] = b; spec.Body != "" {
		b.body, err = c.formula(at.path+"/reply/body", spec.Body)
	}
	return b, err
}

// run has one frame, since a request is a window by itself.
func (b *reply) run(w *window, frames []*frame) (err error) {
	f, answer := frames[0], Reply{Status: b.status, HasBody: b.body != nil}
	if answer.HasBody {
		answer.Body, err = b.body.Eval(f.slots)
	}
	if err != nil {
		w.fault(&b.place, f, err)
	} else {
		w.reply, f.status = answer, exited
	}
	return nil
}
