package sqlite

import (
	"cmp"
	"context"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// scan is a long query, read through SQLite's own interface.
type scan struct {
	*bulk
	statement uintptr
	width     int32
	// ahead says that the statement stands on a row that has not been read.
	ahead bool
}

// transient has SQLite copy an argument, which must outlast the arena's next use.
const transient = ^uintptr(0)

func (b *bulk) scan(ctx context.Context, r sqldb.Request) (sqldb.Stream, error) {
	defer b.watch(ctx)()
	statement, err := patiently(ctx, func() (uintptr, error) { return b.compile(r.SQL) })
	if err != nil {
		return nil, err
	}
	s := &scan{bulk: b, statement: statement, width: lib.Xsqlite3_column_count(b.tls, statement)}
	if err = b.bindAll(statement, r.Args, transient); err == nil {
		s.ahead, err = patiently(ctx, s.step)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *scan) step() (bool, error) {
	switch code := lib.Xsqlite3_step(s.tls, s.statement); code {
	case lib.SQLITE_ROW, lib.SQLITE_DONE:
		return code == lib.SQLITE_ROW, nil
	default:
		return false, s.fault(code)
	}
}

func (s *scan) Next(ctx context.Context, limit connector.Limit) (record.Batch, bool, error) {
	defer s.watch(ctx)()
	defer s.hold()()
	s.pages.Begin(limit, int(s.width))
	var err error
	for s.ahead && !s.pages.IsFull() {
		for i := range s.width {
			s.pages.Add(s.stored(lib.Xsqlite3_column_value(s.tls, s.statement, i)))
		}
		s.ahead, err = s.step()
	}
	if err = cmp.Or(ctx.Err(), classify(err)); err != nil {
		return record.Batch{}, false, err
	}
	return s.pages.End(), !s.ahead, nil
}

// stored reads a value as the function of that name does.
func (s *scan) stored(value uintptr) record.Value {
	switch lib.Xsqlite3_value_type(s.tls, value) {
	case lib.SQLITE_INTEGER:
		return record.NewInt(lib.Xsqlite3_value_int64(s.tls, value))
	case lib.SQLITE_FLOAT:
		return record.NewFloat(lib.Xsqlite3_value_double(s.tls, value))
	case lib.SQLITE_TEXT:
		text := lib.Xsqlite3_value_text(s.tls, value)
		return record.NewText(s.pages.Keep(libc.GoBytes(text, int(lib.Xsqlite3_value_bytes(s.tls, value)))))
	case lib.SQLITE_BLOB:
		blob := lib.Xsqlite3_value_blob(s.tls, value)
		return record.NewBytes(libc.GoBytes(blob, int(lib.Xsqlite3_value_bytes(s.tls, value))))
	default:
		return record.Value{}
	}
}

func (s *scan) Close() error {
	lib.Xsqlite3_finalize(s.tls, s.statement) // it could only repeat the error of its last step
	s.statement, s.ahead = 0, false
	return nil
}
