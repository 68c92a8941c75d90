package document

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/record"
)

func learn(t *testing.T, records ...string) *Fields {
	t.Helper()
	var f Fields
	for _, object := range records {
		if err := f.Learn(object, record.Notation{JSON: true}); err != nil {
			t.Fatal(err)
		}
	}
	return &f
}

func TestAFieldsTypeHoldsEveryValue(t *testing.T) {
	for values, want := range map[string]string{
		`1|null|-2`: "bigint", `1|2.50`: "decimal", `1|9223372036854775808`: "decimal", `true|false`: "boolean", `true|1`: "text",
		`"00420"`: "text", `"420"`: "text", `"true"`: "text", `1|"NA"`: "text", `null`: "null",
		`"2027-01-31"`: "date", `"2027-01-31"|"2027-01-31T09:00:00"`: "timestamp", `"2027-01-31T09:00:00Z"`: "timestamptz",
		`"2027-01-31T09:00:00"|"2027-01-31T09:00:00Z"`: "text", `"2027-01-31T09:00:00.123456789Z"`: "text", `"2027-01-31"|""`: "text",
		`[1]|{}`: "json", `"a"|[1]|"b"|2`: "json", `"a"|"\ud83d"`: "text",
	} {
		var records []string
		for value := range strings.SplitSeq(values, "|") {
			records = append(records, `{"v": `+value+`}`)
		}
		column := learn(t, records...).Columns()[0]
		if got := column.Holds.String(); got != want || (want != "null" && column.Candidates[0] != column.Holds) {
			t.Errorf("%s is %s with the candidates %v, want %s", values, got, column.Candidates, want)
		}
	}
}

func TestRowsKeepEveryDigitAndTellAbsentFromNull(t *testing.T) {
	records := []string{`{"id": 9007199254740993, "a": null}`, `{"b\u00e9": {"x": [0.10, "}"]}, "id": 1e2}`, `{"id": 1, "id": 2}`, `7`, `{"a": "\ud83d"}`}
	page := learn(t, records...).Page(records)
	for row, want := range [][]record.Value{
		{record.NewInt(9007199254740993), {}, record.Absent()},
		{record.NewInt(100), record.Absent(), record.NewJSON(`{"x":[0.10,"}"]}`)},
	} {
		if got := page.Rows.Row(row); !slices.Equal(got, want) {
			t.Errorf("row %d is %#v, want %#v", row, got, want)
		}
	}
	for row, want := range map[int]string{0: "", 1: "", 2: "twice", 3: "object", 4: "Unicode"} {
		if got := page.Faults[row].Reason; !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("row %d has the fault %q, want %q", row, got, want)
		}
	}
}

func TestTooManyFieldsAreRefused(t *testing.T) {
	var f Fields
	var err error
	for i := 0; i <= MostFields && err == nil; i++ {
		err = f.Learn(fmt.Sprintf(`{"%d": 1}`, i), record.Notation{})
	}
	if !errors.Is(err, ErrTooManyFields) || f.Len() != MostFields {
		t.Errorf("got %v after %d fields", err, f.Len())
	}
}

func TestAtFollowsNamesThatHoldDots(t *testing.T) {
	const body = `{"@odata": 1, "@odata.nextLink": "x", "data": {"pages": [{"rows": []}, {"rows": [1, 2]}]}}`
	for path, want := range map[string]string{"": body, "@odata.nextLink": `"x"`, "data.pages.1.rows": "[1, 2]", "data.none": "", "data.pages.2": ""} {
		if got, found := At(body, path); got != want || found != (want != "") {
			t.Errorf("%q leads to %q, want %q", path, got, want)
		}
	}
}

func FuzzRecords(f *testing.F) {
	for _, seed := range []string{`[{"a": 1, "b": "x\n"}, {"b": [1, {"c": null}]}]`, `[{"a":1e400},{"":"\ud800"},3]`, `{"a": `, strings.Repeat("[", 20000)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		parsed, err := Parse(body)
		if err != nil || parsed[0] != '[' {
			if err != nil && len(err.Error()) > 200 {
				t.Errorf("the error has %d bytes", len(err.Error()))
			}
			return
		}
		records := Items(parsed)
		fields := learn(t, records...)
		page := fields.Page(records)
		for at, column := range fields.Columns() {
			for row := range records {
				_, faulty := page.Faults[row]
				if _, err := record.Convert(page.Rows.Cell(row, at), &column.Holds, record.Notation{JSON: true}); err != nil && !faulty {
					t.Errorf("%s: %v", column.Name, err)
				}
			}
		}
	})
}
