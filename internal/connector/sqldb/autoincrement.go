package sqldb

import (
	"fmt"

	"github.com/sluice/sluice/internal/connector"
)

// RejectNullAutoIncrement rejects a NULL for an AutoIncrement column, which the database would replace with a number.
func (in Insert) RejectNullAutoIncrement() error {
	for i, column := range in.Columns {
		for row := 0; column.AutoIncrement && row < in.Rows.Len(); row++ {
			if in.Rows.Cell(row, i).IsNull() {
				return connector.Rejected(fmt.Errorf("%s: the target would replace NULL with a generated number "+
					"(to have it generate one, do not write the column)", column.Stored()))
			}
		}
	}
	return nil
}
