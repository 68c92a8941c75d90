package definition

import "testing"

func TestATransactionStatementIsFoundBehindAnyComment(t *testing.T) {
	for sql, want := range map[string]bool{
		"begin": true, "COMMIT;": true, " ; Rollback to a": true, "end": true, "abort": true, "savepoint a": true, "release a": true,
		"start transaction": true, "prepare /* x */ transaction 'a'": true, "-- a\n# b\n/* c */commit": true,
		"/* a /* b */ c */ commit": true, "/* a /* b */ commit": true, "/*!50000 commit */": true,
		"": false, "-- commit": false, "/* commit": false, "/* commit */ select 1": false, "prepare a as select 1": false,
		"commit_all()": false, "DO $$ BEGIN NULL; END $$": false,
	} {
		if isTransactionStatement(sql) != want {
			t.Errorf("%q is one: %t", sql, !want)
		}
	}
}
