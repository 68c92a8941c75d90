package replication_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// appendSettled appends to a CSV file, and dates it so that the default settle does not wait for it.
func (w *world) appendSettled(name, text string) {
	w.grow(name, text)
	w.date(name, time.Now().Add(-time.Minute))
}

func TestStalledUploadLoadsEachRowOnceAndComplete(t *testing.T) {
	each(t, files[1:], func(w *world) {
		w.sourceKeys = `, files: {p: "p_*.csv"}`
		w.appendSettled("p_1", "id,n\n1,10\n2,12")
		w.sync(byFile).completes(1, 0).says("p_1.csv has a last row with no line end")
		w.sync(byFile).completes(0, 0).says("p_1.csv has a last row with no line end")
		w.appendSettled("p_1", "345\n3,7")
		w.sync(byFile).completes(1, 0)

		w.date("p_1", time.Now().Add(-time.Hour)) // the file was complete after all
		w.sync(byFile).completes(1, 0)
		w.date("p_1", time.Now().Add(-time.Minute)) // it is sent again
		w.sync(byFile).completes(0, 0)
		w.appendSettled("p_1", "\n4,8\n")
		w.sync(byFile).completes(1, 0)
		w.dst.Expect("SELECT * FROM p ORDER BY id", "1|10", "2|12345", "3|7", "4|8")
	})
}

func TestDeferredRowDoesNotOverwriteALaterFile(t *testing.T) {
	each(t, files[1:], func(w *world) {
		w.sourceKeys = `, files: {p: "p_*.csv"}`
		w.appendSettled("p_1", "id,n\n1,1\n2,1")
		w.appendSettled("p_2", "id,n\n2,2\n")
		w.sync(byFileAtID).completes(1, 0).says("p_2.csv has not settled")
		w.date("p_1", time.Now().Add(-time.Hour))
		w.sync(byFileAtID).completes(2, 0)
		w.dst.Expect("SELECT * FROM p ORDER BY id", "1|1", "2|2")
	})
}

func TestDeferredRowIsNotDeletedFromAMirror(t *testing.T) {
	t.Parallel()
	const mirror = "entities: [{name: p, key: [id], deletes: mirror}]"
	eachWay(t, files[1:], []way{straight}, func(w *world) {
		w.sourceKeys = `, files: {p: "p_*.csv"}`
		w.appendSettled("p_1", "id,n\n1,10\n2,12345\n")
		w.sync(mirror).completes(2, 0)
		w.archive("p_1")
		w.appendSettled("p_1", "id,n\n1,10\n2,12")
		w.sync(mirror).completes(1, 0).says("nothing is deleted, because the last row of p_1.csv was not read")
		w.dst.Expect("SELECT * FROM p ORDER BY id", "1|10", "2|12345")
	})
}

func TestCurrencyAmountsLoadIntoADeclaredDecimal(t *testing.T) {
	t.Parallel()
	const declared = `entities: [{name: p, key: [id], columns: {amount: {type: "decimal(12,2)"}}}]`
	eachWay(t, files, []way{straight}, func(w *world) {
		w.csv("p", "id,amount", "1,$7.25", "2,($1.50)", "3,6.00-", `4,"-$2,500.00"`)
		w.sync(declared).completes(4, 0)
		w.dst.Expect("SELECT CAST(amount * 100 AS INTEGER) FROM p ORDER BY id", "725", "-150", "-600", "-250000")
		w.verifies(declared)
	})
}

func TestNoteOnATextColumnReachesAFileTarget(t *testing.T) {
	const note = "the column amount is kept as text"
	exporting(t, []pair{{"csv", "files"}}, []way{straight}, func(w *world) {
		w.csv("p", "id;amount", "1;3,75")
		w.targetKeys = ", format: jsonl"
		w.sync("").completes(1, 0).says(note)
		outlines, err := w.job("").Check(w.Context())
		w.must(err)
		for _, notes := range [][]string{outlines[0].Notes, w.verdicts("", 1)[0].Notes} {
			if !strings.Contains(fmt.Sprint(notes), note) {
				w.Errorf("the notes are %q, expected %q", notes, note)
			}
		}
	})
}

func TestFileWithoutHeaderResumesAndVerifies(t *testing.T) {
	each(t, files[1:], func(w *world) {
		w.csv("p", numbered(1, 3000)[1:]...)
		w.sync("").fails("header: false")
		w.sourceKeys = ", header: false, quote: none"
		w.sync("").completes(3000, 0)
		w.dst.Expect("SELECT count(DISTINCT column_1), sum(column_2) FROM p", "3000|3000")
		w.verifies("")
	})
}
