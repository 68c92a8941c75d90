package examiner

import (
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/launcher"
	"github.com/sluice/sluice/internal/testenv"
)

func TestATextIndexThatTheServerHasChangedIsNoDamage(t *testing.T) {
	t.Chdir(t.TempDir())
	server := testenv.Connect(t, "sqlite:"+launcher.DatabaseFile)
	server.Exec("PRAGMA journal_mode = wal; PRAGMA synchronous = off; CREATE VIRTUAL TABLE words USING fts5(word)")
	e, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	defer e.db.Close()
	var examining errgroup.Group
	var done atomic.Bool
	examining.Go(func() (err error) {
		defer done.Store(true)
		for turn := 0; turn < 50 && err == nil; turn++ {
			err = e.Examine()
		}
		return err
	})
	for !done.Load() {
		server.Exec("REPLACE INTO words (rowid, word) VALUES (abs(random()) % 100, hex(random()))")
	}
	if err := examining.Wait(); err != nil {
		t.Error(err)
	}
}
