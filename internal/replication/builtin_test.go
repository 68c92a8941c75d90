package replication_test

import (
	"math"
	"strings"
	"time"
)

// builtin is one of a database's types.
type builtin struct {
	declared string
	// draw gives a literal that every system can hold.
	draw draw
	// rare are literals that a MySQL or, from MySQL, any other target may refuse.
	rare []string
	// key says that it is tried as a primary key too.
	key bool
	// back is the type that it comes back into, where its own takes no other.
	back string
}

func quoted(value draw) draw {
	return func(d dice) string { return "'" + strings.ReplaceAll(value(d), "'", "''") + "'" }
}

func literals(values ...string) draw { return quoted(oneOf(values...)) }

var (
	small  = between(-99, 99)
	point  = joined("(%s,%s)", small, float(32))
	octet  = between(0, 255)
	bit    = oneOf("0", "1")
	zoned  = joined("%s%s", moment(2, 9998, "2006-01-02 15:04:05.999999"), oneOf("+00", "-09:30", "+14"))
	sqlHex = func(fewest, most int) draw { return joined("x'%s'", hexBytes(fewest, most)) }
)

var postgresTypes = []builtin{
	{declared: "boolean", draw: oneOf("true", "false"), key: true},
	{declared: "smallint", draw: quoted(signed(16))},
	{declared: "integer", draw: quoted(signed(32))},
	{declared: "bigint", draw: quoted(signed(64)), key: true},
	{declared: "real", draw: quoted(float(32)), rare: []string{"'NaN'", "'Infinity'", "'3.4028235e38'", "'1e-45'"}, key: true},
	{declared: "float8", draw: quoted(float(64)), rare: []string{"'NaN'", "'-Infinity'", "'5e-324'"}, key: true},
	{declared: "numeric(38,18)", draw: decimal(20, 18), rare: []string{"'NaN'"}, key: true},
	{declared: "numeric(200,100)", draw: decimal(100, 100)},
	{declared: "numeric", draw: joined("round(%s, 30)", decimal(35, 30)), rare: []string{"1e100", "1e-100"}, key: true},
	{declared: "text", draw: quoted(several(0, 12, letter)), key: true},
	{declared: "varchar(5)", draw: quoted(several(0, 5, letter)), key: true},
	{declared: "varchar(20000)", draw: quoted(several(0, 5, letter))},
	{declared: "char(4)", draw: quoted(several(0, 4, letter)), key: true},
	{declared: "bytea", draw: joined(`'\x%s'`, hexBytes(0, 9)), key: true},
	{declared: "date", draw: quoted(day), rare: []string{"'infinity'", "'0044-03-15 BC'", "'5874897-12-31'"}, key: true},
	{declared: "time", draw: quoted(timeOfDay), rare: []string{"'24:00'"}, key: true},
	{declared: "timestamp", draw: quoted(wallTime), rare: []string{"'-infinity'", "'4713-01-01 00:00 BC'", "'294276-12-31 23:59:59.999999'"}, key: true},
	{declared: "timestamp(0)", draw: quoted(wallSecond)},
	{declared: "timestamptz", draw: quoted(zoned), rare: []string{"'infinity'", "'0001-01-01 00:00+05'"}, key: true},
	{declared: "json", draw: quoted(document), rare: []string{`'"\u0000"'`, "'1e999'"}},
	{declared: "jsonb", draw: quoted(document), rare: []string{"'null'", "'0.1000000000000000000000000001'"}},
	{declared: "uuid", draw: quoted(randomUUID), key: true},
	{declared: "interval", draw: quoted(joined("%s mons %s days %s", small, small, timeOfDay))},
	{declared: "interval(2)", draw: literals("1.25 s", "-1 year"), back: "text"},
	{declared: "timetz", draw: quoted(joined("%s+05:45", timeOfDay)), back: "text"},
	{declared: "money", draw: quoted(decimal(15, 2))},
	{declared: "name", draw: quoted(word), back: "text"},
	{declared: `"char"`, draw: literals("a", ""), back: "text"},
	{declared: "oid", draw: between(0, math.MaxUint32)},
	{declared: "bit(9)", draw: quoted(several(9, 9, bit))},
	{declared: "varbit", draw: quoted(several(0, 70, bit))},
	{declared: "inet", draw: quoted(joined("10.%s.%s.1/24", octet, octet)), key: true},
	{declared: "cidr", draw: literals("2001:db8::/32", "10.0.0.0/8")},
	{declared: "macaddr", draw: quoted(hexBytes(6, 6))},
	{declared: "macaddr8", draw: quoted(hexBytes(8, 8))},
	{declared: "point", draw: quoted(point)},
	{declared: "line", draw: quoted(joined("{1,%s,%s}", small, float(64)))},
	{declared: "lseg", draw: quoted(joined("[%s,%s]", point, point))},
	{declared: "box", draw: quoted(joined("%s,%s", point, point))},
	{declared: "path", draw: quoted(joined("[%s,%s]", point, point))},
	{declared: "polygon", draw: quoted(joined("(%s,%s,%s)", point, point, point))},
	{declared: "circle", draw: quoted(joined("<%s,%s>", point, octet))},
	{declared: "tsvector", draw: quoted(joined("%s:1A %s:2", word, word))},
	{declared: "tsquery", draw: quoted(joined("%s & !%s", word, word))},
	{declared: "xml", draw: quoted(joined("<a b='1'> %s &amp;</a>", word))},
	{declared: "jsonpath", draw: literals("$.a[*] ? (@ > 1)", "strict $")},
	{declared: "pg_lsn", draw: quoted(joined("%s/%s", octet, octet))},
	{declared: "txid_snapshot", draw: literals("10:20:10,14")},
	{declared: "tid", draw: quoted(joined("(%s,1)", octet))},
	{declared: "xid", draw: quoted(octet)},
	{declared: "int4range", draw: quoted(joined("[%s,100]", small))},
	{declared: "int8range", draw: literals("empty", "(,9007199254740993)")},
	{declared: "numrange", draw: quoted(joined("(%s,)", decimal(20, 20)))},
	{declared: "daterange", draw: quoted(joined("[%s,infinity)", day))},
	{declared: "tsrange", draw: quoted(joined("[%s,)", wallTime))},
	{declared: "tstzrange", draw: quoted(joined("[%s,)", zoned))},
	{declared: "integer[]", draw: quoted(joined("[0:1][1:1]={{%s},{NULL}}", small))},
	{declared: "text[]", draw: joined("ARRAY[%s, NULL, 'NULL']", quoted(several(0, 5, letter)))},
	{declared: "bytea[]", draw: joined(`ARRAY['\x%s'::bytea]`, hexBytes(0, 4))},
	{declared: "numeric(4,1)[]", draw: quoted(joined("{%s}", decimal(3, 1))), back: "text"},
	{declared: "timestamptz[]", draw: quoted(joined("{%s}", zoned)), back: "text"},
}

var mysqlTypes = []builtin{
	{declared: "tinyint(1)", draw: signed(8)},
	{declared: "tinyint unsigned", draw: octet},
	{declared: "smallint", draw: signed(16)},
	{declared: "smallint unsigned", draw: between(0, math.MaxUint16)},
	{declared: "mediumint", draw: signed(24)},
	{declared: "mediumint unsigned", draw: between(0, 1<<24-1)},
	{declared: "int", draw: signed(32)},
	{declared: "int(6) unsigned zerofill", draw: between(0, math.MaxUint32), key: true},
	{declared: "bigint", draw: signed(64)},
	{declared: "bigint unsigned", draw: joined("18446744073709551615 - %s", between(0, math.MaxInt64)), key: true},
	{declared: "decimal(65,30)", draw: decimal(35, 30), key: true},
	{declared: "decimal(5,2) unsigned zerofill", draw: joined("%s.%s", octet, digit)},
	{declared: "float", draw: float(32), key: true},
	{declared: "double", draw: float(64), key: true},
	{declared: "bit(1)", draw: bit},
	{declared: "bit(9)", draw: between(0, 511), key: true},
	{declared: "bit(64)", draw: sqlHex(8, 8), key: true},
	{declared: "year", draw: between(1901, 2155), rare: []string{"0"}},
	{declared: "date", draw: quoted(day), rare: []string{"'0000-00-00'", "'2020-00-10'"}, key: true},
	{declared: "time(6)", draw: quoted(timeOfDay), rare: []string{"'-838:59:59'", "'100:00:00.5'"}, key: true},
	{declared: "datetime", draw: quoted(wallSecond), rare: []string{"'0000-00-00 00:00:00'"}},
	{declared: "datetime(6)", draw: quoted(wallTime), key: true},
	{declared: "timestamp(3)", draw: quoted(moment(1971, 2037, time.DateTime+".999")), key: true},
	{declared: "char(4)", draw: quoted(several(0, 4, letter)), key: true},
	{declared: "varchar(12)", draw: quoted(several(0, 12, letter)), rare: []string{"x'610062'"}, key: true},
	{declared: "varchar(9) CHARACTER SET latin1", draw: quoted(word), key: true},
	{declared: "varchar(9) CHARACTER SET utf16", draw: quoted(several(0, 9, letter))},
	{declared: "tinytext", draw: quoted(several(0, 12, letter))},
	{declared: "text", draw: quoted(several(0, 12, letter))},
	{declared: "mediumtext", draw: quoted(several(0, 12, letter))},
	{declared: "longtext", draw: quoted(several(0, 12, letter))},
	{declared: "binary(4)", draw: sqlHex(0, 4), key: true},
	{declared: "varbinary(9)", draw: sqlHex(0, 9), key: true},
	{declared: "tinyblob", draw: sqlHex(0, 9)},
	{declared: "blob", draw: sqlHex(0, 9)},
	{declared: "mediumblob", draw: sqlHex(0, 9)},
	{declared: "longblob", draw: sqlHex(0, 9)},
	{declared: "enum('z', 'a,b', 'it''s', '1', '')", draw: literals("z", "a,b", "it's", "1", ""), key: true},
	{declared: "set('z', 'a', '2')", draw: literals("", "a,z", "2"), key: true},
	{declared: "json", draw: quoted(document), rare: []string{"'null'"}},
	{declared: "geometry", draw: joined("ST_GeomFromText('LINESTRING(0 0, %s %s)')", small, small)},
	{declared: "point", draw: joined("point(%s, %s)", small, float(64))},
}

var mariaDBTypes = []builtin{
	{declared: "uuid", draw: quoted(randomUUID), key: true},
	{declared: "inet6", draw: quoted(joined("2001:db8::%s", octet)), key: true},
}

var sqliteTypes = []builtin{
	{declared: "INTEGER", draw: signed(64), key: true},
	{declared: "UNSIGNED BIG INT", draw: signed(64)},
	{declared: "REAL", draw: float(64), rare: []string{"9e999"}, key: true},
	{declared: "NUMERIC(10,2)", draw: decimal(8, 2), key: true},
	{declared: "NUMERIC", draw: decimal(7, 7)},
	{declared: "DECIMAL_TEXT(38,18)", draw: quoted(joined("1%s.%s", several(0, 19, digit), several(18, 18, digit)))},
	{declared: "BOOLEAN", draw: bit},
	{declared: "TEXT", draw: quoted(several(0, 12, letter)), key: true},
	{declared: "TEXT COLLATE NOCASE", draw: quoted(word), key: true},
	{declared: "NVARCHAR(3)", draw: quoted(several(0, 12, letter))},
	{declared: "BLOB", draw: sqlHex(0, 9), key: true},
	{declared: "DATE", draw: quoted(day), key: true},
	{declared: "TIME", draw: quoted(timeOfDay)},
	{declared: "DATETIME", draw: quoted(wallTime), key: true},
	{declared: "TIMESTAMP", draw: quoted(moment(1, 9999, time.DateTime+".999999999"))},
	{declared: "TIMESTAMPTZ", draw: quoted(joined("%s+00:00", wallTime))},
	{declared: "JSON", draw: quoted(document)},
	{declared: "UUID", draw: quoted(randomUUID), key: true},
	{declared: "", draw: signed(64)},
}
