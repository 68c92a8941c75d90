package postgres

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice/sluice/internal/connector"
)

// serverError words an error of the server for people.
type serverError struct{ *pgconn.PgError }

func (e serverError) Error() string {
	switch {
	case isFilteredRead(e.PgError):
		return e.Message + filteredReadRemedy
	case e.Routine == "CheckCmdReplicaIdentity":
		return e.Message + ": give the table a primary key, or run ALTER TABLE … REPLICA IDENTITY FULL"
	}
	if e.Detail == "" || strings.HasPrefix(e.Detail, "Failing row contains") {
		return e.Message
	}
	return e.Message + ": " + e.Detail
}

// failure is classify for a call that may have been cancelled, which the server reports as a fault of its own.
func failure(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return classify(err)
}

// rejections begin the codes of errors that one record causes: too many rows, data, constraint, check option,
// too large to index, and a trigger's RAISE.
var rejections = []string{"21", "22", "23", "44", "54000", "P0001"}

// isOutdated reports whether a table's columns have changed under a prepared statement.
func isOutdated(pg *pgconn.PgError) bool {
	return pg.Code == "0A000" && pg.Routine == "RevalidateCachedQuery"
}

// IsOutage reports whether an error of PostgreSQL's client library, wherever that is used, may clear by itself.
func IsOutage(err error) bool { return connector.IsPassing(classify(err)) }

// classify sorts an error into the contract's three kinds.
func classify(err error) error {
	if err == nil {
		return nil
	}
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch err = (serverError{pg}); {
		case hasPrefix(pg.Code, "08P01"): // a protocol violation would only happen again
			return err
		case hasPrefix(pg.Code, "08", "40", "53", "55P03", "57", "25P03", "25P04"):
			return connector.Passing(err) // connection, deadlock, resources, lock time-out, shutdown, idle time-out
		case isOutdated(pg):
			return connector.Passing(err)
		case hasPrefix(pg.Code, "23001", "23503", "23505", "23P01"): // foreign key, unique, exclusion
			return connector.Conflict(err)
		case hasPrefix(pg.Code, rejections...), isPolicyViolation(pg):
			return connector.Rejected(err)
		default:
			return err
		}
	}
	if errors.Is(err, pgconn.ErrConnClosed) {
		return connector.Passing(err)
	}
	return connector.ClassifyNetwork(err)
}

func hasPrefix(code string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(code, prefix) {
			return true
		}
	}
	return false
}

// lastAttempt picks the telling error: pgconn tries each address with and without TLS, and joins the failures.
func lastAttempt(err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if joined, ok := cause.(interface{ Unwrap() []error }); ok {
			if pg, ok := errors.AsType[*pgconn.PgError](cause); ok {
				return pg
			}
			attempts := joined.Unwrap()
			return attempts[len(attempts)-1]
		}
	}
	return err
}
