package cli

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/workflows/wire"
)

const (
	exitCompleted = iota
	exitFailed
	exitInvalid
	exitFailedRecords
	exitStopped
	exitWrongState
	exitDifferent
)

// exitError ends a command that has already said all that it has to.
type exitError int

func (c exitError) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// invalid returns the error of a fault in what the user gave.
func invalid(format string, args ...any) error {
	return control.Refuse(control.Invalid, format, args...)
}

func codeOf(err error) int {
	if code, ok := errors.AsType[exitError](err); ok {
		return int(code)
	}
	switch control.KindOf(err) {
	case control.WrongState:
		return exitWrongState
	case control.Invalid, control.NotFound:
		return exitInvalid
	default:
		return exitFailed
	}
}

func exitFor(result wire.Result) error {
	switch result {
	case wire.CompletedSuccessfully:
		return nil
	case wire.CompletedWithErrors:
		return exitError(exitFailedRecords)
	case wire.Stopped:
		return exitError(exitStopped)
	default:
		return exitError(exitFailed)
	}
}
