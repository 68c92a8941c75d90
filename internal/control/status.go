package control

import (
	"context"
	"database/sql/driver"
	"errors"
	"net/http"

	"go.temporal.io/api/serviceerror"

	"github.com/sluice/sluice/internal/connector/postgres"
)

// StatusOf returns the HTTP status of a request's error. From 500 up, its words are for the log: they may name what is behind the Cloud.
func StatusOf(ctx context.Context, err error) int {
	switch kind := KindOf(err); {
	case kind == Invalid:
		return http.StatusUnprocessableEntity
	case kind == NotFound:
		return http.StatusNotFound
	case kind == WrongState:
		return http.StatusConflict
	case ctx.Err() != nil, errors.Is(err, context.DeadlineExceeded), errors.As(err, new(*serviceerror.Unavailable)), errors.As(err, new(*serviceerror.DeadlineExceeded)),
		postgres.IsOutage(err), errors.Is(err, driver.ErrBadConn):
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
