package formula

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestMistakesAreRefusedBeforeARun(t *testing.T) {
	eachCase(`
		2027-01-31                       → looks like a date; write literal text as '"2027-01-31"'
		2027-01-31T09:00:00Z             → '"2027-01-31T09:00:00Z"'
		r.day > 31/01/2027               → '"31/01/2027"'
		007                              → has a leading zero; write literal text as '"007"'
		silver                           → unknown name "silver"; write literal text as '"silver"'
		map(rows, {n: .name})            → put an object in parentheses
		web shop                         → unexpected shop at character 5; write literal text as '"web shop"'
		                                 → is empty
		N/A                              → '"N/A"'
		12:30                            → '"12:30"'
		time("2027-01-31")               → not a valid time
		r.id 25                          → unexpected 25
		r.id = 1                         → compare with ==
		r.id +                           → ends too soon
		1; 2                             → one expression
		amount                           → did you mean r.amount?
		rowz                             → did you mean "rows"?
		r.amonut                         → r has no field "amonut" (did you mean "amount"?)
		map(rows, .namme)                → did you mean "name"?
		uper(r.name)                     → did you mean "upper"?
		lookup("contries", 1)            → did you mean "countries"?
		lookup(r.name, 1)                → name the table in quotes
		r.name.upper()                   → no methods
		r.id.x                           → r.id is a number, not an object
		r.name * 2.50                    → r.name * 2.50: r.name is text, not a number; use decimal(x)
		r.name + 1                       → text(x)
		upper(r.id)                      → use text(x)
		upper()                          → upper takes 1 argument, not 0
		r.id == "7"                      → cannot compare a number with text; use decimal(x)
		r.id in ["7"]                    → cannot compare
		r.id and true                    → not a boolean
		filter(rows, .id)                → not a boolean
		round(r.amount, 1.5)             → 1.5 is not a valid bigint
		{a: 1, a: 2}                     → given twice
		r.name matches "("               → not a regular expression
		regexExtract(r.name, "a", 1)     → no group 1
		r.day + 1                        → dateAdd
		r.day > "2027-02-30"             → not a valid date
		r.at > "2027-01-31"              → has no time zone
		r.wall > "2027-01-31 09:00Z"     → has a time zone
		r.at > r.wall                    → toZone
		year(r.at)                       → toZone
		dateAdd(r.at, r.id, "month")     → depend on the zone
		dateAdd(r.day, 1, "hour")        → no time of day
		dateAdd(r.day, 1, "days")        → unknown unit "days"
		dateDiff(r.day, r.at, "day")     → fromZone
		toZone(r.at, "Local")            → unknown time zone
		formatDate(r.at, "YYYY")         → needs a zone
		formatDate(r.day, "YYYY-mm-DD")  → mm is the minute
		formatDate(r.day, "yyyy")        → unknown date format symbol "yyyy"
		date(r.name, "DD.MM.")           → needs a year
		timestamptz(r.name, "YYYY-MM")   → fromZone
		1 / 0                            → division by zero`,
		func(source, want string) {
			_, err := Compile(source, testScope)
			expectError(t, source, err, want)
		})
}

func TestRandomFormulasNeverPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	atoms := strings.Fields(`r gone rows countries nil true 0 1 -1 2.5 .5 1e400 99999999999999999999 "" "a" "day" "UTC" "YYYY-MM" "[" "2027-01-31"
		b"\xff" [] {} [1,"a",nil] [[1,2]] {a:1} # #acc r.doc.n r.doc.x r.doc.on r.doc['a"}'] time("24:00")`)
	for _, field := range testScope.Variables[1].Type.Fields() {
		atoms = append(atoms, `r["`+field.Name+`"]`, `get(r,"`+field.Name+`")`)
	}
	names, operators := slices.Sorted(maps.Keys(functions)), slices.Sorted(maps.Keys(binaryOperators))
	tokens := slices.Concat(atoms, operators, reserved, strings.Fields("( ) [ ] { } , . ?. ? : :: ; | = ! ' ` é map( upper( x 007"))
	var tree func(depth int) string
	tree = func(depth int) string {
		switch n := random.IntN(8); {
		case depth == 0 || (depth == 1 && n > 1):
			return pick(atoms)
		case n == 0:
			return "(" + tree(depth-1) + " " + pick(operators) + " " + tree(depth-1) + ")"
		default:
			name := pick(names)
			args := make([]string, max(0, len(functions[name].takes)-random.IntN(4)/3))
			for i := range args {
				args[i] = tree(depth - 1)
			}
			return name + "(" + strings.Join(args, ",") + ")"
		}
	}
	for range 20_000 {
		var soup strings.Builder
		for range 1 + random.IntN(6) {
			soup.WriteString(pick(tokens) + pick([]string{"", " "}))
		}
		for _, source := range []string{soup.String(), tree(2)} {
			f, err := Compile(source, testScope)
			if err == nil {
				var v Value
				v, err = f.Eval(testSlots)
				Encode(nil, Of(v.Record()))
			}
			if err != nil {
				expectError(t, source, err, "")
			}
		}
	}
}
