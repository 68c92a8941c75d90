package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/connector"
)

// serverError words an error of the server for people.
type serverError struct{ *mysql.MySQLError }

var (
	// rowNumber counts within one of Sluice's statements, so it would mislead.
	rowNumber = regexp.MustCompile(`\s+at row \d+$`)
	// ownTable is the name of a temporary table, which MariaDB puts before a column's.
	ownTable = regexp.MustCompile("`[^`]+`\\.`" + connector.Reserved + "[^`]+`\\.")
)

func (e serverError) Error() string {
	return strings.Replace(ownTable.ReplaceAllString(rowNumber.ReplaceAllString(e.Message, ""), ""), "CONSTRAINT", "constraint", 1)
}

func (e serverError) Unwrap() error { return e.MySQLError }

// Discreet implements connector.Indiscreet. Values travel within the SQL, which a syntax error quotes.
func (e serverError) Discreet() string {
	const syntax = 1064
	text := fmt.Sprint("MySQL error ", e.Number)
	if slices.Contains(passing, e.Number) || (e.Number != syntax && e.hasState("08", "25", "28", "3D", "42")) {
		return e.Message + " (" + text + ")"
	}
	return text
}

func (e serverError) hasState(classes ...string) bool {
	return slices.Contains(classes, string(e.SQLState[:2]))
}

var (
	// passing are: a full disk or table, too many connections, shutdown, a lock's time-out, deadlock, a user's limit, KILL,
	// a table that changed meanwhile, a server that has become a replica, and a time limit.
	passing = []uint16{1021, 1114, 1040, 1203, 1053, 1205, 1213, 3058, 1226, 1317, 1927, 1412, 1615, 1290, 1836, 1969, 3024, 4031}
	// conflicts are a repeated key and a broken foreign key.
	conflicts = []uint16{1022, 1062, 1169, 1586, 1216, 1217, 1451, 1452, 1761, 1762}
	// rejections are faults of one record whose SQLSTATE does not say so: too large a row, a cut or wrong value, text that
	// cannot be converted, a missing value, a check, a trigger's SIGNAL, no partition, and bad JSON or geometry.
	rejections = []uint16{1118, 1265, 1366, 1411, 1300, 1977, 3854, 3988, 1364, 1369, 3819, 1644, 1526, 1748, 3157, 4037, 4038, 3643, 1301}
	// mistakes are faults of the SQL whose SQLSTATE is that of a record's: an ambiguous name, and a wrong number of columns.
	mistakes = []uint16{1052, 1058, 1136, 1222, 1241}
)

const packetTooLarge = 1153

var errTooLarge = connector.Rejected(errors.New("it is larger than the server's max_allowed_packet"))

// failure is classify for a call that may have been cancelled, which the server reports as a fault of its own.
func failure(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return classify(err)
}

// classify sorts an error into the contract's three kinds.
func classify(err error) error {
	if my, ok := errors.AsType[*mysql.MySQLError](err); ok {
		switch e := (serverError{my}); {
		case e.Number == packetTooLarge, slices.Contains(mistakes, e.Number), e.Number == 1290 && !strings.Contains(e.Message, "read-only"):
			return e
		case slices.Contains(passing, e.Number), e.hasState("08", "40"):
			return connector.Passing(e)
		case slices.Contains(conflicts, e.Number):
			return connector.Conflict(e)
		case slices.Contains(rejections, e.Number), e.hasState("21", "22", "23", "44", "45"):
			return connector.Rejected(e)
		default:
			return e
		}
	}
	switch {
	case errors.Is(err, mysql.ErrInvalidConn), errors.Is(err, driver.ErrBadConn), errors.Is(err, mysql.ErrPktSync):
		return connector.Passing(errors.New("the connection to the server was lost"))
	case errors.Is(err, mysql.ErrPktTooLarge):
		return errTooLarge
	default:
		return connector.ClassifyNetwork(err)
	}
}
