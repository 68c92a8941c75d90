package record

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func typeOf(t *testing.T, name string) *Type {
	t.Helper()
	parsed, err := ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return &parsed
}

const someUUID = "0a1b2c3d-0000-4000-8000-00000000000f"

func TestAValueThatFitsArrivesExactly(t *testing.T) {
	text := NewText
	for _, c := range []struct {
		from     Value
		to, want string
	}{
		{Value{}, "int", "NULL"},
		{text("9007199254740993"), "int", "9007199254740993"},
		{text("-9223372036854775808"), "int", "-9223372036854775808"},
		{text(" +00420 "), "int", "420"},
		{text("1.50e2"), "int", "150"},
		{NewFloat(1 << 62), "int", "4611686018427387904"},
		{NewBool(true), "int", "1"},
		{text("99999999999999999999.999999999999999999"), "decimal(38,18)", "99999999999999999999.999999999999999999"},
		{text("-.5"), "decimal(3,2)", "-0.50"},
		{text("-0.00"), "decimal", "0.00"},
		{text("nan"), "decimal(3,2)", "NaN"},
		{NewFloat(0.1), "decimal", "0.1"},
		{text("0.10000000000000001"), "float", "0.1"},
		{text("0.1"), "real", "0.1"},
		{text("52.55889892578125"), "real", "52.55889892578125"},
		{NewInt(1 << 30), "real", "1073741824"},
		{text(" Yes"), "bool", "true"},
		{NewInt(0), "bool", "false"},
		{text("ééé"), "varchar(3)", "ééé"},
		{NewBytes([]byte("é")), "text", "é"},
		{text(`\xzz`), "bytes", `\x5c787a7a`},
		{text(`{"a":  1.10}`), "json", `{"a":  1.10}`},
		{text("{" + strings.ToUpper(someUUID) + "}"), "uuid", someUUID},
		{text("0005-01-02"), "date", "0005-01-02"},
		{text("1969-12-31 00:00"), "date", "1969-12-31"},
		{NewDate(-1), "timestamp", "1969-12-31 00:00:00"},
		{NewDate(Infinity), "timestamp", "infinity"},
		{text("2027-03-28T02:30:00"), "timestamp", "2027-03-28 02:30:00"},
		{text("2027-01-01 00:30:00.5+0530"), "timestamptz", "2026-12-31 19:00:00.5+00:00"},
		{text("1880-01-01 00:53:28+00:53:28"), "timestamptz", "1880-01-01 00:00:00+00:00"},
		{text("9:30"), "time", "09:30:00"},
	} {
		if got, err := Convert(c.from, typeOf(t, c.to), Notation{}); err != nil || got.String() != c.want {
			t.Errorf("%q as %s is %q, %v, want %s", c.from, c.to, got, err, c.want)
		}
	}
}

func TestAValueThatWouldChangeIsRefusedWithTheReason(t *testing.T) {
	text := NewText
	for _, c := range []struct {
		from Value
		to   string
		want error
	}{
		{text("abc"), "int", errNumber},
		{text(""), "int", errNumber},
		{text("1,5"), "decimal", errNumber},
		{text("0x10"), "float", errNumber},
		{text("1e999999999"), "decimal", errNumber},
		{NewFloat(1.5), "int", ErrRounded},
		{NewFloat(1 << 63), "int", errRange},
		{NewFloat(math.NaN()), "int", errRange},
		{text("9223372036854775808"), "int", errRange},
		{NewInt(32768), "smallint", errRange},
		{text("1.23456"), "decimal(12,2)", ErrRounded},
		{text("10"), "decimal(3,2)", errRange},
		{text("Infinity"), "decimal(3,2)", errRange},
		{NewInt(1<<53 + 1), "float", ErrRounded},
		{text("1e-400"), "float", ErrRounded},
		{text("1e400"), "float", errRange},
		{NewFloat(0.123456789012), "real", ErrRounded},
		{NewInt(3), "bool", errBool},
		{text("abc "), "varchar(3)", errLong},
		{NewBytes([]byte{0xff}), "text", errUTF8},
		{NewInt(1), "bytes", errKind},
		{text("{"), "json", errJSON},
		{text("1" + someUUID + "2"), "uuid", errUUID},
		{text("0000-00-00"), "date", errZero},
		{text("0000-01-01"), "date", errZero},
		{text("2027-02-29"), "date", errDate},
		{text("01/02/2027"), "date", errDate},
		{text("2027-01-31 23:59:60"), "timestamp", errDate},
		{text("2027-01-31 09:30:00.1234567891"), "timestamp", errDate},
		{text("2027-01-31 09:30"), "date", ErrRounded},
		{text("2027-01-31 09:30:00.0000001"), "timestamp", ErrRounded},
		{text("2027-01-31 09:30"), "timestamptz", errNoZone},
		{NewDate(0), "timestamptz", errNoZone},
		{text("2027-01-31 09:30Z"), "timestamp", errZone},
		{NewClock(Timestamp, 0, 0), "time", errKind},
		{text("24:00:01"), "time", errDuration},
		{text("09:60:00"), "time", errTime},
		{text("09:30+01"), "time", errTime},
	} {
		if got, err := Convert(c.from, typeOf(t, c.to), Notation{}); !errors.Is(err, c.want) {
			t.Errorf("%q as %s is %q, %v, want: %v", c.from, c.to, got, err, c.want)
		}
	}
}

func TestARefusalNamesTheTypeAndOnlyTheStartOfTheValue(t *testing.T) {
	_, err := Convert(NewText(strings.Repeat("9", 1e6)), typeOf(t, "smallint"), Notation{})
	if want := `"` + strings.Repeat("9", 80) + `" does not fit smallint: it is out of range`; fmt.Sprint(err) != want {
		t.Errorf("got %.200v", err)
	}
}

func randomNumeral(r *rand.Rand) string {
	return pick(r, "", "-", "+") + randomDigits(r, pick(r, 3, 22)) + pick(r, "", "."+randomDigits(r, pick(r, 2, 20))) +
		pick(r, "", "", fmt.Sprintf("e%d", r.IntN(20)-10))
}

func rational(s string) *big.Rat {
	n, _ := new(big.Rat).SetString(s)
	return n
}

func TestANumberIsTakenIfAndOnlyIfItFits(t *testing.T) {
	r := seeded()
	for range 4 * trials {
		numeral := randomNumeral(r)
		exact := rational(numeral)
		to := pick(r, Type{Kind: Int, Size: pick(r, 0, 16, 32)}, Type{Kind: Decimal},
			Type{Kind: Decimal, Size: 1 + r.IntN(pick(r, 4, 30)), Scale: r.IntN(14) - 3})
		fits := true
		switch {
		case to.Kind == Int:
			most := maxInt(to.Size)
			fits = exact.IsInt() && exact.Num().Cmp(big.NewInt(most)) <= 0 && exact.Num().Cmp(big.NewInt(-most-1)) >= 0
		case to.Size > 0:
			units := new(big.Rat).Mul(exact, rational(fmt.Sprint("1e", to.Scale)))
			fits = units.IsInt() && units.Abs(units).Cmp(rational(fmt.Sprint("1e", to.Size))) < 0
		}
		got, err := Convert(NewText(numeral), &to, Notation{})
		if (err == nil) != fits || (fits && (rational(got.String()).Cmp(exact) != 0 || !isPlainDecimal(got.String()))) {
			t.Fatalf("%s as %+v is %s, %v", numeral, to, got, err)
		}
	}
}

func TestAFloatKeepsEveryDigitThatItWasGiven(t *testing.T) {
	r := seeded()
	for range 4 * trials {
		numeral := pick(r, randomNumeral(r), fmt.Sprint(randomInt(r)))
		exact, to := rational(numeral), Type{Kind: Float, Size: pick(r, 0, 32)}
		got, err := Convert(NewText(numeral), &to, Notation{})
		if err != nil {
			if _, representable := exact.Float32(); representable {
				t.Fatalf("%s was refused: %v", numeral, err)
			}
			continue
		}
		places, _ := exact.FloatPrec()
		printed := new(big.Rat).SetFloat64(got.Float()).FloatString(places)
		if rational(got.String()).Cmp(exact) != 0 && rational(printed).Cmp(exact) != 0 {
			t.Fatalf("%s as %s is %s", numeral, to, got)
		}
	}
}

func TestATimeIsNeitherRoundedNorRezoned(t *testing.T) {
	r := seeded()
	for range trials {
		zone := time.FixedZone("", (r.IntN(113)-56)*15*60)
		at := time.Unix(r.Int64N(1<<36)-1<<35, r.Int64N(1e9)).Truncate(pick(r, 1, time.Microsecond, time.Second)).In(zone)
		_, offset := at.Zone()
		for kind, c := range map[Kind]struct {
			layout  string
			seconds int64
		}{Instant: {time.RFC3339Nano, at.Unix()}, Timestamp: {time.DateTime + ".999999999", at.Unix() + int64(offset)}} {
			to := Type{Kind: pick(r, Timestamp, Instant), Scale: r.IntN(10)}
			fits := to.Kind == kind && at.Nanosecond()%int(math.Pow10(9-to.Scale)) == 0
			got, err := Convert(NewText(at.Format(c.layout)), &to, Notation{})
			if (err == nil) != fits || (fits && got != NewClock(kind, c.seconds, int32(at.Nanosecond()))) {
				t.Fatalf("%s as %s is %s, %v", at.Format(c.layout), to, got, err)
			}
		}
	}
}

func TestOnlyAPlainSpellingSuggestsAType(t *testing.T) {
	for want, texts := range map[string][]string{
		"int":         {"0", "-12", "9223372036854775807"},
		"decimal":     {"1.0", "-0.50", "9223372036854775808"},
		"bool":        {"true", "FALSE"},
		"date":        {"2027-01-31", "infinity"},
		"timestamp":   {"2027-01-31 00:00:00", "2027-01-31T09:30"},
		"timestamptz": {"2027-01-31T09:30:00Z"},
		"text": {"", "00420", "1e5", "NA", "NaN", "+49", " 1", "-0", ".5", "5.", "1,5", "no", "t",
			" 2027-01-31", "0000-01-01", "2027-01-31 09:30:00.1234567"},
	} {
		for _, text := range texts {
			for _, name := range []string{"int", "decimal", "bool", "date", "timestamp", "timestamptz", "text"} {
				if spells := Spells(NewText(text), typeOf(t, name), Notation{}); spells != (name == want) {
					t.Errorf("%q spells %s: %t, want its first type to be %s", text, name, spells, want)
				}
				if name == want {
					break
				}
			}
		}
	}
}
