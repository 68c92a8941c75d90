package replication_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestInvalidByteInSQLASCIIFailsOnlyItsRecord(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src = testenv.PostgresWithEncoding(w, "SQL_ASCII")
		w.src.Exec(`CREATE TABLE t (code text PRIMARY KEY, name text, tags text[]);
			INSERT INTO t VALUES ('a', 'Zoë', '{é}'), ('b', 'Zoe', NULL), ('c', 'x', NULL)`)
		w.sync("").completes(3, 0)
		w.src.Exec(`UPDATE t SET name = E'Zo\xeb' WHERE code = 'b'; UPDATE t SET tags = ARRAY[E'\xe9'] WHERE code = 'c';
			INSERT INTO t VALUES (E'd\xe9'), ('e')`)
		w.sync("").completes(5, 3)
		w.expectFailures("code=b…name:…not UTF-8", "code=c…tags:…not UTF-8", "code:…not UTF-8")
		w.dst.Expect("SELECT * FROM t ORDER BY code", "a|Zoë|{é}", "b|Zoe|∅", "c|x|∅", "e|∅|∅")
	})
}

func TestUTF8InLatin1ColumnIsDecoded(t *testing.T) {
	each(t, from("mysql"), func(w *world) {
		w.sourceKeys = ", encoding: utf-8"
		w.src.Exec(`CREATE TABLE t (name varchar(20) PRIMARY KEY, note tinytext, modern varchar(9) CHARSET utf8mb4)
				CHARSET latin1 COLLATE latin1_bin;
			INSERT INTO t VALUES (_binary 'Zoë', _binary '日本😀Á', 'ë'), (_binary 'Åsa', '', ''), ('bad', X'EB', '')`)
		for range 2 {
			w.sync("").completes(3, 1)
			w.dst.Expect("SELECT * FROM t ORDER BY note", "Åsa||", "Zoë|日本😀Á|ë")
		}
		const filtered = `entities: [{name: t, into: filtered, where: "t.name = 'Zoë' AND modern = 'ë'"}]`
		w.sync(filtered).completes(1, 0)
		w.verifies(filtered)
	})
}

func TestUTF8IsWrittenToLatin1Column(t *testing.T) {
	once(t, []pair{{"sqlite", "mysql"}}, func(w *world) {
		w.targetKeys = ", encoding: utf-8"
		w.src.Exec("CREATE TABLE t (name TEXT PRIMARY KEY); INSERT INTO t VALUES ('ë'), ('Á'), ('日')")
		w.dst.Exec("CREATE TABLE t (name varchar(9) PRIMARY KEY) CHARSET latin1 COLLATE latin1_bin")
		for range 2 {
			w.sync("deletes: mirror").completes(3, 0)
			w.dst.Expect("SELECT hex(name) FROM t ORDER BY 1", "C381", "C3AB", "E697A5")
		}
		w.verifies("")
		w.targetKeys = ", encoding: shift_jis"
		w.sync("").fails("encoding", "utf-8")
	})
}

func TestMySQLDurationFailsWithRemedyThatWorks(t *testing.T) {
	once(t, []pair{{"mysql", "postgres"}}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id int PRIMARY KEY, elapsed time); INSERT INTO t VALUES (1, '37:15:00'), (2, '-0:01')`)
		w.sync("").completes(2, 2)
		w.expectFailures("37:15:00…a duration…column to text", "-00:01:00…a duration")
		w.dst.Exec("ALTER TABLE t ALTER elapsed TYPE text")
		w.sync("").completes(2, 0)
		w.dst.Expect("SELECT elapsed FROM t ORDER BY id", "37:15:00", "-00:01:00")
	})
}

func TestUndefinedByteInWIN1252FailsOnlyItsRecord(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src = testenv.PostgresWithEncoding(w, "WIN1252")
		w.src.Exec(`SET client_encoding = 'UTF8'`)
		w.src.Exec(`CREATE TABLE t (code text PRIMARY KEY, "größe" text, tags text[], document jsonb);
			INSERT INTO t VALUES ('é', '5 €', '{é}', '"ë"'), ('b', E'\xc3\x81', NULL, NULL), ('€', '', NULL, NULL);
			INSERT INTO t SELECT E'\x9d' || i FROM generate_series(1, 9) AS i`)
		w.sync(`entities: [{name: t, where: "code <> 'ö'"}]`).completes(12, 10)
		w.dst.Expect(`SELECT * FROM t ORDER BY 2 DESC`, `é|5 €|{é}|"ë"`, "€||∅|∅")
	})
}

func TestCodePagesAreDecodedAsTheServerDecodesThem(t *testing.T) {
	for number := range strings.FieldsSeq("874 1250 1251 1252 1253 1254 1255 1257 1258") {
		encoding := "WIN" + number
		t.Run(encoding, func(t *testing.T) {
			once(t, []pair{sqliteToSQLite}, func(w *world) {
				w.src = testenv.PostgresWithEncoding(w, encoding)
				w.src.Exec(`CREATE TABLE t AS SELECT id, chr(id) AS letter FROM generate_series(1, 255) AS id;
					CREATE FUNCTION encode_utf8(letter text) RETURNS text LANGUAGE plpgsql AS $$
					BEGIN RETURN upper(encode(convert_to(letter, 'UTF8'), 'hex'));
					EXCEPTION WHEN untranslatable_character THEN RETURN NULL; END$$`)
				w.sync("max_failed: 100%")
				expected := w.src.Query("SELECT id, encode_utf8(letter) FROM t WHERE encode_utf8(letter) > '' ORDER BY id")
				// PostgreSQL lacks one Hebrew point that Windows has since defined.
				isLaterAddition := fmt.Sprintf("id = 202 AND '%s' = 'WIN1255'", encoding)
				w.dst.Expect("SELECT id, hex(letter) FROM t WHERE NOT ("+isLaterAddition+") ORDER BY id", expected)
			})
		})
	}
}
