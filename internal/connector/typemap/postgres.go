package typemap

import "github.com/sluice/sluice/internal/record"

var (
	opaque = record.Type{Kind: record.Text, Opaque: true}
	lossy  = record.Type{Kind: record.Text, Opaque: true, Lossy: true}
)

// Postgres is PostgreSQL's part. A built-in type that it lacks is opaque, and lossy if it has a modifier.
var Postgres = System{
	Name: "postgres", Title: "PostgreSQL",
	Reads: []Reading{
		{Names: []string{"boolean"}, As: of(record.Bool)},
		{Names: []string{"smallint"}, As: sized(record.Int, 16)},
		{Names: []string{"integer"}, As: sized(record.Int, 32)},
		{Names: []string{"bigint"}, As: of(record.Int)},
		{Names: []string{"real"}, As: sized(record.Float, 32)},
		{Names: []string{"double precision"}, As: of(record.Float)},
		{Names: []string{"numeric"}, As: of(record.Decimal), Sized: true},
		{
			Names: []string{"money"}, As: record.Type{Kind: record.Decimal, Size: 19, Scale: 2},
			Note: "The scale is that of the database's `lc_monetary`. It stays `money` in a database with the same scale, " +
				"and is `numeric` in any other. So does an array of it.",
		},
		{Names: []string{"text"}, As: of(record.Text)},
		{Names: []string{"varchar", "bpchar"}, As: of(record.Text), Sized: true, Note: "`char(N)` keeps its padding."},
		{Names: []string{"bytea"}, As: of(record.Bytes)},
		{Names: []string{"date"}, As: of(record.Date)},
		{Names: []string{"time"}, As: clock(record.Time, record.Microseconds), Sized: true},
		{Names: []string{"timestamp"}, As: clock(record.Timestamp, record.Microseconds), Sized: true},
		{Names: []string{"timestamptz"}, As: clock(record.Instant, record.Microseconds), Sized: true},
		{Names: []string{"json", "jsonb"}, As: of(record.JSON)},
		{Names: []string{"uuid"}, As: of(record.UUID)},
		{Names: []string{"bit", "bit varying"}, As: opaque},
		{
			Names: []string{
				"name", "char", "time with time zone", "real[]", "date[]",
				"time without time zone[]", "timestamp without time zone[]", "timestamp with time zone[]",
			},
			As: lossy, Note: "The server would round or cut other values, so such a column takes only its own type. `char` is the one-byte `\"char\"`.",
		},
	},
	Creates: []Creation{
		{For: of(record.Bool), As: "boolean"},
		{For: sized(record.Int, 16), As: "smallint"},
		{For: sized(record.Int, 32), As: "integer"},
		{For: of(record.Int), As: "bigint"},
		{For: sized(record.Float, 32), As: "real"},
		{For: of(record.Float), As: "double precision"},
		{For: sized(record.Decimal, 1000), As: "numeric", Sized: true},
		{For: of(record.Decimal), As: "numeric"},
		{For: sized(record.Text, 10485760), As: "varchar", Sized: true},
		{For: of(record.Text), As: "text"},
		{For: of(record.Bytes), As: "bytea"},
		{For: of(record.Date), As: "date"},
		{For: clock(record.Time, 5), As: "time", Sized: true},
		{For: of(record.Time), As: "time"},
		{For: clock(record.Timestamp, 5), As: "timestamp", Sized: true},
		{For: of(record.Timestamp), As: "timestamp"},
		{For: clock(record.Instant, 5), As: "timestamptz", Sized: true},
		{For: of(record.Instant), As: "timestamptz"},
		{For: of(record.JSON), As: "json"},
		{For: of(record.UUID), As: "uuid"},
	},
}
