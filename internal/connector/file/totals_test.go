package file

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// saveAsWorkbook writes the lines of content, which have no quotes, to a workbook and returns its path.
func saveAsWorkbook(t *testing.T, content string) string {
	t.Helper()
	book := excelize.NewFile()
	for index, line := range strings.Split(strings.TrimSpace(content), "\n") {
		var cells []any
		for field := range strings.SplitSeq(line, ",") {
			if number, err := strconv.ParseFloat(field, 64); err == nil {
				cells = append(cells, number)
			} else {
				cells = append(cells, field)
			}
		}
		must(t, book.SetSheetRow("Sheet1", "A"+strconv.Itoa(index+1), &cells))
	}
	buffer, err := book.WriteToBuffer()
	must(t, err)
	return saveAs(t, t.TempDir(), "table.xlsx", buffer.String())
}

func TestTotalsAreFoundOnAnyLine(t *testing.T) {
	const header, dataRow = "region,city,n\n", "N,Nordwijkerhout,3\n"
	shortGroup, longGroup := strings.Repeat(dataRow, 50), strings.Repeat(dataRow, 1000)
	productRows := "N,a,1.5\nN,b,1\nOmega Total,c,2.5\n" + strings.Repeat("N,a,7\nN,b,1\nOmega Total,c,2.5\n", 3)
	for name, c := range map[string]struct {
		body                string
		expectedRowCount    int
		expectedFailedLines []int
	}{
		"known label":         {longGroup + "N Total,,3000\n" + shortGroup, 1050, nil},
		"upper case label":    {longGroup + "ИТОГО,,3000\n" + shortGroup, 1050, nil},
		"label without a sum": {longGroup + "N Total,,3\n" + shortGroup, 1050, []int{1002}},
		"unknown label early": {shortGroup + "N yht.,,150\n" + longGroup, 1050, []int{52}},
		"unknown label late":  {strings.Repeat(longGroup+"N yht.,,3000\n", 2), 2000, []int{1002, 2003}},
		"unknown label last":  {longGroup + "Yhteensä,,3000\n", 1000, []int{1002}},
		"no label":            {"N,a,10\nN,b,21\nN,,31\nS,c,7\nS,d,8\nS,,15\n", 4, []int{4, 7}},
		"label ending in Sum": {"N,a,10\nN,b,21\nN Sum,,31\nS,c,7\nS Sum,,7\n", 3, nil},
		"gap in the last row": {longGroup + "S,,3\n", 1001, nil},
		"label in a product":  {productRows, 12, nil},
	} {
		for _, path := range []string{save(t, header+c.body), saveAsWorkbook(t, header+c.body)} {
			_, rows, err := scan(t.Context(), path, settings{}, nil, roomy)
			must(t, err)
			var failedLines []int
			for _, row := range rows {
				if row.fault.Reason != "" {
					failedLines = append(failedLines, row.line)
				}
			}
			rowCount := len(rows) - len(failedLines)
			if rowCount != c.expectedRowCount || !slices.Equal(failedLines, c.expectedFailedLines) {
				t.Errorf("%s: %s has %d rows and the failed lines %v, expected %d and %v",
					name, path, rowCount, failedLines, c.expectedRowCount, c.expectedFailedLines)
			}
		}
	}
}
