package connector

import "github.com/sluice/sluice/internal/record"

// Int96Base is the Base of a Parquet INT96 column. Such a timestamp has no zone flag, and Spark, Hive and Arrow store
// instants in it as UTC. So a Query may ask for it as a timestamp or as an instant.
const Int96Base = "INT96"

// AdaptToType returns the column to put in a Query whose values are to be converted to targetType.
func (c Column) AdaptToType(targetType record.Type) Column {
	if c.Base == Int96Base && c.Type.Kind == record.Timestamp && targetType.Kind == record.Instant {
		c.Type.Kind = record.Instant
	}
	return c
}
