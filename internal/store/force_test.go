package store

import (
	"database/sql"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/sluice/sluice/workflows/wire"
)

func TestTheFirstForceHasItsOwnRequesterAndTime(t *testing.T) {
	s := running(t)
	for i, stop := range []wire.Stop{{By: "dana"}, {By: "eli", Force: true}, {By: "fay", Force: true}} {
		must(t, s.NoteStop(t.Context(), "r1", Stop{Stop: stop, At: morning.Add(time.Duration(i) * time.Second)}))
	}
	if run := read(t, s); run.StoppedBy != "dana" || run.ForcedBy != "eli" || !run.ForcedAt.Equal(morning.Add(time.Second)) {
		t.Errorf("got %+v", run)
	}
}

func TestTheMigrationRevokesOnlyTheTokensOfRemovedPackages(t *testing.T) {
	home := t.TempDir()
	database, err := sql.Open("sqlite", filepath.Join(home, "sluice.db"))
	must(t, err)
	defer database.Close()
	files, err := fs.Sub(migrations, "migrations")
	must(t, err)
	provider, err := goose.NewProvider(goose.DialectSQLite3, database, files, goose.WithDisableGlobalRegistry(true))
	must(t, err)
	_, err = provider.UpTo(t.Context(), 5)
	must(t, err)
	_, err = database.ExecContext(t.Context(), `
		INSERT INTO users (email, role, added_at) VALUES ('dana', 'admin', 1);
		INSERT INTO solutions (name, definition, queue, dir, file, target_digest, resume_command, package, removed)
		VALUES ('applied', '', '', '', '', '', '', TRUE, FALSE), ('removed', '', '', '', '', '', '', TRUE, TRUE);
		INSERT INTO tokens (id, hash, email, package, created_at)
		VALUES ('1', '1', 'dana', '', 1), ('2', '2', 'dana', 'applied', 1), ('3', '3', 'dana', 'removed', 1)`)
	must(t, err)

	tokens, err := open(t, home).Tokens(t.Context(), "", 10)
	if err != nil || len(tokens) != 2 || tokens[0].Package != "" || tokens[1].Package != "applied" {
		t.Errorf("got %+v, %v", tokens, err)
	}
}
