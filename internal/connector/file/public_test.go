package file

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

func TestCSVSpectrumReadsAsItsAnswers(t *testing.T) {
	dir := testenv.Shared(t, "csv-spectrum")
	answers, _ := filepath.Glob(filepath.Join(dir, "json", "*.json"))
	if len(answers) == 0 {
		t.Fatal("there are no answers")
	}
	for _, path := range answers {
		t.Run(parseName(path).entity, func(t *testing.T) {
			answer, err := os.ReadFile(path)
			must(t, err)
			var want []map[string]string
			must(t, json.Unmarshal(answer, &want))
			e, rows, err := scan(t.Context(), filepath.Join(dir, "csvs", parseName(path).entity+".csv"), settings{}, nil, roomy)
			must(t, err)
			if !slices.EqualFunc(rows, want, func(row scanned, want map[string]string) bool {
				got := map[string]string{}
				for i, v := range row.values {
					got[e.Columns[i].Name] = v.String()
				}
				return maps.Equal(got, want)
			}) {
				t.Errorf("got %v, want %v", rows, want)
			}
		})
	}
}

func TestOurAirportsReadsAsTheStandardLibraryReadsIt(t *testing.T) {
	for name, types := range map[string]map[string]string{
		"countries": {"id": "bigint", "continent": "text"},
		"regions":   {"local_code": "text"},
		"navaids":   {"frequency_khz": "bigint", "latitude_deg": "decimal", "slaved_variation_deg": "decimal"},
	} {
		path := filepath.Join(testenv.Shared(t, "ourairports"), name+".csv")
		f, err := os.Open(path)
		must(t, err)
		want, err := csv.NewReader(f).ReadAll()
		must(t, err)
		must(t, f.Close())
		e, rows, err := scan(t.Context(), path, settings{}, nil, roomy)
		must(t, err)
		if !slices.Equal(connector.Names(e.Columns), want[0]) || !slices.EqualFunc(rows, want[1:], func(row scanned, want []string) bool {
			return slices.EqualFunc(row.values, want, func(v record.Value, want string) bool { return v.Raw() == want })
		}) {
			t.Errorf("%s differs", name)
		}
		for column, want := range types {
			if got := typeOf(e, rows, column); got != want {
				t.Errorf("%s.%s is %s, want %s", name, column, got, want)
			}
		}
	}
}
