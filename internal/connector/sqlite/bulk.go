package sqlite

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// bulk runs inserts and scans through SQLite's own interface. The driver boxes, allocates and frees every value,
// and searches for each argument's place, which takes longer than the work itself.
type bulk struct {
	tls        *libc.TLS
	db         uintptr
	statements map[string]uintptr
	// arena is SQLite's memory for the texts of one statement, and texts is the part that they fill.
	arena uintptr
	texts []byte
	// pages outlasts a scan, which may start again for each page.
	pages sqldb.Pages
}

// newBulk takes the handle of the driver's connection, which the driver does not export.
func newBulk(c conn) *bulk {
	return &bulk{tls: libc.NewTLS(), db: uintptr(reflect.ValueOf(c).Elem().FieldByName("db").Uint()), statements: map[string]uintptr{}}
}

// bulkError is like the driver's.
type bulkError struct {
	code int
	text string
}

func (e *bulkError) Error() string { return e.text }
func (e *bulkError) Code() int     { return e.code }

func (b *bulk) fault(code int32) error {
	kind, message := libc.GoString(lib.Xsqlite3_errstr(b.tls, code)), libc.GoString(lib.Xsqlite3_errmsg(b.tls, b.db))
	return &bulkError{code: int(code), text: fmt.Sprintf("%s: %s (%d)", kind, message, code)}
}

func (b *bulk) prepare(sql string) (uintptr, error) {
	if statement, ok := b.statements[sql]; ok {
		return statement, nil
	}
	if len(b.statements) >= mostIdle {
		b.forget()
	}
	statement, err := b.compile(sql)
	if err == nil {
		b.statements[sql] = statement
	}
	return statement, err
}

func (b *bulk) compile(sql string) (uintptr, error) {
	text, err := libc.CString(sql)
	if err != nil {
		return 0, err
	}
	defer libc.Xfree(b.tls, text)
	const pointer = 8
	out := b.tls.Alloc(pointer)
	defer b.tls.Free(pointer)
	if code := lib.Xsqlite3_prepare_v2(b.tls, b.db, text, -1, out, 0); code != lib.SQLITE_OK {
		return 0, b.fault(code)
	}
	return libc.AtomicLoadPUintptr(out), nil
}

// hold takes the connection's mutex until the function that it returns is called. Each call within then takes it cheaply.
func (b *bulk) hold() (release func()) {
	mutex := lib.Xsqlite3_db_mutex(b.tls, b.db)
	lib.Xsqlite3_mutex_enter(b.tls, mutex)
	return func() { lib.Xsqlite3_mutex_leave(b.tls, mutex) }
}

// reserve makes room for the texts of the values.
func (b *bulk) reserve(values []record.Value) error {
	const longestSpelling, usual = 48, 1 << 20
	size := longestSpelling * (len(values) + 1)
	for i := range values {
		size += len(values[i].Raw())
	}
	if size > cap(b.texts) || (size < usual && cap(b.texts) > 2*usual) {
		libc.Xfree(b.tls, b.arena)
		if b.arena, b.texts = libc.Xmalloc(b.tls, libc.Tsize_t(2*size)), nil; b.arena == 0 {
			return errors.New("out of memory")
		}
		b.texts = libc.GoBytes(b.arena, 2*size)
	}
	b.texts = b.texts[:0]
	return nil
}

// bindAll gives a statement a value for each of its placeholders. lifetime is SQLite's word for whether to copy them.
func (b *bulk) bindAll(statement uintptr, values []record.Value, lifetime uintptr) error {
	if err := b.reserve(values); err != nil {
		return err
	}
	for i := range values {
		if code := b.bind(statement, int32(i+1), values[i], lifetime); code != lib.SQLITE_OK {
			return b.fault(code)
		}
	}
	return nil
}

// run executes a statement that yields nothing.
func (b *bulk) run(statement uintptr, values []record.Value) error {
	defer b.hold()()
	if err := b.bindAll(statement, values, lib.SQLITE_STATIC); err != nil {
		return err
	}
	defer lib.Xsqlite3_reset(b.tls, statement)
	if code := lib.Xsqlite3_step(b.tls, statement); code != lib.SQLITE_DONE {
		return b.fault(code)
	}
	return nil
}

// bind stores a value as the function of that name does.
func (b *bulk) bind(statement uintptr, place int32, v record.Value, lifetime uintptr) int32 {
	start := len(b.texts)
	switch kind := v.Kind(); {
	case kind == record.Null:
		return lib.Xsqlite3_bind_null(b.tls, statement, place)
	case kind == record.Bool || kind == record.Int:
		return lib.Xsqlite3_bind_int64(b.tls, statement, place, v.Int())
	case kind == record.Float && !math.IsNaN(v.Float()):
		return lib.Xsqlite3_bind_double(b.tls, statement, place, v.Float())
	case kind == record.Bytes:
		b.texts = append(b.texts, v.Raw()...)
		return lib.Xsqlite3_bind_blob64(b.tls, statement, place, b.arena+uintptr(start), uint64(len(b.texts)-start), lifetime)
	default:
		b.texts = v.AppendText(b.texts)
		return lib.Xsqlite3_bind_text64(b.tls, statement, place, b.arena+uintptr(start), uint64(len(b.texts)-start), lifetime, lib.SQLITE_UTF8)
	}
}

// watch interrupts the statement when the context ends, until the function that it returns is called.
func (b *bulk) watch(ctx context.Context) (stop func()) {
	interrupted := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		tls := libc.NewTLS()
		defer tls.Close()
		lib.Xsqlite3_interrupt(tls, b.db)
	})
	return func() {
		if !disarm() {
			<-interrupted
		}
	}
}

func (b *bulk) forget() {
	for _, statement := range b.statements {
		lib.Xsqlite3_finalize(b.tls, statement) // it could only repeat the error of its last run
	}
	clear(b.statements)
}

func (b *bulk) close() {
	b.forget()
	libc.Xfree(b.tls, b.arena)
	b.tls.Close()
}
