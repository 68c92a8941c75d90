package mysql

import (
	"context"
	"time"
)

// process is one row of SHOW PROCESSLIST.
type process struct {
	id                   int64
	user, command, state string
	// age is the time in the current command, truncated to seconds.
	age time.Duration
}

// listProcesses returns the user's own connections, and with the PROCESS privilege every connection.
// MySQL's information_schema.processlist fails while any statement on the server holds an emoji.
func (l *link) listProcesses(ctx context.Context) ([]process, error) {
	rows, err := l.rows(ctx, "SHOW PROCESSLIST")
	processes := make([]process, rows.Len())
	for i := range processes {
		row := rows.Row(i)
		processes[i] = process{
			id: number(row[0]), user: row[1].Raw(), command: row[4].Raw(), state: row[6].Raw(),
			age: time.Duration(number(row[5])) * time.Second,
		}
	}
	return processes, err
}

// GetOldestStatementAge implements connector.UncommittedReader.
func (s *Session) GetOldestStatementAge(ctx context.Context) (time.Duration, error) {
	processes, err := s.listProcesses(ctx)
	var oldest time.Duration
	for _, p := range processes {
		isReplicaThread := p.user == "system user"
		if p.id != s.id && !isReplicaThread && (p.command == "Query" || p.command == "Execute") {
			oldest = max(oldest, p.age+time.Second)
		}
	}
	return oldest, err
}

// ReadUncommitted implements connector.UncommittedReader. It needs no privilege, unlike the list of transactions.
func (s *Session) ReadUncommitted(ctx context.Context, read func() error) error {
	wasSoiled := s.soiled
	s.soiled = true // until the isolation level is restored
	if err := s.run(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED"); err != nil {
		return err
	}
	if err := read(); err != nil {
		return err
	}
	if err := s.run(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"); err != nil {
		return err
	}
	s.soiled = wasSoiled
	return nil
}
