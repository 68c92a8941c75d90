package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

const chinookRows = 15607

// chinook returns a database of that system with the Chinook sample in it.
func chinook(t *testing.T, system string) *testenv.DB {
	t.Helper()
	script := map[string]struct{ file, after string }{
		"postgres": {"Chinook_PostgreSql.sql", `\c chinook;`},
		"mysql":    {"Chinook_MySql.sql", "USE `Chinook`;"},
		"sqlite":   {"Chinook_Sqlite.sql", "\ufeff"},
	}[system]
	text := read(t, testenv.Shared(t, "chinook/"+script.file))
	if _, rest, found := strings.Cut(text, script.after); found {
		text = rest
	}
	db := testenv.Systems[system](t)
	db.Exec(text)
	return db
}

var (
	quotedName = regexp.MustCompile(`"\w+"`)
	wordBreak  = regexp.MustCompile(`([a-z])([A-Z])`)
)

// spelt gives quoted names as the system's Chinook has them: "TrackId" is "track_id" in PostgreSQL's.
func spelt(system, text string) string {
	if system != "postgres" {
		return text
	}
	return quotedName.ReplaceAllStringFunc(text, func(name string) string { return strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2")) })
}

func TestChinookIsFollowedThroughChangesAndAStopAndVerified(t *testing.T) {
	t.Parallel()
	widen := map[string]string{
		"postgres": `ALTER TABLE "Track" ALTER "UnitPrice" TYPE numeric(14,4)`,
		"mysql":    `ALTER TABLE "Track" MODIFY "UnitPrice" decimal(14,4) NOT NULL`,
		"sqlite": `ALTER TABLE "Track" ADD wide NUMERIC(14,4); UPDATE "Track" SET wide = "UnitPrice";
			ALTER TABLE "Track" DROP "UnitPrice"; ALTER TABLE "Track" RENAME wide TO "UnitPrice"`,
	}
	// A held target lets no run finish, so that the stop comes in time.
	hold := map[string][2]string{
		"postgres": {`BEGIN; LOCK "Track" IN EXCLUSIVE MODE`, "ROLLBACK"},
		"mysql":    {`LOCK TABLES "Track" READ`, "UNLOCK TABLES"},
		"sqlite":   {"BEGIN IMMEDIATE", "ROLLBACK"},
	}
	for from := range testenv.Systems {
		for to := range testenv.Systems {
			t.Run(from+" to "+to, func(t *testing.T) {
				t.Parallel()
				source, target, u := chinook(t, from), testenv.Systems[to](t), newUser(t)
				sql := func(text string) string { return spelt(from, text) }
				u.define("shop", source.URL, target.URL, "")
				equal(t, "the counts", u.sluice(exitCompleted, "run", "shop.yaml", "--json").run().Counts, wire.Counts{Processed: chinookRows})

				source.Exec(sql(widen[from] + `;
					INSERT INTO "Artist" VALUES (1001, 'Ünal & 语'), (1002, NULL);
					UPDATE "Track" SET "UnitPrice" = 1.2345, "Composer" = NULL WHERE "TrackId" % 100 = 0;
					DELETE FROM "PlaylistTrack" WHERE "TrackId" = 1; DELETE FROM "InvoiceLine" WHERE "InvoiceLineId" > 2200;
					ALTER TABLE "Customer" ADD "Tier" VARCHAR(9) DEFAULT 'basic'`))
				const rows = chinookRows + 2 - 3 - 40
				contains(t, u.sluice(exitDifferent, "verify", "shop.yaml").stdout.String(), "differences in 5 of 11 entities, 139 rows in all")

				holder := testenv.Connect(t, target.URL)
				holder.Exec(sql(hold[to][0]))
				p := u.start("run", "shop.yaml", "--json")
				u.awaitRun("under way", func(run wire.Run) bool { return run.Result == wire.InProgress })
				if to != "sqlite" { // where one lock holds every table
					target.Await(sql(`SELECT max("ArtistId") FROM "Artist"`), "1002")
				}
				u.sluice(exitCompleted, "stop", "shop")
				u.awaitRun("stopping", func(run wire.Run) bool { return run.Status == wire.Stopping || run.Result == wire.Stopped })
				holder.Exec(hold[to][1])
				equal(t, "the result", p.exits(exitStopped).run().Result, wire.Stopped)

				equal(t, "the counts", u.sluice(exitCompleted, "run", "shop.yaml", "--json").run().Counts, wire.Counts{Processed: rows})
				contains(t, u.sluice(exitCompleted, "verify", "shop.yaml").stdout.String(), "shop: no difference in 15,566 rows of 11 entities.")
				for _, query := range []string{
					`SELECT * FROM "Artist" ORDER BY 1`, `SELECT * FROM "Customer" ORDER BY 1`, `SELECT * FROM "PlaylistTrack" ORDER BY 1, 2`,
					`SELECT "TrackId", "Name", "Composer", "UnitPrice" FROM "Track" WHERE "TrackId" % 100 = 0 ORDER BY 1`,
				} {
					target.Expect(sql(query), source.Query(sql(query)))
				}

				target.Exec(sql(`UPDATE "Track" SET "Name" = 'Balls to the wall' WHERE "TrackId" = 2`))
				name := func(name string) string { return strings.Trim(sql(`"`+name+`"`), `"`) }
				contains(t, u.sluice(exitDifferent, "verify", "shop.yaml").stdout.String(), "1 row in all", fmt.Sprintf(
					"%s: 3,502 the same, 1 different\n  different  %s=2\n    %s: \"Balls to the Wall\" in the source, \"Balls to the wall\" in the target\n",
					name("Track"), name("TrackId"), name("Name")))
			})
		}
	}
}

func TestVerifyReportsForPeopleAndForScripts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("data/in/t.csv", "id,note\n1,a\n2,\x1b[2J\n3,c\n")
	u.define("shop", "file:in", "sqlite:out.db", "entities: [{name: t, key: [id]}]")
	verify := []string{"verify", "shop.yaml", "--dir", "data"}
	contains(t, u.sluice(exitDifferent, append(verify, "--limit", "1")...).stdout.String(), "the target lacks the table t", "missing    line 2, id=\"1\"", "and 2 more")
	u.expectNothingWritten("data/out.db")

	u.sluice(exitCompleted, "copy", "file:data/in", "sqlite:data/out.db")
	u.sluice(exitCompleted, "verify", "file:data/in", "sqlite:data/out.db")
	u.open("data/out.db").Exec("UPDATE t SET note = NULL WHERE id = 2")
	contains(t, u.sluice(exitDifferent, verify...).stdout.String(), `note: "\x1b[2J" in the source, NULL in the target`)
	type change struct{ Column, Source, Target any }
	report := decode[struct {
		Matches     bool
		Differences int
		Entities    []struct {
			Same int
			Rows []struct {
				Kind    string
				Columns []change
			}
		}
	}](u.sluice(exitDifferent, append(verify, "--json")...))
	equal(t, "the report", fmt.Sprint(report), "{false 1 [{2 [{different [{note \x1b[2J <nil>}]}]}]}")

	u.write("data/in/t.csv", "1,2\n")
	contains(t, u.sluice(exitFailed, verify...).stderr.String(), "header: false")
	u.sluice(exitInvalid, append(verify, "--limit", "-1")...)
	u.sluice(exitInvalid, "verify", "absent.yaml")
}
