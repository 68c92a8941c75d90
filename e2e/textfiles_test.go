package e2e

import (
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestCopyReadsEachSheetAndAFileWithoutHeader(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	book := excelize.NewFile()
	for _, sheet := range []string{"Orders", "Items"} {
		_, err := book.NewSheet(sheet)
		must(t, err)
		must(t, book.SetSheetCol(sheet, "A1", &[]any{"id", len(sheet)}))
	}
	content, err := book.WriteToBuffer()
	must(t, err)
	u.write("book.xlsx", content.String())
	u.sluice(exitCompleted, "copy", "file:book.xlsx", "sqlite:shop.db")
	db := u.open("shop.db")
	db.Expect("SELECT Orders.id, Items.id FROM Orders, Items", "6|5")

	u.write("fees.csv", "2027-03-01,9\n2027-03-02,4\n")
	refusal := u.sluice(exitFailed, "copy", "file:fees.csv", "sqlite:shop.db").stderr.String()
	contains(t, refusal, "header: false", "--source-option")
	u.sluice(exitCompleted, "copy", "file:fees.csv", "sqlite:shop.db", "--source-option", "header=false")
	db.Expect("SELECT sum(column_2) FROM fees", "13")
}
