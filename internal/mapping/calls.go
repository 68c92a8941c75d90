package mapping

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// A write to an API cannot be rolled back, so each record keeps the answers that it has had. When it is taken again,
// after a stop, a fault or a failure, a call that has been answered is not sent.
// One whose answer was lost is sent under the same key if it is idempotent, and otherwise fails its record as in doubt.

// sender is what the Blocks that write to an API share.
type sender struct {
	place
	program *program
	// id is the same for Blocks that are written alike, wherever they stand, so that it outlasts corrections to the others.
	id   string
	slot int
}

func (c *compiler) sender(at place, spec any, path, as string) (s sender, err error) {
	written, _ := json.Marshal(spec) // strings always encode
	s = sender{place: at, program: c.program, id: digest(string(written))}
	c.writes, c.sends = true, true
	c.way.singly("it writes to an API, and a crash may repeat no more than one record there")
	s.slot, err = c.give(path+"/as", as, dynamic)
	return s, err
}

var errToldOtherwise = errors.New("this call was made before the record's database writes were undone, and would now have other values, such as a new generated key: " +
	"undo it and any later ones in the API, and then reprocess the record to send them anew")

var errResponseMissing = errors.New("this call was made from another state directory, which alone can decrypt its " +
	"response: undo it and any later ones in the API, and then reprocess the record to send them again")

// callFunc sends a call under an idempotency key, and returns its answer.
type callFunc func(ctx context.Context, key string, guard connector.SendGuard) (string, error)

// send makes a record's call, unless that has been answered, and names the answer. values are all that the call tells the API.
func (s *sender) send(w *window, f *frame, values []connector.Named, call callFunc) error {
	if f.turns == nil {
		f.turns = map[string]int{}
	}
	f.turns[s.id]++
	turn := s.id + "." + strconv.Itoa(f.turns[s.id])
	var told string
	if f.wrote && s.program.namesWrites {
		told = hashOfFields(values)
	}
	answer, answered := f.calls.Answers[turn]
	var unusable error
	switch {
	case answer.Body == step.UndecryptableText:
		unusable = errResponseMissing
	case answer.Told != "" && told != "" && answer.Told != told:
		unusable = errToldOtherwise
	}
	if unusable != nil {
		f.turns[s.id]--
		maps.DeleteFunc(f.calls.Answers, func(turn string, _ step.Answer) bool { return !f.hasTaken(turn) })
		f.fail(s.label, unusable)
		return nil
	}
	if !answered {
		guard := &sendGuard{calls: f.calls, save: f.saveCalls}
		body, err := call(w.patient(s.program, &s.place, f), f.calls.Seed+turn, guard)
		switch answer = (step.Answer{Told: told}); {
		case err == nil && s.slot != noSlot:
			answer.Body = step.PrivateText(body)
		case err == nil:
		case errors.Is(err, connector.ErrInDoubt): // on_error: ignore does not apply, since the outcome is unknown
			f.fail(s.label, addInDoubtRemedy(err))
			return nil
		case !connector.IsRejected(err):
			return err
		case !s.ignores:
			w.fault(&s.place, f, err)
			return nil
		default:
			answer = step.Answer{Refusal: step.PrivateText(err.Error())}
		}
		if f.calls.Answers == nil {
			f.calls.Answers = map[string]step.Answer{}
		}
		f.calls.Answers[turn] = answer
		guard.complete()
	}
	if answer.Refusal != "" {
		w.fault(&s.place, f, errors.New(string(answer.Refusal)))
		return nil
	}
	f.reached = true
	f.name(s.slot, formula.Document(string(answer.Body), nil))
	return nil
}

// hasTaken reports whether the record has come to a turn of a sender, this time.
func (f *frame) hasTaken(turn string) bool {
	id, number, _ := strings.Cut(turn, ".")
	n, _ := strconv.Atoi(number) // send wrote it
	return n <= f.turns[id]
}

func hashOfFields(fields []connector.Named) string {
	var encoded []byte
	for _, field := range fields {
		encoded = record.Encode(encoded, record.NewText(field.Name), field.Value)
	}
	return seed(encoded)
}

func seed(parts ...any) string {
	encoded, _ := json.Marshal(parts) // strings and numbers always encode
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:hashSize])
}

// likeness is the same for a record whenever it is at the same start with the same values.
func (r *runner) likeness(f *frame) string {
	return seed(record.Encode(nil, f.values...), f.kept.Bookmark)
}

// address gives a record that is about to be taken its calls, with a seed that is the same for each try and for no other record.
func (r *runner) address(next *checkpoint, f *frame) {
	r.sending = f
	if calls := r.takeUnfinished(&next.Memory, f); calls != nil {
		f.calls = calls
	} else if f.calls == nil { // one from the store has them
		f.calls = r.newCalls(next, f)
	}
	if r.callLog != nil {
		r.attachCallLog(&next.Memory.CallLog, f)
	}
}

func (r *runner) newCalls(next *checkpoint, f *frame) *step.Calls {
	// A table's rows are told apart by their keys, whatever comes or goes before them.
	which := []any{f.kept.Identity, f.stamp}
	switch {
	case r.source.entity.IsFile() || !r.source.hasKey(f.values):
		which = append(which, next.State.Read+int64(f.row-r.feed.passed))
	case r.source.guessesKey:
		which = append(which, r.likeness(f))
	}
	return &step.Calls{Seed: seed(r.Key, r.Origin, which)}
}

// answersIn returns the calls of a record from the store. Its ID there is new each time that it waits or fails,
// so that a call which was refused is reprocessed under a new key, and not answered from the API's memory.
func (r *runner) answersIn(kept step.Kept, id any) *step.Calls {
	var mark bookmark
	_ = json.Unmarshal(kept.Bookmark, &mark) // it has none, or resume reports it
	return &step.Calls{Seed: seed(r.Key, id), Answers: mark.Answers}
}

// withAnswers returns the bookmark of a record that has failed, with the answers that it has had since its last Wait.
func withAnswers(f *frame) []byte {
	if f.calls == nil || len(f.calls.Answers) == 0 {
		return f.kept.Bookmark
	}
	var mark bookmark
	_ = json.Unmarshal(f.kept.Bookmark, &mark) // it has none, or has been read before
	mark.Answers = f.calls.Answers
	encoded, _ := json.Marshal(mark) // strings and numbers always encode
	return encoded
}

// fields is formulas for the fields of an API's record, or for headers.
type fields []assignment

var dynamic = formula.Scalar(record.Any)

func (c *compiler) fields(path string, specs definition.Assignments) (fields, error) {
	compiled := make(fields, len(specs))
	for i, spec := range specs {
		f, err := c.formula(path+"/"+spec.Name, spec.Formula)
		if err != nil {
			return nil, err
		}
		compiled[i] = assignment{column: connector.Column{Name: spec.Name}, formula: f}
	}
	return compiled, nil
}

// values leaves out those that are absent, unless they are to be matched.
func (s fields) values(f *frame, matched bool) ([]connector.Named, error) {
	values := make([]connector.Named, 0, len(s))
	for _, a := range s {
		v, err := a.formula.Eval(f.slots)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.column.Name, err)
		}
		if matched || !v.Absent() {
			values = append(values, connector.Named{Name: a.column.Name, Value: exported(v)})
		}
	}
	return values, nil
}

// exported returns a value with the times inside an object or a list as other programs expect them.
func exported(v formula.Value) record.Value {
	if value := v.Record(); value.Kind() != record.JSON {
		return value
	}
	return record.NewJSON(string(v.AppendJSON(nil)))
}

// spellFields writes values for people.
func spellFields(values []connector.Named) string {
	parts := make([]string, len(values))
	for i, f := range values {
		parts[i] = f.Name + "=" + brief(f.Value.String())
	}
	return strings.Join(parts, ", ")
}
