package mapping_test

import (
	"testing"

	"github.com/sluice/sluice/internal/connector"
)

func TestAColumnThatIsNarrowedDuringAnActivityRoundsNothing(t *testing.T) {
	on(t, []string{"postgres", "mysql"}, straightOnly, func(w *world) {
		w.src.Numbers("n", 1)
		w.dst.Exec("CREATE TABLE prices (amount DECIMAL(6, 2))")
		alter := "ALTER TABLE prices ALTER amount TYPE DECIMAL(6, 1)"
		if w.dst.IsMySQL() {
			alter = "ALTER TABLE prices MODIFY amount DECIMAL(6, 1)"
		}
		r := w.start("blocks: [create: {into: dst.prices, set: {amount: 1.25}}]")
		r.turn(false, func() bool {
			w.dst.Exec(alter)
			return false
		})
		if !connector.IsPassing(r.err) {
			w.Errorf("the error is %v, expected a transient one", r.err)
		}
		r.finish().expect(1, 1)
		w.dst.Expect("SELECT count(*) FROM prices", "0")
	})
}
