package mysql_test

import (
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

func TestWidenKeepsColumnAttributes(t *testing.T) {
	db := testenv.MySQL(t)
	db.Exec(`CREATE TABLE t (
		id smallint AUTO_INCREMENT PRIMARY KEY,
		quantity smallint unsigned NOT NULL DEFAULT 0 COMMENT 'it''s, a \ count',
		label enum('a)', 'b') CHARSET latin1 NOT NULL DEFAULT 'a)' COMMENT 'current_timestamp',
		flag tinyint(1) DEFAULT 1 COMMENT 'sluice:boolean; on or off',
		changed datetime NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
		code varchar(5) UNIQUE COMMENT 'indexed')`)
	s := writer(t, db)
	for name, wider := range map[string]record.Type{
		"id": {Kind: record.Int}, "quantity": {Kind: record.Int}, "label": {Kind: record.Text},
		"flag": {Kind: record.Int}, "changed": {Kind: record.Timestamp, Scale: 6}, "code": {Kind: record.Text},
	} {
		must(t, s.Widen(t.Context(), describe(t, s, "t"), connector.Column{Name: name, Type: s.Adopt(wider)}))
	}
	db.Expect(`SELECT data_type, is_nullable, column_comment, extra LIKE '%on update%'
		FROM information_schema.columns WHERE table_schema = database() AND table_name = 't' ORDER BY ordinal_position`,
		"bigint|NO||0", `bigint|NO|it's, a \ count|0`, "longtext|NO|current_timestamp|0", "bigint|YES|on or off|0",
		"datetime|NO||1", "varchar|YES|sluice:longtext; indexed|0")
	db.Expect("INSERT INTO t () VALUES (); SELECT id, quantity, label, flag FROM t", "1|0|a)|1")
	if code := describe(t, s, "t").Columns[5]; code.Type.Native != "longtext" {
		t.Errorf("the type of code is %s, expected longtext", code.Type)
	}
}

func TestKeylessTableIsCreatedWherePrimaryKeyIsRequired(t *testing.T) {
	db := testenv.MySQL(t)
	s := writer(t, db)
	if !db.IsMariaDB() { // MariaDB's innodb_force_primary_key is global, and would affect concurrent tests
		_, err := s.Execute(t.Context(), "SET sql_require_primary_key = ON")
		must(t, err)
	}
	columns := []connector.Column{{Name: "n", Type: s.Adopt(record.Type{Kind: record.Int})}}
	must(t, s.Create(t.Context(), &connector.Entity{Name: "t", Columns: columns}))
	e := describe(t, s, "t")
	if len(e.Columns) != 1 || e.Key != nil || e.Unique != nil {
		t.Errorf("the entity is %+v, expected one column and no key", e)
	}
	must(t, create(t, s, e, 1, record.NewInt(7), record.NewInt(7)))
	db.Expect("SELECT * FROM t", "7", "7")
}
