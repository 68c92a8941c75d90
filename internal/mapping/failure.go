package mapping

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/secret"
)

// Failure is a request or a message that a Block failed. Nothing of it has been written.
type Failure struct { //nolint:errname // the product's word
	Kind FailureKind
	// Block is the label of the one that failed it.
	Block string
	// Told is what the caller may know: the name that a lookup was to give, or the service's own message.
	Told string
	// Fields are those that went into an Unfit value, if it was made straight from them.
	Fields []string
	// Cause may quote row data.
	Cause error
}

// FailureKind says whose fault a Failure is.
type FailureKind uint8

// The kinds of Failure. Those up to Refused are answers that the Blocks were written to give.
const (
	// NoMatch is a lookup that found nothing.
	NoMatch FailureKind = iota
	// Ended is an exit with an error.
	Ended
	// Refused is a fail Block.
	Refused
	// Conflict is a write that other rows stand in the way of.
	Conflict
	// Unfit is a value that its column or a constraint does not take.
	Unfit
	// Broken is any other, such as a formula that fails.
	Broken
)

func (f *Failure) Error() string { return "Block " + f.Block + ": " + f.Cause.Error() }

// noMatchError is a lookup's want of a row. It spells the match only if somebody reads it.
type noMatchError struct {
	lookup *lookup
	answer *answer
}

func (e noMatchError) Error() string {
	match := spell(e.lookup.matched, e.answer.values)
	if e.answer.hasNull() {
		return "NULL matches no row: " + match
	}
	return "no row has " + match
}

// unfitError is a formula's value that its column cannot hold.
type unfitError struct {
	error
	formula *formula.Formula
}

func (e unfitError) Unwrap() error { return e.error }

func newFailure(block string, cause error) *Failure {
	f := &Failure{Kind: Broken, Block: block, Cause: cause}
	if e, ok := errors.AsType[noMatchError](cause); ok {
		f.Kind, f.Told = NoMatch, e.lookup.as
	} else if e, ok := errors.AsType[verdictError](cause); ok && !e.garbled {
		if f.Kind, f.Told = Refused, e.message; e.endsRun {
			f.Kind = Ended
		}
	} else if e, ok := errors.AsType[unfitError](cause); ok {
		f.Kind = Unfit
		f.Fields, _ = e.formula.Uses(recordSlot)
	} else if connector.IsConflict(cause) {
		f.Kind = Conflict
	} else if connector.IsRejected(cause) {
		f.Kind = Unfit
	}
	return f
}

// Discreet words an error of a Requestor for a log, with no row data and no password.
func Discreet(err error) string {
	where, cause := "", err
	failure, isFailure := errors.AsType[*Failure](err)
	if isFailure {
		where, cause = "Block "+failure.Block+": ", failure.Cause
	} else if placed, ok := errors.AsType[blockError](err); ok {
		where = "Block " + placed.label + ": "
	}
	_, inDefinition := errors.AsType[*definition.PartError](err)
	_, inConnection := errors.AsType[*systems.ConnectionError](err)
	switch server, indiscreet := errors.AsType[connector.Indiscreet](cause); {
	case indiscreet && !inDefinition && !inConnection:
		return where + server.Discreet()
	case isFailure:
		return fmt.Sprint(where, "it failed on the values of this request, which are not logged")
	default:
		return secret.MaskText(err.Error())
	}
}
