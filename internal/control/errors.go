package control

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/starter"
)

// Kind sorts errors by what their reader can do about them. It decides an exit code or an HTTP status.
type Kind int

// The kinds of error.
const (
	// Failure is none of the caller's doing, and its words are for the operator.
	Failure Kind = iota
	Invalid
	NotFound
	WrongState
)

type refusal struct {
	error
	kind Kind
}

func (r refusal) Unwrap() error { return r.error }

// Refuse returns an error of a Kind.
func Refuse(kind Kind, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), kind}
}

// KindOf returns an error's Kind.
func KindOf(err error) Kind {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.kind
	}
	switch {
	case errors.Is(err, starter.ErrAlreadyRunning), errors.Is(err, starter.ErrNotRunning), errors.Is(err, starter.ErrNoSchedule),
		errors.Is(err, history.ErrNothingToResume):
		return WrongState
	case errors.As(err, new(*definition.Error)), errors.Is(err, history.ErrDefinitionChanged), errors.Is(err, step.ErrChanged):
		return Invalid
	default:
		return Failure
	}
}
