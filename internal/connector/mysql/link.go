package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/liveness"
	"github.com/sluice/sluice/internal/record"
)

const (
	// cancelTimeout is how long the server gets to end a statement before the connection is cut.
	cancelTimeout = 2 * time.Second
	// pause is how long a statement gets to end before a KILL, or another.
	pause = 20 * time.Millisecond
	// forever is a year, in seconds. Only force ends a wait for a lock, or for a reader whose target is slow.
	forever = "31536000"
	utc     = "+00:00"
)

// conn is the driver's own connection. database/sql would add a pool that nothing here wants, and a copy of each value.
type conn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.Validator
}

// link is a connection, and the state that the sessions on it share.
type link struct {
	conn
	server
	// dialer opens auxiliary connections.
	dialer      driver.Connector
	socket      net.Conn
	monitor     liveness.Monitor
	connectedAt time.Time
	isClosed    bool
	timeout     time.Duration
	// address names the server, and database is the URL's.
	address, database string
	// life is the context of every call to the driver, which answers its end by cutting the connection.
	life context.Context
	cut  context.CancelFunc

	tag      connector.Tag
	readOnly bool
	// inUTC is the session's present time zone. local says that the caller wants the server's own.
	inUTC, local bool
	// inTransaction is true from the driver's Begin to its Commit or Rollback.
	inTransaction bool
	// wrote says that the transaction holds data, which DDL would commit without its checkpoint.
	wrote      bool
	savepoints int
	// epilogue is the statements to run once the transaction has ended, and dropped the tables to drop if it has committed.
	epilogue, dropped []string
	// temporaries holds how many rows each temporary table has been given.
	temporaries map[string]int
	// soiled says that a user's statement may have changed the session.
	soiled bool
	lent   atomic.Bool
}

// server is what a connection learns at its start.
type server struct {
	id int64
	// identity tells apart the servers behind one address.
	identity           string
	isMaria, isReplica bool
	// location is the value of serverLocation.
	location        string
	ignoresNameCase bool
	// zone is the default time zone, and zoneName what it stands for.
	zone, zoneName string
	// mode is the default sql_mode.
	mode      []string
	loads     bool
	maxPacket int
}

const identity = "CONCAT(@@hostname, ':', @@port)"

func connect(ctx context.Context, cfg connector.Config) (*link, error) {
	a, err := parseURL(cfg.URL)
	if err != nil {
		return nil, err
	}
	if err := a.locate(connector.Config{Dir: cfg.Dir}); err != nil { // ConfineURL has had its say
		return nil, err
	}
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	l := &link{address: a.server(), database: config.DBName, timeout: a.timeout, temporaries: map[string]int{}}
	if l.dialer, err = mysql.NewConnector(config); err != nil {
		return nil, err
	}
	l.monitor.SetOptions(cfg.Liveness)
	l.conn, err = l.dialMonitored(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to %s/%s: %w", l.address, l.database, failure(ctx, err))
	}
	l.life, l.cut = context.WithCancel(context.Background())
	if err := l.setUp(ctx); err != nil {
		return nil, errors.Join(err, l.close())
	}
	l.startMonitor()
	return l, nil
}

func (l *link) dial(ctx context.Context, dialer driver.Connector) (conn, error) {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	opened, err := dialer.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return opened.(conn), nil
}

// syntaxModes are kept as the server has them, so that a user's SQL means what it does in the mysql command.
var syntaxModes = []string{"PIPES_AS_CONCAT", "NO_BACKSLASH_ESCAPES", "HIGH_NOT_PRECEDENCE", "IGNORE_SPACE", "NO_UNSIGNED_SUBTRACTION", "REAL_AS_FLOAT"}

// setUp makes the server refuse a value that it would otherwise cut or replace, however it is configured.
func (l *link) setUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	rows, err := l.rows(ctx, "SELECT CONNECTION_ID(), "+identity+", version(), @@time_zone, IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone),"+
		" @@sql_mode, @@local_infile, @@max_allowed_packet, @@max_error_count, @@lower_case_table_names, "+serverLocation+
		", "+isReadOnly+" LIMIT 1") // which overrides sql_select_limit
	if err != nil {
		return err
	}
	row := rows.Row(0)
	l.server = server{
		id: number(row[0]), identity: row[1].Raw(), isMaria: strings.Contains(row[2].Raw(), "MariaDB"), zone: row[3].Raw(), zoneName: row[4].Raw(),
		mode: strings.Split(row[5].Raw(), ","), loads: number(row[6]) == 1, maxPacket: int(number(row[7])),
		ignoresNameCase: number(row[9]) != 0, location: row[10].Raw(), isReplica: number(row[11]) == 1,
	}
	mode := slices.DeleteFunc(slices.Clone(l.mode), func(m string) bool { return !slices.Contains(syntaxModes, m) })
	mode = append(mode, "ANSI_QUOTES", "STRICT_ALL_TABLES", "ERROR_FOR_DIVISION_BY_ZERO", "NO_AUTO_VALUE_ON_ZERO", "NO_ENGINE_SUBSTITUTION")
	own := "information_schema_stats_expiry = 0"
	if l.isMaria {
		own = byIndex
	}
	if number(row[8]) < 64 { // warnings must be readable, but MySQL lets only an admin set this
		own += ", max_error_count = 64"
	}
	l.inUTC = true
	return l.run(ctx, "SET NAMES utf8mb4, sql_mode = '"+strings.Join(mode, ",")+"', time_zone = '"+utc+"', autocommit = 1, completion_type = 0, sql_notes = 1,"+
		" sql_safe_updates = 0, sql_auto_is_null = 0, max_sort_length = 8192, sort_buffer_size = 8388608, "+
		l.getLimitAssignments()+", "+own,
		"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
}

// number reads a count, which the server may give as unsigned and so as a decimal.
func number(v record.Value) int64 {
	n, _ := record.Convert(v, &record.Type{Kind: record.Int}, record.Notation{}) // NULL counts as 0
	return n.Int()
}

// close also kills a thread that may hold locks, since a dead connection does not carry the close.
func (l *link) close() error {
	defer l.cut()
	mayHoldLocks := !l.isClosed && l.id != 0 && (l.inTransaction || !l.IsValid())
	l.isClosed = true
	err := l.Close()
	if mayHoldLocks {
		liveness.TerminateSession(l.killThread)
	}
	return err
}

func (l *link) setReadOnly(ctx context.Context, readOnly bool) error {
	if l.readOnly == readOnly {
		return nil
	}
	if l.readOnly = readOnly; readOnly {
		return l.run(ctx, "SET SESSION TRANSACTION READ ONLY")
	}
	return l.run(ctx, "SET SESSION TRANSACTION READ WRITE")
}

// call gives a call to the driver the context's cancellation. The driver would only hang up, and leave the statement running.
func (l *link) call(ctx context.Context, do func() error) error {
	if err := ctx.Err(); err != nil {
		return classify(err)
	}
	return l.watch(ctx, do)
}

// watch is call for what must be done even if the context has ended.
func (l *link) watch(ctx context.Context, do func() error) error {
	returned, ended := make(chan struct{}), make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		defer close(ended)
		l.interrupt(returned)
	})
	err := do()
	if close(returned); !disarm() {
		<-ended
		err = cmp.Or(err, ctx.Err()) // an interrupted function, such as SLEEP, just returns
	}
	return failure(ctx, err)
}

// interrupt ends the connection's statement from another connection. It keeps at it until the call has returned,
// since the server forgets a KILL that comes before the statement.
func (l *link) interrupt(returned <-chan struct{}) {
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	other, err := l.openAuxiliary(ctx)
	if err == nil {
		defer other.Close()
		if !other.isSameServer {
			err = errors.New("the number would be that of somebody else's connection")
		}
	}
	for err == nil {
		_, err = other.ExecContext(ctx, fmt.Sprint("KILL QUERY ", l.id), nil)
		select {
		case <-returned:
			return
		case <-time.After(pause):
		}
	}
	l.cut()
}

// exec runs a statement in whichever time zone the session has.
func (l *link) exec(ctx context.Context, sql string) (result driver.Result, err error) {
	err = l.call(ctx, func() error {
		result, err = l.ExecContext(l.life, sql, nil)
		return err
	})
	return result, err
}

func (l *link) run(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := l.exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}
