package service

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/pool"
)

// statusCallerGone is what proxies log for a caller who left before the answer.
const statusCallerGone = 499

// refuse answers with an error, and returns the status. What the caller may not know goes to the log.
func (h *Host) refuse(w http.ResponseWriter, r *http.Request, pkg, service string, err error) int {
	// A read timeout also cancels the request's context, although the caller is still connected.
	if r.Context().Err() != nil && !errors.Is(err, mapping.ErrUnconfirmed) && !errors.Is(err, errBodyTimeout) {
		w.WriteHeader(statusCallerGone)
		return statusCallerGone
	}
	details, logged := explain(pkg, err)
	if logged {
		details.Reference = rand.Text()[:12]
		level := zap.InfoLevel
		if details.Status >= http.StatusInternalServerError {
			level = zap.ErrorLevel
		}
		h.config.Log.Log(level, "a request failed", zap.String("package", pkg), zap.String("service", service),
			zap.Int("status", details.Status), zap.String("reference", details.Reference), zap.String("cause", mapping.Discreet(err)))
	}
	details.Write(w)
	return details.Status
}

// explain returns what the caller is told, and whether there is more to log.
func explain(pkg string, err error) (_ problem.Details, logged bool) {
	if details, ok := errors.AsType[*problem.Details](err); ok {
		return *details, false
	}
	if failure, ok := errors.AsType[*mapping.Failure](err); ok {
		return explainFailure(failure), failure.Kind > mapping.Refused
	}
	unavailable := problem.Details{Status: http.StatusServiceUnavailable, Package: pkg, RetryAfter: time.Second}
	busy, isBusy := errors.AsType[*pool.BusyError](err)
	limit, isLate := errors.AsType[TimeLimitError](err)
	switch {
	case isBusy:
		unavailable.Detail, unavailable.MaxActive, unavailable.RetryAfter = "The package "+busy.Error()+".", busy.MaxActive, busy.RetryAfter()
		return unavailable, false
	case errors.Is(err, pool.ErrClosed):
		unavailable.Detail = "The package " + pkg + " is closing down here."
		return unavailable, false
	case errors.Is(err, mapping.ErrUnconfirmed):
		return *problem.New(http.StatusInternalServerError, "The commit was not confirmed, so the request may or may not have taken effect."), true
	case isLate:
		return *problem.New(http.StatusGatewayTimeout, "The request was cancelled and changed nothing: %s.", limit), true
	case connector.IsPassing(err):
		unavailable.Detail = "The package " + pkg + " cannot use one of its systems at the moment. The request changed nothing."
		return unavailable, true
	default:
		return broken, true
	}
}

var broken = problem.Details{Status: http.StatusInternalServerError, Detail: "The service failed, and changed nothing. Its log has the cause."}

func explainFailure(f *mapping.Failure) problem.Details {
	switch {
	case f.Kind == mapping.NoMatch:
		return *problem.New(http.StatusNotFound, "No %s matches the request.", f.Told)
	case f.Kind == mapping.Refused:
		return problem.Details{Status: http.StatusUnprocessableEntity, Detail: f.Told}
	case f.Kind == mapping.Ended:
		return problem.Details{Status: http.StatusInternalServerError, Detail: f.Told}
	case f.Kind == mapping.Conflict:
		return problem.Details{Status: http.StatusConflict, Detail: "The request conflicts with what is stored: it repeats a unique value, or breaks a reference."}
	case f.Kind == mapping.Unfit && len(f.Fields) == 1:
		return problem.Details{Status: http.StatusUnprocessableEntity, Field: f.Fields[0], Detail: "The field " + f.Fields[0] + " has a value that does not fit where it is stored."}
	case f.Kind == mapping.Unfit && len(f.Fields) > 1:
		return *problem.New(http.StatusUnprocessableEntity, "The fields %s give a value that does not fit where it is stored.", strings.Join(f.Fields, ", "))
	case f.Kind == mapping.Unfit:
		return problem.Details{Status: http.StatusUnprocessableEntity, Detail: "The request gives a value that cannot be stored."}
	default:
		return broken
	}
}
