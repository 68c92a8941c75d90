package formula

import (
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/record"
)

var testScope, testSlots = func() (Scope, []Value) {
	columns := []struct {
		name  string
		kind  record.Kind
		value record.Value
	}{
		{"id", record.Int, record.NewInt(7)},
		{"big", record.Int, record.NewInt(math.MaxInt64)},
		{"amount", record.Decimal, record.NewDecimal("19.90")},
		{"wide", record.Decimal, record.NewDecimal("99999999999999999999.999999999999999999")},
		{"ratio", record.Float, record.NewFloat(0.1)},
		{"nan", record.Float, record.NewFloat(math.NaN())},
		{"name", record.Text, record.NewText("Köln")},
		{"note", record.Text, record.Value{}},
		{"none", record.Int, record.Value{}},
		{"stray", record.Int, record.NewText("abc")},
		{"loose", record.Any, record.NewInt(2)},
		{"paid", record.Bool, record.NewBool(true)},
		{"day", record.Date, record.NewDate(20849)}, // 2027-01-31
		{"never", record.Date, record.NewDate(record.Infinity)},
		{"wall", record.Timestamp, record.NewClock(record.Timestamp, 20849*86400+9*3600, 5e8)},
		{"at", record.Instant, record.NewClock(record.Instant, 20849*86400+23*3600+1800, 0)},
		{"key", record.UUID, record.NewUUID("886313e1-3b8a-5372-9b90-0c9aee199e5d")},
		{"doc", record.JSON, record.NewJSON(` {"n": 9007199254740993, "z": null, "on": "2027-01-31", "a\"}": [1.50, {"b": "x,]\\"}, []]} `)},
		{"broken", record.JSON, record.NewJSON(`{"a":`)},
		{"a b", record.Text, record.NewText("spaced")},
	}
	var fields []Field
	var cells []record.Value
	for _, c := range columns {
		fields, cells = append(fields, Field{c.name, Scalar(c.kind)}), append(cells, c.value)
	}
	row := Object(fields)
	return Scope{
		Variables: []Variable{{"r", 1, dynamic}, {"r", 0, row}, {"gone", 1, row}, {"rows", 2, List(row)}},
		Tables:    map[string]map[string]string{"countries": {"DE": "Germany"}, "codes": {"7": "seven", "nil": "trap"}},
	}, []Value{Row(row, cells), {}, ListOf([]Value{Row(row, cells), Row(row, cells)})}
}()

func mustCompile(t testing.TB, source string) *Formula {
	t.Helper()
	f, err := Compile(source, testScope)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return f
}

// eachCase reads lines of a formula, an arrow and what is expected of it.
func eachCase(cases string, check func(source, want string)) {
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		source, want, _ := strings.Cut(line, "→")
		check(strings.TrimSpace(source), strings.TrimSpace(want))
	}
}

func expectResults(t *testing.T, cases string) {
	t.Helper()
	eachCase(cases, func(source, want string) {
		if got, err := mustCompile(t, source).Eval(testSlots); err != nil || got.String() != want {
			t.Errorf("%s = %v, %v; want %s", source, got, err, want)
		}
	})
}

func expectError(t *testing.T, source string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("%s: got %v; want one line with %s", source, err, want)
	}
}

func TestNumbersAreExact(t *testing.T) {
	expectResults(t, `
		9007199254740993 + 0                → 9007199254740993
		123456789012345678901234567890.5    → 123456789012345678901234567890.5
		"ü" + text(1_000 + 0xFF + 1e2 + .5) → ü1355.5
		{12: 1.10}                          → {"12":1.10}
		r.big + 1                           → 9223372036854775808
		-(-r.big - 1)                       → 9223372036854775808
		(-r.big - 1) * -1                   → 9223372036854775808
		r.wide * r.wide                     → 9999999999999999999999999999999999999800.000000000000000000000000000000000001
		r.wide / 100                        → 999999999999999999.99999999999999999999
		r.ratio + 0.2                       → 0.3
		2 / 3                               → 0.66666666666666666666666666666666666667
		1000 / 10                           → 100
		2 ** -2                             → 0.25
		-1.5 ** 2                           → -2.25
		(-1) ** 99999                       → -1
		9 ** 0.5                            → 3
		-0.0 * r.amount                     → 0.000
		round(-0.004, 2)                    → 0.00
		round(2.5, 2)                       → 2.50
		round(1250, -2)                     → 1300
		round(4.0, -2)                      → 0
		ceil(0.0001)                        → 1
		formatNumber(-123456.5, 0, ".", ",") → -123,457
		r.nan == r.nan and r.nan > r.wide   → true
		r.doc.n + 1                         → 9007199254740994
		1 < r.loose < 3                     → true`)
}

func TestNilFollowsTheStatedRules(t *testing.T) {
	expectResults(t, `
		[nil == null, r.note == nil, nil != r.id, r.note == r.note, r.note == "a", r.note != "a"] → [true,true,true,true,false,true]
		[r.none < 1, r.none >= 1, r.note contains "", r.note matches "", r.none in [1], 1 in nil]  → [false,false,false,false,false,false]
		[r.none + 1, upper(r.note), r.note + "a", gone.id, gone?.doc.a.b, rows[5].id, r.doc.z]    → [null,null,null,null,null,null,null]
		[not gone.paid, gone.paid or true, gone.paid ? 1 : 2, r.none ?? 5, r.none in [nil]]       → [true,true,2,5,true]
		[sum(gone.doc), any(gone.doc, true), all(gone.doc, false), map(gone.doc, 1)]              → [0,false,true,null]
		[codes[r.id], codes[r.none], lookup("codes", r.none, 0), countries.FR]                    → ["seven",null,0,null]
		false and r.stray > 1                                                                     → false`)
}

func TestOnlyAMemberThatADocumentLacksIsAbsent(t *testing.T) {
	for source, want := range map[string]bool{
		"r.doc.x": true, "r.doc.x.y": true, "upper(r.doc.x)": true, `r.doc["x" + r.name]`: true,
		"r.doc.z": false, "r.doc.x ?? nil": false, "gone.doc.x": false, "countries[r.name]": false,
	} {
		if got, err := mustCompile(t, source).Eval(testSlots); err != nil || !got.IsNil() || got.Absent() != want {
			t.Errorf("%s = %v, %v; want absent to be %v", source, got, err, want)
		}
	}
}

func TestRowsListsAndDocumentsReadAlike(t *testing.T) {
	expectResults(t, `
		r["a b"]                                           → spaced
		r["na" + "me"][-3:]                                → öln
		r.doc['a"}'][1].b                                  → x,]\
		{a: r.doc['a"}'], b: r.doc.x, c: "<"}              → {"a":[1.50,{"b":"x,]\\"},[]],"c":"<"}
		[len(r.doc), "z" in r.doc, "x" in r.doc]           → [4,true,false]
		fromJSON('{"b":[1.0],"a":2}') == {a: 2, b: [1]}    → true
		text(fromJSON('{"a":1,"a":2}').a)                  → 2
		sum(rows, .amount * .id)                           → 278.60
		map(1..2, let n = #; map(1..2, n * 10 + #))        → [[11,12],[21,22]]
		let r = 1; let r = r + 1; r                        → 2
		concat([1], nil, r.doc['a"}'][:1])                 → [1,1.50]
		r.key == "886313E1-3B8A-5372-9B90-0C9AEE199E5D"    → true`)
}

func TestDatesKeepTheirTypes(t *testing.T) {
	expectResults(t, `
		[r.day == "2027-01-31", r.day < r.wall, r.at > "2027-02-01T00:00+01:00", r.day in ["2027-01-31"]] → [true,true,true,true]
		[r.doc.on == r.day, r.never > r.wall, r.day < "2027-01-31 00:01"] → [true,true,true]
		date(toZone(r.at, "Europe/Berlin"))                               → 2027-02-01
		fromZone(timestamp("2027-03-28 03:00"), "Europe/Berlin")          → 2027-03-28 01:00:00+00:00
		formatDate(r.at, "YYYY-MM-DDTH:mm Z [Uhr]", "+05:30")             → 2027-02-01T5:00 +05:30 Uhr
		formatDate(r.wall, "hh:mm:ss.SSS A")                              → 09:00:00.500 AM
		timestamptz("1/FEB/27 0930 123 -0100", "D/MMM/YY HHmm SSS ZZ")    → 2027-02-01 10:30:00.123+00:00
		date(timestamp("1969-12-31 23:00"))                               → 1969-12-31
		dateAdd(r.wall, -1500, "millisecond")                             → 2027-01-31 08:59:59
		dateAdd(r.day, 200000, "day")                                     → 2574-08-31
		dateAdd(date("2028-02-29"), 1, "year")                            → 2029-02-28
		dateDiff(r.wall, r.day, "hour")                                   → -9
		dateTrunc(timestamp("2027-08-15 10:00"), "quarter")               → 2027-07-01 00:00:00
		toUnix(fromUnix(-1500, "millisecond"), "millisecond")             → -1500`)
}

func TestARecordFailsWithThePartAndItsValue(t *testing.T) {
	eachCase(`
		1 + r.stray * 2                   → r.stray: "abc" is text, not a number
		r.stray == 1                      → cannot compare text with a number
		r.stray in [1, 2]                 → cannot compare
		r.amount / (r.id - 7)             → r.amount / (r.id - 7): division by zero (given 19.90, 0)
		r.nan + 1                         → NaN is not a finite number
		int(r.wide)                       → not a valid bigint
		r.broken.a                        → not valid JSON
		r.doc.n.x                         → 9007199254740993 has no fields
		r.loose ? 1 : 2                   → r.loose: 2 is a number, not a boolean
		map(rows, decimal(.name))         → "Köln" is not a valid decimal
		year(r.never)                     → infinity
		dateAdd(r.day, r.big, "week")     → outside the years
		fromUnix(r.big)                   → outside the years
		date("30.02." + text(r.id + 2020), "DD.MM.YYYY")                         → no such date
		fromZone(dateAdd(timestamp("2027-03-28 02:00"), r.id, "minute"), "Europe/Berlin") → skip
		fromZone(dateAdd(timestamp("2027-10-31 02:00"), r.id, "minute"), "Europe/Berlin") → twice
		repeat(r.name, r.big)             → larger than 64 MiB
		padLeft(r.name, r.big)            → larger than 64 MiB
		-r.big..r.big                     → at most 1000000 items
		r.id ** 99999                     → more than 10000 digits
		r.id ** 12000                     → more than 10000 digits
		round(r.amount, r.big)            → more than 10000 digits
		reduce(1..99, [#acc, #acc])       → larger than 64 MiB
		count(1..2000, any(1..2000, false)) → at most 1000000 items`,
		func(source, want string) {
			_, err := mustCompile(t, source).Eval(testSlots)
			expectError(t, source, err, want)
		})
}

func TestAConditionIsABooleanOrNil(t *testing.T) {
	for source, want := range map[string]bool{"r.paid": true, "gone.paid": false, "r.doc.x": false} {
		f := mustCompile(t, source)
		if got, err := f.Test(testSlots); got != want || err != nil || f.CheckCondition() != nil {
			t.Errorf("%s = %v, %v", source, got, err)
		}
	}
	_, err := mustCompile(t, "r.loose").Test(testSlots)
	expectError(t, "r.loose", err, "not a boolean")
	expectError(t, "r.id", mustCompile(t, "r.id").CheckCondition(), "not a boolean")
}

func TestUsesNamesTheFieldsThatAreRead(t *testing.T) {
	for source, want := range map[string]string{
		`r == nil ? r.id : r["a b"] + text(r?.id)`: "id,a b",
		"r.doc.n":                 "doc",
		"let r = {id: 1}; r.id":   "",
		"gone.id":                 "",
		"toJSON(r)":               "*",
		"r[r.name]":               "name,*",
		"(gone ?? r).id + r.none": "none,*",
	} {
		fields, whole := mustCompile(t, source).Uses(0)
		if whole {
			fields = append(fields, "*")
		}
		if got := strings.Join(fields, ","); got != want {
			t.Errorf("%s uses %s; want %s", source, got, want)
		}
	}
}

func TestEvaluationsDoNotShareState(t *testing.T) {
	f := mustCompile(t, "let n = r.id; sum(1..3, # * n)")
	var group sync.WaitGroup
	for id := range 8 {
		group.Go(func() {
			slots := []Value{Row(testScope.Variables[1].Type, []record.Value{record.NewInt(int64(id))})}
			for range 1000 {
				if got, err := f.Eval(slots); err != nil || got.Record().Int() != int64(6*id) {
					t.Errorf("%d gave %v, %v", id, got, err)
					return
				}
			}
		})
	}
	group.Wait()
}

func BenchmarkEval(b *testing.B) {
	for _, source := range []string{"r.id", "r.id + 1", "upper(r.name)", "round(r.amount * 1.19, 2)", `r.name == "gold" ? "high" : "normal"`, "r.doc.n"} {
		f := mustCompile(b, source)
		b.Run(source, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := f.Eval(testSlots); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
