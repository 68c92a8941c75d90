package typemap

import "github.com/sluice/sluice/internal/record"

// nanoseconds is the Scale of a clock that is kept as text.
const nanoseconds = 9

// SQLite is SQLite's part. A name that it lacks reads as that of its affinity, or else as the empty name.
// TEXT within a name gives the column text affinity, which keeps every digit.
var SQLite = System{
	Name: "sqlite", Title: "SQLite",
	Reads: []Reading{
		{Names: []string{"BOOLEAN", "BOOL"}, As: of(record.Bool)},
		{Names: []string{"INTEGER"}, As: of(record.Int), Note: "Also any name with `INT`."},
		{Names: []string{"REAL"}, As: of(record.Float), Note: "Also any name with `REAL`, `FLOA` or `DOUB`."}, //nolint:misspell // as SQLite has it
		{Names: []string{"DECIMAL_TEXT", "DECIMAL", "NUMERIC"}, As: of(record.Decimal), Sized: true},
		{Names: []string{"TEXT"}, As: of(record.Text), Note: "Also any name with `CHAR`, `CLOB` or `TEXT`. SQLite enforces no length."},
		{Names: []string{"BLOB"}, As: of(record.Bytes)},
		{Names: []string{"DATE"}, As: of(record.Date)},
		{Names: []string{"TIME"}, As: clock(record.Time, nanoseconds)},
		{Names: []string{"TIMESTAMP", "DATETIME"}, As: clock(record.Timestamp, nanoseconds)},
		{Names: []string{"TIMESTAMPTZ"}, As: clock(record.Instant, nanoseconds)},
		{Names: []string{"JSON_TEXT", "JSON"}, As: of(record.JSON)},
		{Names: []string{"UUID"}, As: of(record.UUID)},
		{Names: []string{""}, As: of(record.Any), Note: "Also any other name. The values decide."},
	},
	Creates: []Creation{
		{For: of(record.Bool), As: "BOOLEAN", Note: "Holds 0 or 1."},
		{For: of(record.Int), As: "INTEGER"},
		{For: of(record.Float), As: "REAL"},
		{
			For: record.Type{Kind: record.Decimal, Size: 15, Scale: 15}, As: "DECIMAL", Sized: true,
			Note: "Stored as an integer or a float, which holds that many digits exactly.",
		},
		{For: sized(record.Decimal, 18), As: "DECIMAL", Sized: true, IntegersOnly: true},
		{For: sized(record.Decimal, AnySize), As: "DECIMAL_TEXT", Sized: true},
		{For: of(record.Decimal), As: "DECIMAL_TEXT"},
		{For: of(record.Text), As: "TEXT"},
		{For: of(record.Bytes), As: "BLOB"},
		{For: of(record.Date), As: "DATE"},
		{For: of(record.Time), As: "TIME"},
		{For: of(record.Timestamp), As: "TIMESTAMP"},
		{For: of(record.Instant), As: "TIMESTAMPTZ", Note: "ISO text in UTC. The other dates and times are ISO text too."},
		{For: of(record.JSON), As: "JSON_TEXT"},
		{For: of(record.UUID), As: "UUID"},
		{For: of(record.Any), As: ""},
	},
}
