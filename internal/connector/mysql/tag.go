package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// A session has no name that another can read without privileges. So it shows its Tag by the named locks that it holds:
// one for its work, and one for each bit that is set in its fence.

const fenceBits = 63

// lockName is within the server's limit of 64 characters, and apart from the names of other databases.
func (l *link) lockName(name string) string {
	return fmt.Sprintf("sluice %x %s", xxhash.Sum64String(l.database), name)
}

func (l *link) workLock(id int64) string {
	return quoteText(fmt.Sprint(l.lockName(l.tag.Work), " ", id))
}

func bitLock(id int64, part byte, bit int) string {
	return fmt.Sprintf("'sluice %d %c%d'", id, part, bit)
}

// Retag implements connector.Tagger.
func (s *Session) Retag(ctx context.Context, tag connector.Tag) error {
	if s.tag.Work != "" {
		if err := s.run(ctx, "DO RELEASE_ALL_LOCKS()"); err != nil {
			return err
		}
	}
	if s.tag = tag; tag.Work == "" {
		return nil
	}
	var locks []string
	for part, n := range map[byte]int64{'r': tag.Fence.Run, 'a': tag.Fence.Attempt} {
		for bit := range fenceBits {
			if n>>bit&1 == 1 {
				locks = append(locks, bitLock(s.id, part, bit))
			}
		}
	}
	locks = append(locks, s.workLock(s.id)) // last, so that no half of a fence is seen
	return s.run(ctx, "DO GET_LOCK("+strings.Join(locks, ", 0), GET_LOCK(")+", 0)")
}

// Evict implements connector.Ledger.
func (s *Session) Evict(ctx context.Context) error {
	if s.tag.Work == "" {
		return nil
	}
	processes, err := s.listProcesses(ctx)
	if err != nil {
		return err
	}
	holders := make([]string, len(processes))
	for i := range holders {
		holders[i] = "IS_USED_LOCK(" + s.workLock(processes[i].id) + ")"
	}
	atWork, err := s.rows(ctx, "SELECT CONCAT_WS(' ', "+strings.Join(holders, ", ")+")")
	if err != nil {
		return err
	}
	for holder := range strings.FieldsSeq(atWork.Cell(0, 0).Raw()) {
		id := number(record.NewText(holder))
		if id == s.id {
			continue
		}
		rows, err := s.rows(ctx, "SELECT "+fenceOf(id, 'r')+", "+fenceOf(id, 'a')+", IS_USED_LOCK("+s.workLock(id)+")")
		if err != nil {
			return err
		}
		fence := connector.Fence{Run: number(rows.Cell(0, 0)), Attempt: number(rows.Cell(0, 1))}
		if rows.Cell(0, 2).IsNull() || !fence.Before(s.tag.Fence) {
			continue
		}
		const gone, notOurs = 1094, 1095
		err = s.run(ctx, fmt.Sprint("KILL ", id))
		if e, ok := errors.AsType[*mysql.MySQLError](err); err != nil && (!ok || (e.Number != gone && e.Number != notOurs)) {
			return err
		}
	}
	return nil
}

// fenceOf returns the expression of one number of another connection's fence.
func fenceOf(id int64, part byte) string {
	terms := make([]string, fenceBits)
	for bit := range terms {
		terms[bit] = fmt.Sprintf("(IS_USED_LOCK(%s) IS NOT NULL) << %d", bitLock(id, part, bit), bit)
	}
	return strings.Join(terms, " | ")
}
