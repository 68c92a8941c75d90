package typemap

import "github.com/sluice/sluice/internal/record"

// MySQL is the part of MySQL and MariaDB.
var MySQL = System{
	Name: "mysql", Title: "MySQL",
	Reads: []Reading{
		{Names: []string{"boolean", "bit(1)"}, As: of(record.Bool), Note: "`boolean` is a `tinyint(1)` that Sluice created. Any other `tinyint(1)` is a number, since it may hold 3."},
		{Names: []string{"smallint", "tinyint", "tinyint unsigned", "year"}, As: sized(record.Int, 16)},
		{Names: []string{"int", "mediumint", "mediumint unsigned", "smallint unsigned"}, As: sized(record.Int, 32)},
		{Names: []string{"bigint", "int unsigned", "bit"}, As: of(record.Int)},
		{Names: []string{"bigint unsigned", "bit(64)"}, As: sized(record.Decimal, 20)},
		{Names: []string{"float"}, As: sized(record.Float, 32)},
		{Names: []string{"double"}, As: of(record.Float)},
		{Names: []string{"decimal"}, As: sized(record.Decimal, 10), Sized: true},
		{Names: []string{"varchar", "char"}, As: of(record.Text), Sized: true},
		{Names: []string{"longtext", "mediumtext", "text", "tinytext", "enum", "set", "inet4", "inet6"}, As: of(record.Text), Note: "A set is its labels, with commas between."},
		{Names: []string{"longblob", "mediumblob", "blob", "tinyblob", "varbinary", "binary", "vector"}, As: of(record.Bytes)},
		{
			Names: []string{"geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection", "geomcollection"},
			As:    of(record.Bytes), Note: "As the server stores it: four bytes of SRID, then WKB.",
		},
		{Names: []string{"date"}, As: of(record.Date), Note: "A zero date reaches only MySQL, unless `zero_dates` makes it NULL."},
		{Names: []string{"time"}, As: clock(record.Time, 0), Sized: true, Note: "One that is negative or past 24 hours reaches only MySQL, or a column declared `text`."},
		{Names: []string{"datetime"}, As: clock(record.Timestamp, 0), Sized: true},
		{Names: []string{"timestamp", "timestamptz"}, As: clock(record.Instant, 0), Sized: true},
		{Names: []string{"json", "json_text"}, As: of(record.JSON)},
		{Names: []string{"uuid"}, As: of(record.UUID)},
	},
	Creates: []Creation{
		{For: of(record.Bool), As: "boolean", Note: "Stored as `tinyint(1)`. A comment on the column names the type, here and below."},
		{For: sized(record.Int, 16), As: "smallint"},
		{For: sized(record.Int, 32), As: "int"},
		{For: of(record.Int), As: "bigint"},
		{For: sized(record.Float, 32), As: "float"},
		{For: of(record.Float), As: "double", Note: "NaN and the infinities fail their records."},
		{For: record.Type{Kind: record.Decimal, Size: 65, Scale: 30}, As: "decimal", Sized: true, Note: "A decimal of no stated size gets `decimal(65,30)`."},
		{For: of(record.Decimal), As: "longtext"},
		{For: sized(record.Text, 768), As: "varchar", Sized: true, Note: "`longtext` if the row would be too wide."},
		{For: of(record.Text), As: "longtext", Note: "In a key, `varchar`: the key's texts share 768 characters."},
		{For: of(record.Bytes), As: "longblob", Note: "In a key, `varbinary`."},
		{For: of(record.Date), As: "date", Note: "Years 1 to 9999."},
		{For: of(record.Time), As: "time", Sized: true},
		{For: of(record.Timestamp), As: "datetime", Sized: true},
		{For: of(record.Instant), As: "timestamptz", Sized: true, Note: "Stored as `datetime` in UTC, since `timestamp` ends in 2038."},
		{For: of(record.JSON), As: "json_text", Note: "Stored as `longtext`, since MySQL's `json` rounds numbers."},
		{For: of(record.UUID), As: "uuid", Note: "Stored as `char(36)`."},
	},
}
