package mapping

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// mostGuards bounds one request's share of the server's table of locks. Beyond it, one lock covers a table.
const mostGuards = 256

var updatedTable = regexp.MustCompile("(?i)\\bupdate\\s+(?:only\\s+)?(?:\\S+\\.)?[\"`]?(\\w+)")

// lockUpdated has a service lock what it reads of the tables that it updates, or two requests could read a total and one lose its update.
func (p *program) lockUpdated() {
	statements := updatedTable.FindAllStringSubmatch(strings.Join(p.statements, "\n"), -1)
	for _, t := range p.tables {
		executes := slices.ContainsFunc(statements, func(found []string) bool { return strings.EqualFold(found[1], t.entity.Name) })
		t.locked = (t.updates || executes) && t.link.within != nil && !t.entity.Borrows // not every view can be locked
	}
}

// guard makes requests that match a written table by the same values take turns, where there may be no row to lock.
// Otherwise two could both find none and both create it.
func (w *window) guard(t *table, match []assignment, values []record.Value) error {
	locker, locks := t.link.Source.(connector.Locker)
	if !w.serves || !t.writes || (t.locked && !t.comeAndGo) || !locks {
		return nil
	}
	tableHash := xxhash.Sum64String(t.link.Source.(connector.Locator).Location().Schema + t.entity.Name)
	matchHash, columns := tableHash, make([]string, len(match))
	for i := range match { // a sum, so that the order of the columns does not matter
		matchHash += xxhash.Sum64(appendLikeness([]byte(match[i].column.Name+"="), &match[i].column, values[i]))
		columns[i] = match[i].column.Name
	}
	tableLock, matchLock := int64(tableHash>>1), int64(matchHash>>1)
	sharedLocker, canEscalate := locker.(connector.SharedLocker)
	isUnique := t.entity.IsUnique(columns)
	w.guards++
	switch isOverLimit := w.guards > mostGuards; {
	case isOverLimit && isUnique: // the index rejects a duplicate
		return nil
	case isUnique, !canEscalate:
		return locker.Lock(w.ctx, matchLock)
	case isOverLimit:
		return locker.Lock(w.ctx, tableLock)
	}
	// matchLock is first, so that a request that waits for it does not block its holder's escalation.
	if err := locker.Lock(w.ctx, matchLock); err != nil {
		return err
	}
	return sharedLocker.LockShared(w.ctx, tableLock)
}
