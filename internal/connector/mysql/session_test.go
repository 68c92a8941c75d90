package mysql_test

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/mysql"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://u:CANARY/a+b@host/db": "malformed", "mysql://u:12/CANARY@host/db": "malformed", "mysql://u:1#CANARY@host/db": "malformed",
		"mysql://u:CANARY@tcp(host:3306)/db": "malformed", "mysql://u:CANARY@host/db?allowAllFiles=true": "unknown setting", "mysql://u@host/db?CANARY": "unknown setting",
		"mysql://u:CANARY@host/db?ssl-mode=CANARY": "verify_identity", "mysql://host/db?ssl-mode=verify_ca": "needs ssl-ca",
		"mysql://host/db?ssl-mode=required&ssl-ca=ca.pem": "would not use it", "mysql://host/db?ssl-key=k": "together", "mysql://host/db?connect-timeout=x": "seconds",
	} {
		expectError(t, mysql.CheckURL(address), want)
	}
}

func TestAStoredSolutionsURLNamesOnlyFilesOfItsAgent(t *testing.T) {
	root := t.TempDir()
	cfg := connector.Config{Dir: root, Confine: &connector.Confinement{Root: root}}
	for _, settings := range []string{"ssl-ca=../ca.pem", "ssl-cert=c&ssl-key=..%2Fk", "socket=../socket"} {
		cfg.URL = "mysql://u:CANARY@host/db?" + settings
		_, err := mysql.ConfineURL(cfg)
		expectError(t, err, "outside the Agent's --dir")
	}
	cfg.URL = "mysql://u@host/db?ssl-ca=ca.pem&ssl-ca=../second.pem"
	if got, err := mysql.ConfineURL(cfg); got != "mysql://u@host/db?ssl-ca="+url.QueryEscape(filepath.Join(root, "ca.pem")) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAWrongPasswordOrCertificateIsFinal(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	for _, address := range []string{strings.Replace(db.URL, "@", ":CANARY@", 1), db.URL + "_missing", db.URL + "?ssl-mode=verify_identity"} {
		_, err := mysql.Open(t.Context(), connector.Config{URL: address})
		if expectError(t, err, "connect to mysql://"); connector.IsPassing(err) {
			t.Errorf("%v may pass", err)
		}
	}
}

func TestTheServerIsGivenNoFile(t *testing.T) {
	t.Parallel()
	db, path := testenv.MySQL(t), filepath.Join(t.TempDir(), "private")
	must(t, os.WriteFile(path, []byte("text\n"), 0o600))
	db.Exec("CREATE TABLE t (v text)")
	s, load := writer(t, db), "LOAD DATA LOCAL INFILE '"+path+"' INTO TABLE t"
	_, err := s.Prepare(t.Context(), load)
	expectError(t, err, "LOAD is not allowed")
	if err := s.Run(t.Context(), load); err == nil { // the server then asks for the file, as any server may
		t.Error("the file was sent")
	}
	db.Expect("SELECT count(*) FROM t", "0")
}

func TestAStatementThatWouldCommitOrLoosenTheSessionIsRefused(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Numbers("t", 1)
	s := writer(t, db)
	for _, statement := range []string{"TRUNCATE t", "CREATE TABLE u (id int)", "LOCK TABLES t WRITE", "SET autocommit = 1", "SET @@session.sql_mode = ''", "SELECT /*! 1, */ 2"} {
		_, err := s.Prepare(t.Context(), statement)
		expectError(t, err, "not allowed")
	}
}

func TestAUsersSQLMeansWhatItDoesOnTheServer(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec(`CREATE TABLE t (id int, note text, made datetime DEFAULT CURRENT_TIMESTAMP, at timestamp NULL);
		INSERT INTO t (id, note, at) VALUES (1, 'note', '2027-01-01'), (2, 'it''s "$1;', NULL)`)
	s := writer(t, db)
	s.UseZone("+05:00")
	rows, err := s.Execute(t.Context(), "SELECT `id`, 5--$1, at FROM t WHERE note IN (\"note\", \"it's \\\"$1;\") # $2; it's\n ORDER BY id LIMIT $1", record.NewInt(2))
	must(t, err)
	expect(t, rows, "[[1 7 2027-01-01 00:00:00+00:00] [2 7 NULL]]")
	e := describe(t, s, "t")
	expect(t, scan(t, s, connector.Query{Entity: e, Where: `at = "2027-01-01 05:00:00"`}).Project([]int{0, 3}), "[[1 2027-01-01 00:00:00+00:00]]")
	expectError(t, s.Validate(t.Context(), connector.Query{Entity: e, Columns: e.Columns, Where: "id > 0", Key: []string{"id", "at"}}), "the TIMESTAMP at cannot be in its key")
	must(t, create(t, s, e, 1, record.NewInt(3)))
	db.Expect("SELECT round(timestampdiff(MINUTE, utc_timestamp(), made) / 60) FROM t WHERE id = 3", "5")
	now, err := s.Now(t.Context())
	if _, offset := now.Zone(); err != nil || offset != 5*60*60 {
		t.Errorf("the server's time is %v, %v", now, err)
	}
}

func TestATableWithoutTransactionsIsASourceButNoTarget(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (id int) ENGINE = MyISAM; INSERT INTO t VALUES (1)")
	s := writer(t, db)
	e := describe(t, s, "t")
	expectError(t, create(t, s, e, 1, record.NewInt(2)), "ENGINE = InnoDB")
	expectError(t, s.NewScratch(t.Context(), connector.Scratch{ID: "x", Entity: e, Columns: e.Columns}), "ENGINE = InnoDB")
	expect(t, scan(t, s, connector.Query{Entity: e}), "[[1]]")
}

func TestSweepingAndDroppingTheScratchTableCommitNothing(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Numbers("t", 3)
	s, ctx := writer(t, db), t.Context()
	e := describe(t, s, "t")
	scratch := connector.Scratch{ID: "x", Entity: e, Columns: e.Columns[:1]}
	must(t, s.NewScratch(ctx, scratch))
	fenced := s.Transact(ctx, func() error {
		_, err := s.Sweep(ctx, scratch, false)
		return errors.Join(err, s.Subtract(ctx, scratch), s.DropScratch(ctx, scratch), connector.ErrFenced)
	})
	if fenced.Error() != connector.ErrFenced.Error() {
		t.Error(fenced)
	}
	db.ExpectExact("t", 3)
	db.Expect("SELECT count(*) FROM _sluice_scratch_x", "0")
}

func TestOnlyARunCreatesAMissingSchema(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	cfg := connector.Config{URL: db.URL[:strings.LastIndexByte(db.URL, '/')], Schema: db.Query("SELECT database()") + " 2"}
	_, err := mysql.Open(t.Context(), cfg)
	expectError(t, err, "has no database")
	cfg.Access = connector.ReadWrite
	s := open(t, cfg)
	db.Expect("SHOW DATABASES LIKE '" + cfg.Schema + "'")
	_, err = s.Take(t.Context(), connector.CheckpointKey{Step: "step"}, connector.Fence{})
	must(t, err)
	db.Expect(`SELECT step FROM "`+cfg.Schema+`"._sluice_checkpoints`, "step")
	db.Exec(`DROP DATABASE "` + cfg.Schema + `"`)
}

func TestALockIsHeldUntilItsTransactionEnds(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	first, second, ctx, taken := writer(t, db), writer(t, db), t.Context(), make(chan error)
	must(t, first.Transact(ctx, func() error {
		must(t, first.Lock(ctx, 7))
		go func() { taken <- second.Transact(ctx, func() error { return second.Lock(ctx, 7) }) }()
		db.Await("SELECT count(*) FROM information_schema.processlist WHERE db = database() AND state = 'User lock'", "1")
		return nil
	}))
	must(t, <-taken)
}

func TestADiscreetErrorQuotesNoValue(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (k varchar(9) PRIMARY KEY); INSERT INTO t VALUES ('CANARY')")
	s := writer(t, db)
	for _, statement := range []string{"INSERT INTO t VALUES ($1)", "SELECT FROM $1"} {
		_, err := s.Execute(t.Context(), statement, record.NewText("CANARY"))
		if e, ok := errors.AsType[connector.Indiscreet](err); !ok || strings.Contains(e.Discreet(), "CANARY") {
			t.Errorf("%s gave %v", statement, err)
		}
	}
}

func TestAFewRowsAreMatchedWithoutReadingTheTable(t *testing.T) {
	t.Parallel()
	const rows = 5000
	db := testenv.MySQL(t)
	db.Numbers("t", rows)
	s, ctx := writer(t, db), t.Context()
	e := describe(t, s, "t")
	read := func() int64 {
		counts, err := s.Execute(ctx, "SHOW SESSION STATUS LIKE 'Handler_read_rnd_next'")
		must(t, err)
		n, err := strconv.ParseInt(counts.Cell(0, 1).Raw(), 10, 64)
		must(t, err)
		return n
	}
	before, given := read(), record.NewBatch(2, []record.Value{record.NewInt(1), record.NewText("a"), record.NewInt(2), record.NewText("b")})
	must(t, s.Transact(ctx, func() error {
		_, err := s.Write(ctx, connector.Write{Op: connector.Upsert, Entity: e, Columns: e.Columns, Match: e.Key, Rows: given, Return: e.Columns})
		return err
	}))
	if n := read() - before; n >= rows {
		t.Errorf("%d rows were read", n)
	}
}
