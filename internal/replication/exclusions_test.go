package replication_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/replication"
)

// expectRefusal checks that run, check and verify all refuse the settings, and that nothing is written.
func (w *world) expectRefusal(settings string, words ...string) {
	w.Helper()
	w.sync(settings).fails(words...)
	_, checkErr := w.job(settings).Check(w.Context())
	verifyErr := w.job(settings).Verify(w.Context(), 0, func(replication.Verdict) {})
	if !hasAll(fmt.Sprint(checkErr), words) || !hasAll(fmt.Sprint(verifyErr), words) {
		w.Errorf("check gave %v and verify gave %v, expected %q", checkErr, verifyErr, words)
	}
	w.expectTables()
}

const createStaffTables = `
	CREATE TABLE sites (id INTEGER PRIMARY KEY); INSERT INTO sites VALUES (1);
	CREATE TABLE staff (id INTEGER PRIMARY KEY, ssn TEXT, pay TEXT, name TEXT);
	INSERT INTO staff VALUES (1, '078', 'high', 'Ann')`

func TestGlobSettingThatMatchesNothingIsRefused(t *testing.T) {
	once(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Exec(createStaffTables)
		w.expectRefusal(`entities: [{name: "*", exclude_columns: [snn]}]`, `exclude_columns names "snn"`, `"ssn"`)
		w.expectRefusal(`entities: ["*", {name: "staf_*", exclude_columns: [ssn]}]`, `staf_*: exclude_columns names`)
		w.expectRefusal(`entities: [{name: "*", columns: {nickname: {into: n}}}]`, `columns names "nickname"`)
		w.expectRefusal(`entities: ["*", {name: "st*", where: id > 1}]`, `where of "st*" has no effect`)
		w.sync(`entities: ["!staff", {name: "*", exclude_columns: [ssn, pin], columns: {pin: {}}}]`).completes(1, 0)
	})
}

func TestExclusionsAccumulateAcrossEntries(t *testing.T) {
	once(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Exec(createStaffTables)
		const settings = `entities:
- {name: "*", exclude_columns: [ssn]}
- {name: "s*", exclude_columns: [name]}
- {name: staff, into: people, exclude_columns: [pay]}
- sites`
		w.sync(settings).completes(2, 0)
		w.dst.Expect("SELECT * FROM people", "1")
		w.verifies(settings)
	})
}

const (
	contactWithoutEmail = `{"id":1,"properties":{"city":"Graz"}}`
	contactWithEmail    = `{"id":3,"properties":{"email":"a@example.com","city":"Linz"},"ssn":"078"}`
)

func TestNestedAndLateFieldsOfAnAPIAreExcluded(t *testing.T) {
	each(t, fromAPI[2:], func(w *world) {
		records := []string{contactWithoutEmail, `{"id":2}`, contactWithEmail}
		w.serve("", &records)
		w.expectRefusal("entities: [{name: items, exclude_columns: [properties.mail]}]", `"properties.mail"`)
		w.expectRefusal("entities: [{name: items, exclude_columns: [tax_number]}]", `"tax_number"`)
		const settings = eachPage + "entities: [{name: items, exclude_columns: [properties.email, ssn]}]"
		w.sync(settings).completes(3, 0)
		w.dst.Expect("SELECT * FROM items ORDER BY id", `1|{"city":"Graz"}`, "2|∅", `3|{"city":"Linz"}`)
		w.verifies(settings)
	})
}

func TestNestedFieldOfAJSONFileIsExcluded(t *testing.T) {
	once(t, files[1:], func(w *world) {
		w.sourceKeys = `, files: {contacts: "c_*"}, settle: 0s`
		w.writeFile("c_1.jsonl", contactWithEmail+"\n")
		w.writeFile("c_2.jsonl", contactWithoutEmail+"\n")
		w.expectRefusal("entities: [{name: contacts, exclude_columns: [properties.mail]}]", `"properties.mail"`)
		const settings = "entities: [{name: contacts, exclude_columns: [properties.email]}]"
		w.sync(settings).completes(2, 0)
		w.dst.Expect("SELECT properties FROM contacts ORDER BY id", `{"city":"Graz"}`, `{"city":"Linz"}`)

		w.dst, w.outlet = nil, "file:"+filepath.Join(w.TempDir(), "out.jsonl")
		w.sync(settings).completes(2, 0)
		w.verifies(settings)
		written, err := os.ReadFile(strings.TrimPrefix(w.outlet, "file:"))
		if err != nil || !strings.Contains(string(written), `"properties":{"city":"Linz"}`) {
			w.Errorf("the file is %s, %v", written, err)
		}
	})
}

func TestNestedFieldOfAJSONColumnIsExcluded(t *testing.T) {
	once(t, []pair{pgToPG}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id int PRIMARY KEY, version int, doc jsonb);
			INSERT INTO t VALUES (1, 1, '{"a": 1, "pin": 2, "zones": [3, 4]}'), (2, 100, NULL)`)
		w.sync("entities: [{name: t, net_change: version}]").completes(2, 0)
		const settings = "entities: [{name: t, net_change: version, exclude_columns: [doc.pin]}]"
		w.sync(settings).completes(2, 0)
		w.dst.Expect("SELECT doc::text FROM t WHERE id = 1", `{"a": 1, "zones": [3, 4]}`)
		w.verifies(settings)
	})
}
