package mysql_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/conformance"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

// many is enough rows to be sent by LOAD DATA.
const many = 40

func TestEveryTypeIsReadAndWrittenBackExactly(t *testing.T) {
	t.Parallel()
	samples := [][3]string{
		{"tinyint(1)", "3", "3"}, {"bigint unsigned", "18446744073709551615", "18446744073709551615"}, {"int(5) zerofill", "42", "42"},
		{"decimal(6,2) zerofill", "1.5", "1.50"}, {"bit(1)", "1", "true"}, {"bit(9)", "257", "257"}, {"bit(64)", "18446744073709551615", "18446744073709551615"},
		{"float", "1.2345678", "1.2345678"}, {"double", "1.7976931348623157e308", "1.7976931348623157e+308"}, {"year", "0", "0"},
		{"enum('b','a,''c','1')", "'a,''c'", "a,'c"}, {"set('x','y')", "'y,x'", "x,y"}, {"varchar(9) CHARACTER SET latin1", "'é€'", "é€"},
		{"text", `CONCAT('\N', CHAR(0, 9, 10, 13 USING utf8mb4), '😀 ')`, "\\N\x00\t\n\r😀 "}, {"varchar(4)", "'NULL'", "NULL"}, {"blob", "X'ff5c00'", `\xff5c00`},
		{"binary(2)", "'a'", `\x6100`}, {"point", "Point(1, 2)", `\x000000000101000000000000000000f03f0000000000000040`}, {"json", `'[9007199254740993]'`, "[9007199254740993]"},
		{"date", "'0005-01-02'", "0005-01-02"}, {"date", "'2020-00-10'", "2020-00-10"}, {"datetime", "'0000-00-00'", "0000-00-00 00:00:00"},
		{"timestamp(3) NULL", "'2027-10-31 00:30:00.5'", "2027-10-31 00:30:00.5+00:00"}, {"timestamp NULL", "'0000-00-00'", "0000-00-00 00:00:00"},
		{"time(1)", "'-838:00:00.5'", "-838:00:00.5"}, {"time", "'09:30:00'", "09:30:00"},
	}
	var columns, values, want []string
	for i, sample := range samples {
		columns, values, want = append(columns, fmt.Sprint("c", i, " ", sample[0])), append(values, sample[1]), append(want, sample[2])
	}
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (" + strings.Join(columns, ", ") + "); INSERT INTO t VALUES (" + strings.Join(values, ", ") + ")")
	s := writer(t, db)
	s.UseZone("+05:30")
	e := describe(t, s, "t")
	rows := scan(t, s, connector.Query{Entity: e, Where: "TRUE"})
	expect(t, rows, fmt.Sprint([][]string{want}))

	made := &connector.Entity{Name: "u"}
	for _, c := range e.Columns {
		made.Columns = append(made.Columns, connector.Column{Name: c.Name, Type: s.Adopt(c.Type)})
	}
	must(t, s.Create(t.Context(), made))
	u := describe(t, s, "u")
	for i, c := range u.Columns {
		if c.Type != e.Columns[i].Type {
			t.Errorf("%+v was copied as %+v", e.Columns[i].Type, c.Type)
		}
	}
	for _, n := range []int{1, many} {
		must(t, create(t, s, u, len(want), slices.Repeat(rows.Row(0), n)...))
	}
	expect(t, scan(t, s, connector.Query{Entity: u}), fmt.Sprint(slices.Repeat([][]string{want}, many+1)))
	must(t, s.Transact(t.Context(), func() error {
		written, err := s.Write(t.Context(), connector.Write{Op: connector.Upsert, Entity: e, Columns: e.Columns, Match: []string{"c0"}, Rows: rows})
		if err == nil && written.Outcomes[0] != connector.Unchanged {
			t.Error("the row differs from itself")
		}
		return err
	}))
}

func TestAValueThatTheServerWouldChangeIsRejected(t *testing.T) {
	t.Parallel()
	db, text := testenv.MySQL(t), record.NewText
	loading, inserting := writer(t, db), writer(t, db)
	inserting.ForbidLoad()
	samples := map[string]record.Value{
		"varchar(1)": text("a  "), "tinytext": text(strings.Repeat("é", 200)), "varchar(5) CHARACTER SET latin1": text("😀"), "text": text("\xff"),
		"enum('a','b')": text("1"), "enum('a') COLLATE utf8mb4_general_ci": text("A"), "set('a','b')": text("b,a"), "binary(2)": record.NewBytes([]byte{1}),
		"tinyint": record.NewInt(128), "int unsigned": record.NewInt(-1), "year": record.NewInt(5), "bit(2)": record.NewInt(4), "bit(8)": record.NewInt(-1),
		"decimal(4,1)": record.NewDecimal("1.25"), "decimal(9)": record.NewDecimal("NaN"), "float(5,1)": record.NewFloat(0.25), "double": record.NewFloat(math.Inf(1)),
		"date": record.NewDate(record.Infinity), "timestamp NULL": record.NewClock(record.Instant, -5, 0), "timestamp NOT NULL": {}, "int NOT NULL": {},
		"point": record.NewBytes([]byte("no")),
	}
	if !db.IsMariaDB() {
		samples["json"] = record.NewJSON("[0.12345678901234567890123]")
	}
	for declared, v := range samples {
		db.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (v " + declared + ")")
		e := describe(t, loading, "t")
		for _, err := range []error{
			create(t, loading, e, 1, v), create(t, loading, e, 1, slices.Repeat([]record.Value{v}, many)...), create(t, inserting, e, 1, v, v),
		} {
			if !connector.IsRejected(err) {
				t.Errorf("%.20q into %s gave %v", v, declared, err)
			}
		}
		db.Expect("SELECT count(*) FROM t", "0")
	}
}

func TestAScanGoesOnAfterAKeyOfAnyType(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	for declared, rows := range map[string][]string{
		"bigint unsigned":                       {"1", "18446744073709551614", "18446744073709551615"},
		"decimal(30,1)":                         {"90071992547409930000.1", "90071992547409930000.2"},
		"float":                                 {"0.1", "0.3", "1.2345678", "1.2345679"},
		"enum('z','a','m')":                     {"a", "m", "z"},
		"varchar(9) COLLATE utf8mb4_general_ci": {"a", "B", "c"},
		"varchar(9) COLLATE latin1_swedish_ci":  {"a", "Z", "ä"},
		"datetime(6)":                           {"0000-00-00 00:00:00.000000", "2027-01-01 00:00:00", "2027-01-01 00:00:00.000001"},
		"time":                                  {"-01:00:00", "10:00:00", "100:00:00"},
	} {
		for _, constraint := range []string{"PRIMARY KEY", "NOT NULL"} {
			t.Run(declared+" "+constraint, func(t *testing.T) {
				db.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (k " + declared + " " + constraint + "); INSERT INTO t VALUES ('" + strings.Join(rows, "'), ('") + "')")
				conformance.Scan(t, conformance.Sample{Config: connector.Config{URL: db.URL}, Entity: "t", Key: []string{"k"}, Rows: rows})
			})
		}
	}
}

func TestALookupFindsNothingForWhatTheColumnCannotHold(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (k varchar(9) COLLATE latin1_swedish_ci PRIMARY KEY, d date); INSERT INTO t VALUES ('?', '2027-01-01'), ('é', NULL)")
	s := open(t, connector.Config{URL: db.URL})
	e := describe(t, s, "t")
	find := func(column int, values ...record.Value) record.Batch {
		found, err := s.Lookup(t.Context(), connector.Lookup{Entity: e, Match: e.Columns[column:][:1], Values: record.NewBatch(1, values), Columns: e.Columns[:1]})
		must(t, err)
		return found.Rows
	}
	expect(t, find(0, record.NewText("😀")), "[]")
	expect(t, find(0, record.NewText("😀"), record.NewText("É")), "[[é]]")
	expect(t, find(1, record.NewDate(record.Infinity)), "[]")
}

func TestZeroDatesAreNullOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (a date, b datetime, c timestamp NULL, d date); INSERT INTO t VALUES ('2020-00-10', '0000-00-00', '0000-00-00', '0005-01-02')")
	s := open(t, connector.Config{URL: db.URL, NullZeroDates: true})
	expect(t, scan(t, s, connector.Query{Entity: describe(t, s, "t")}), "[[NULL NULL NULL 0005-01-02]]")
}

func TestAZeroDateInAKeyIsNeverNull(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (day date PRIMARY KEY, other date); INSERT INTO t VALUES ('0000-00-00', '0000-00-00'), ('2020-01-01', NULL)")
	s := open(t, connector.Config{URL: db.URL, NullZeroDates: true})
	expect(t, scan(t, s, connector.Query{Entity: describe(t, s, "t"), Key: []string{"day"}}), "[[0000-00-00 NULL] [2020-01-01 NULL]]")
}

func TestAByteThatIsNoCharacterDoesNotPassForAQuestionMark(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, v varchar(9) CHARACTER SET cp1251); SET sql_mode = ''; INSERT INTO t VALUES (1, x'41984a'), (2, x'c63f'), (3, NULL)")
	s := writer(t, db)
	expect(t, scan(t, s, connector.Query{Entity: describe(t, s, "t"), Key: []string{"id"}}), "[[1 \xffA\x98J] [2 Ж?] [3 NULL]]")
}

func TestLabelsThatTheCatalogCannotSpellAreAdoptedAsText(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (mood enum('😀','😁') COLLATE utf8mb4_bin)")
	s := writer(t, db)
	if adopted := s.Adopt(describe(t, s, "t").Columns[0].Type); strings.Contains(adopted.Native, "?") || adopted.Kind != record.Text {
		t.Errorf("got %+v", adopted)
	}
}

func TestAKeyOfUnboundedTextsFitsItsIndexAndTellsAllApart(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	s := writer(t, db)
	text := s.Adopt(record.Type{Kind: record.Text})
	e := &connector.Entity{Name: "t", Key: []string{"a", "b"}, Columns: []connector.Column{{Name: "a", Type: text}, {Name: "b", Type: text}}}
	for i := range 100 { // too many for a row
		e.Columns = append(e.Columns, connector.Column{Name: fmt.Sprint("c", i), Type: s.Adopt(record.Type{Kind: record.Text, Size: 255})})
	}
	must(t, s.Create(t.Context(), e))
	if e = describe(t, s, "t"); e.Columns[0].Type != text || e.Columns[0].Loose {
		t.Errorf("the key is described as %+v", e.Columns[0])
	}
	for _, key := range []string{"a", "A", "a ", "á", strings.Repeat("😀", 384)} {
		must(t, create(t, s, e, 2, record.NewText(key), record.NewText(key)))
	}
	if err := create(t, s, e, 2, record.NewText(strings.Repeat("x", 385)), record.NewText("")); !connector.IsRejected(err) {
		t.Errorf("too long a key gave %v", err)
	}
	db.Expect("SELECT count(*) FROM t", "5")
}

func TestAColumnWidensWhereOnlyItsNativeTypeShowsTheNeed(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	s := writer(t, db)
	for _, sample := range [][3]string{
		{"tinyint", "smallint", "smallint"}, {"tinyint unsigned", "tinyint", "smallint"}, {"text", "mediumtext", "longtext"}, {"varbinary(2)", "varbinary(3)", "longblob"},
		{"enum('a')", "enum('a','b')", "enum('a','b')"}, {"enum('a','b')", "enum('c')", "longtext"}, {"varchar(9)", "varchar(3)", "varchar(9)"},
		{"varchar(9) CHARACTER SET latin1", "varchar(9)", "varchar(9)"}, {"longtext", "text", "longtext"},
	} {
		db.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (have " + sample[0] + ", want " + sample[1] + ")")
		columns := describe(t, s, "t").Columns
		if union, _ := s.Union(columns[0].Type, columns[1].Type); union.Native != sample[2] {
			t.Errorf("%q gave %s", sample, union)
		}
	}
}

func TestARowLargerThanAPacketIsRejectedAndTheSessionGoesOn(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (v longtext)")
	s := writer(t, db)
	s.ForbidLoad()
	limit, err := strconv.Atoi(db.Query("SELECT @@max_allowed_packet"))
	must(t, err)
	e := describe(t, s, "t")
	for _, size := range []int{limit + 1, limit - 1} {
		expectError(t, create(t, s, e, 1, record.NewText(strings.Repeat("x", size))), "max_allowed_packet")
	}
	must(t, create(t, s, e, 1, record.NewText("small")))
}

func TestATriggersRefusalIsARejectionEvenAfterItCostsAConnection(t *testing.T) {
	t.Parallel()
	db := testenv.MySQL(t)
	db.Exec("CREATE TABLE t (id int)")
	early, rows := writer(t, db), slices.Repeat([]record.Value{record.NewInt(1)}, many)
	e := describe(t, early, "t")
	db.Exec("CREATE TRIGGER refuse BEFORE INSERT ON t FOR EACH ROW SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no'")
	if err := create(t, early, e, 1, rows...); !connector.IsPassing(err) && !connector.IsRejected(err) {
		t.Errorf("the first attempt gave %v", err)
	}
	if err := create(t, writer(t, db), e, 1, rows...); !connector.IsRejected(err) {
		t.Errorf("the second attempt gave %v", err)
	}
}
