package replication_test

import (
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

func TestAColumnThatIsNarrowedDuringACopyRoundsNothing(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		w.src.Exec("CREATE TABLE n (id integer PRIMARY KEY, amount numeric(6, 2)); INSERT INTO n VALUES (1, 1.25)")
		r := w.start("")
		s := r.supervise("n")
		s.advanced = func(step.Progress) { w.dst.Exec("ALTER TABLE n ALTER amount TYPE numeric(6, 1)") }
		if _, err := r.copy(s, true); !connector.IsPassing(err) {
			w.Errorf("the error is %v, expected a transient one", err)
		}
		w.dst.Expect("SELECT count(*) FROM n", "0")
	})
}
