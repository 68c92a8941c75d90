package mysql

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

const (
	// worthLoading is the fewest rows for which LOAD DATA repays its extra round trip.
	worthLoading = 32
	// statementBytes is the size at which an INSERT is sent.
	statementBytes = 512 << 10
)

func (d sqlDriver) Insert(ctx context.Context, in sqldb.Insert) error {
	_, err := d.insert(ctx, in)
	return err
}

// insert returns the AUTO_INCREMENT number of a single row.
func (s *Session) insert(ctx context.Context, in sqldb.Insert) (id int64, err error) {
	in.Rows, s.wrote = encodeLatin1Columns(in.Columns, in.Rows.Unpacked()), s.inTransaction
	if err := in.RejectNullAutoIncrement(); err != nil {
		return 0, err
	}
	largest, err := s.vet(in)
	if err == nil {
		err = s.useZone(ctx, s.local && !slices.ContainsFunc(in.Columns, isZoned))
	}
	if err != nil {
		return 0, err
	}
	if s.mayLoad(in) && (in.Rows.Len() >= worthLoading || largest > s.maxPacket/4) {
		return s.load(ctx, in)
	}
	head := "INSERT INTO " + in.Table + " (" + in.ColumnList() + ") VALUES "
	var b []byte
	for row, first := 0, 0; row < in.Rows.Len(); row++ {
		if row == first {
			b = append(b[:0], head...)
		}
		if b = appendTuple(b, in, row); row+1 < in.Rows.Len() && len(b) < statementBytes && len(b)+2*largest < s.maxPacket/2 {
			b = append(b, ',')
			continue
		}
		if id, err = s.put(ctx, string(b), row+1-first); err != nil {
			return 0, err
		}
		first = row + 1
	}
	return id, nil
}

func appendTuple(b []byte, in sqldb.Insert, row int) []byte {
	b = append(b, '(')
	for i, v := range in.Rows.Row(row) {
		if i > 0 {
			b = append(b, ',')
		}
		if kind := v.Kind(); kind == record.Date || kind.IsClock() { // the server parses these quicker without a type
			b = append(appendBare(append(b, '\''), v), '\'')
		} else {
			b = appendLiteral(b, v)
		}
	}
	if in.Number != nil {
		b = strconv.AppendInt(append(b, ','), in.Number(row), 10)
	}
	return append(b, ')')
}

// put runs a statement that adds rows, and takes any warning as a rejection. Even in strict mode, rounding a decimal
// or cutting trailing spaces is only a note, and LOAD DATA LOCAL turns every error into a warning and carries on.
func (s *Session) put(ctx context.Context, sql string, rows int) (id int64, err error) {
	result, err := s.exec(ctx, sql)
	if err != nil {
		return 0, err
	}
	warnings, err := s.rows(ctx, "SHOW WARNINGS")
	if err != nil {
		return 0, err
	}
	const unsafeForLog = 1592
	for i := range warnings.Len() {
		if code := uint16(number(warnings.Cell(i, 1))); code != unsafeForLog {
			warning := &mysql.MySQLError{Number: code, SQLState: [5]byte{'2', '2'}, Message: warnings.Cell(i, 2).Raw()}
			return 0, classify(warning)
		}
	}
	if added, _ := result.RowsAffected(); added != int64(rows) {
		return 0, connector.Rejected(fmt.Errorf("the server took %d of %d rows", added, rows))
	}
	return result.LastInsertId()
}
