package file

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/connector"
)

// saveWorkbook writes shop.xlsx, with an empty first sheet and then sheets whose one value is their name.
func saveWorkbook(t *testing.T, sheets ...string) string {
	t.Helper()
	book := excelize.NewFile()
	for _, sheet := range sheets {
		_, err := book.NewSheet(sheet)
		must(t, err)
		must(t, book.SetSheetCol(sheet, "A1", &[]any{"name", sheet}))
		must(t, book.SetSheetVisible(sheet, sheet != "Hidden"))
	}
	path := filepath.Join(t.TempDir(), "shop.xlsx")
	must(t, book.SaveAs(path))
	return path
}

// readFirstValues returns "ENTITY=VALUE" for each entity of a source.
func readFirstValues(t *testing.T, config connector.Config) (values []string) {
	t.Helper()
	source, err := Open(config)
	must(t, err)
	names, err := source.Entities(t.Context())
	must(t, err)
	for _, name := range names {
		entity, err := source.Describe(t.Context(), name)
		must(t, err)
		cursor, err := source.Scan(t.Context(), connector.Query{Entity: entity, Columns: entity.Columns})
		must(t, err)
		page, err := cursor.Next(t.Context(), roomy)
		must(t, err)
		must(t, cursor.Close())
		values = append(values, name+"="+page.Rows.Cell(0, 0).Raw())
	}
	return values
}

func TestEachVisibleSheetIsAnEntity(t *testing.T) {
	path := saveWorkbook(t, "Orders", "shop", "Hidden")
	directoryURL := "file:" + filepath.Dir(path)
	for expected, config := range map[string]connector.Config{
		"[Orders=Orders shop=shop]":           {URL: "file:" + path},
		"[shop_Orders=Orders shop_shop=shop]": {URL: directoryURL, Arrivals: connector.Arrivals{Settle: new(time.Duration)}},
		"[shop=Hidden]":                       {URL: directoryURL, Text: settings{Sheet: "Hidden"}},
		"[shop=Orders]":                       {URL: "file:" + saveWorkbook(t, "Orders", "Hidden")},
	} {
		if actual := fmt.Sprint(readFirstValues(t, config)); actual != expected {
			t.Errorf("read %s, expected %s", actual, expected)
		}
	}
	entity, err := session(t, path, settings{}).Describe(t.Context(), "Orders")
	must(t, err)
	if !strings.Contains(fmt.Sprint(entity.Notes), `"Hidden" (hidden)`) {
		t.Errorf("the notes %q omit the hidden sheet", entity.Notes)
	}
}

func TestSheetEntityCannotCollideOrBeOverwritten(t *testing.T) {
	path := saveWorkbook(t, "Orders", "Items")
	saveAs(t, filepath.Dir(path), "shop_Items.csv", "id\n1\n")
	_, err := session(t, filepath.Dir(path), settings{}).Describe(t.Context(), "shop_Items")
	if !strings.Contains(fmt.Sprint(err), "rename one") {
		t.Errorf("a sheet and a file of one name gave %v", err)
	}
	config := connector.Config{URL: "file:" + path}
	target, err := OpenOutlet(config, "shop")
	must(t, err)
	if entities := target.ReadAs(config); !slices.Contains(entities, "Orders") {
		t.Errorf("the target is read as %q, expected its sheets too", entities)
	}
}

func TestExtensionOfAnUnsupportedFormatIsRefused(t *testing.T) {
	for _, name := range []string{"t.xml", "t.HTML", "t.yaml"} {
		path := saveAs(t, t.TempDir(), name, "id\n1\n")
		if _, _, err := scan(t.Context(), path, settings{}, nil, roomy); !strings.Contains(fmt.Sprint(err), "is not supported") {
			t.Errorf("%s gave %v", name, err)
		}
		_, _, err := scan(t.Context(), path, settings{Format: "csv"}, nil, roomy)
		must(t, err)
	}
}

func TestTargetRefusesSettingsForReading(t *testing.T) {
	for _, given := range []settings{{NoHeader: true}, {NoQuotes: true}} {
		_, err := OpenOutlet(connector.Config{URL: "file:" + t.TempDir(), Text: given}, "t")
		if !strings.Contains(fmt.Sprint(err), "apply only to files that are read") {
			t.Errorf("%+v gave %v", given, err)
		}
	}
}
