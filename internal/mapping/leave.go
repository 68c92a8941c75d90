package mapping

import (
	"strings"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

// leave is the Blocks after which a record does not go on to the next: continue, break, fail and exit.
type leave struct {
	place
	status status
	// exits says that no later record is to be taken.
	exits bool
	// message gives a failure's reason. Without it, that is text.
	message *formula.Formula
	text    string
}

// verdictError is a failure that the Map itself has asked for.
type verdictError struct {
	message string
	endsRun bool
	// garbled says that the message's formula failed, and that its error stands in.
	garbled bool
}

func (v verdictError) Error() string { return v.message }

func (c *compiler) leave(at place, spec definition.Block) (_ block, err error) {
	b := &leave{place: at, exits: spec.Exit != nil}
	switch {
	case spec.Continue:
		b.status = continued
	case spec.Break:
		b.status = broke
	case spec.Exit == nil:
		b.status = failed
		b.message, err = c.formula(at.path+"/fail", spec.Fail)
	case spec.Exit.Error != "":
		b.status, b.text = failed, spec.Exit.Error
		if b.message, err = c.formula(at.path+"/exit/error", definition.Formula(b.text)); !strings.Contains(b.text, `"`) {
			err = nil // with no text in quotes, what is no formula is plain words
		}
	default:
		b.status = exited
	}
	return b, err
}

func (b *leave) run(w *window, frames []*frame) error {
	if b.exits {
		frames = frames[:1]
		w.cut(frames[0].index + 1)
	}
	for _, f := range frames {
		if b.status != failed {
			f.status = b.status
			w.note(&b.place, func() string { return "" })
			continue
		}
		v := verdictError{message: b.text, endsRun: b.exits}
		if b.message != nil {
			value, err := b.message.Eval(f.slots)
			if v.message = value.String(); err != nil {
				v.message, v.garbled = err.Error(), true
			}
		}
		w.fault(&b.place, f, v)
	}
	return nil
}
