// Package examiner looks for damage in the embedded server's database, which Temporal would answer with retries for ever.
// It links none of the server.
package examiner

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap/zapcore"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/sluice/sluice/internal/launcher"
)

// Examiner has the database of the current folder.
type Examiner struct{ db *sql.DB }

// Open leaves its connection open for good: closing the last one would have SQLite sync the whole log.
func Open() (Examiner, error) {
	db, err := sql.Open("sqlite", "file:"+launcher.DatabaseFile+"?mode=rw&_pragma=busy_timeout(5000)")
	return Examiner{db}, err
}

// Glance finds a file that is cut short, is no database, or was never set up to its end. It takes no time.
func (e Examiner) Glance() error {
	return e.ask("SELECT coalesce(max('ok'), 'it has no namespace') FROM namespaces WHERE name = '" + client.DefaultNamespace + "'")
}

// Examine reads the whole file. It takes a new connection and one snapshot, since SQLite checks a text index against
// what the connection last saw of it, and so finds damage in one that the server has merely changed.
func (Examiner) Examine() error {
	fresh, err := Open()
	if err != nil {
		return err
	}
	defer fresh.db.Close()
	return fresh.ask("BEGIN; SELECT count(*) FROM sqlite_schema; PRAGMA integrity_check(1)")
}

// ask condemns the database unless the answer is ok, or what kept it from answering was no fault of the file's.
func (e Examiner) ask(query string) error {
	var verdict string
	err := e.db.QueryRowContext(context.Background(), query).Scan(&verdict)
	if coded, ok := errors.AsType[*sqlite.Error](err); ok {
		switch coded.Code() & 0xff {
		case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB, codes.SQLITE_ERROR:
			return launcher.Condemn(err)
		}
	}
	if err == nil && verdict != "ok" {
		return launcher.Condemn(errors.New(verdict))
	}
	return err
}

// Watch returns a hook for the log, since Temporal tells of damage nowhere else, and in many words.
// Any error leads to an examination, for at most a hundredth of the time, and the server ends if that finds damage.
func (e Examiner) Watch() func(zapcore.Entry) error {
	suspicions := make(chan struct{}, 1)
	go func() {
		for range suspicions {
			began := time.Now()
			if err := e.Examine(); errors.Is(err, launcher.ErrCondemned) {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1) // a user starts it again
			}
			time.Sleep(100 * time.Since(began))
		}
	}()
	return func(entry zapcore.Entry) error {
		if entry.Level > zapcore.ErrorLevel { // the process is about to end
			return e.Examine()
		}
		if entry.Level == zapcore.ErrorLevel {
			select {
			case suspicions <- struct{}{}:
			default:
			}
		}
		return nil
	}
}
