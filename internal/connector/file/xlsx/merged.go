package xlsx

import (
	"fmt"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// resolveMergedNumbers applies the connection's merged_numbers to the numbers that are merged over several data rows.
// Repeating an amount multiplies its sum, while an ID or a year belongs in each row.
func (t *table) resolveMergedNumbers(policy string) (notes []string, err error) {
	for i := range t.store.merges {
		m := &t.store.merges[i]
		isData := m.top > t.header.line && !t.body.IsPastEnd(m.top)
		if !isData || numbers&only(m.value.Kind()) == 0 || policy == definition.MergedRepeat {
			continue
		}
		switch name := cellName(m.left, m.top); {
		case m.left == t.places[0] && m.value.Kind() == record.Int: // the first column labels its rows
			if notes == nil {
				notes = []string{"merged numbers in the first column, such as " + name + ", are repeated in each row"}
			}
		case policy == definition.MergedFirst:
			m.value = record.Value{}
		default:
			return nil, fmt.Errorf("the number in %s is merged over %d rows: set merged_numbers on the connection "+
				"to first if it is an amount that counts once, or to repeat if each row has it", name, m.bottom-m.top+1)
		}
	}
	return notes, nil
}
