package file

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/connector"
)

func TestAWorkbooksCellsKeepTheirKindsInBothDateSystems(t *testing.T) {
	for name, date1904 := range map[string]bool{"Orders.XLSX": false, "orders.xlsm": true} {
		book := excelize.NewFile()
		must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}))
		must(t, book.SetSheetRow("Sheet1", "A1", &[]any{"day", "number", "code"}))
		must(t, book.SetSheetRow("Sheet1", "A2", &[]any{time.Date(2025, 1, 31, 0, 0, 0, 0, time.UTC), 45688, "007"}))
		content, err := book.WriteToBuffer()
		must(t, err)
		path := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(path, content.Bytes(), 0o600))

		e, rows, err := scan(t.Context(), path, settings{}, nil, connector.Limit{Rows: 9, Bytes: 1 << 20})
		must(t, err)
		got := fmt.Sprint(e.Columns[0].Type, e.Columns[1].Type, e.Columns[2].Type, rows[0].values)
		if want := "date bigint text [2025-01-31 45688 007]"; got != want {
			t.Errorf("%s gave %s, want %s", name, got, want)
		}
	}
}
