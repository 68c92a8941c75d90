package record

import "testing"

// expectReadings takes "" for a text that must be refused.
func expectReadings(t *testing.T, n Notation, to string, readings map[string]string) {
	t.Helper()
	for text, want := range readings {
		if got, err := Convert(NewText(text), typeOf(t, to), n); (err != nil) != (want == "") || (err == nil && got.String() != want) {
			t.Errorf("%q in %+v is %s, %v, want %q", text, n, got, err, want)
		}
	}
}

func TestADeclaredDecimalMarkAdmitsOnlyGroupsOfThree(t *testing.T) {
	expectReadings(t, Notation{Point: ','}, "decimal", map[string]string{
		"12,5": "12.5", "1.234": "1234", "-1.234.567,80": "-1234567.80", "1\u00a0234,5": "1234.5", "1'234": "1234", "1,2e3": "1200",
		"1.5": "", "0.123": "", "1234.567": "", "1.234 567": "", "1,234.5": "", "1,2,3": "", "1.2e3": "", "1e1.000": "", ".123": "",
	})
	expectReadings(t, Notation{Point: '.'}, "decimal", map[string]string{"1,234.5": "1234.5", "1.234": "1.234", "1,5": "", "1.234,5": ""})
	expectReadings(t, Notation{}, "decimal", map[string]string{"1,234": "", "1 234": ""})
}

func TestADateFormatDecidesTheOrderAndLeavesISOReadable(t *testing.T) {
	for format, readings := range map[string]map[string]string{
		"DD.MM.YYYY": {"01.02.2027": "2027-02-01", "1.2.2027": "2027-02-01", "2027-01-02": "2027-01-02", "01.02.27": "", "01.02.20271": "", "31.04.2027": ""},
		"MM/DD/YYYY": {"01/02/2027": "2027-01-02", "31/01/2027": ""},
		"YYYYMMDD":   {"20270102": "2027-01-02", "2027112": ""},
		"YYYY-MMDD":  {"2027-0112": "2027-01-12", "2027-112": ""},
	} {
		if err := CheckDateFormat(format); err != nil {
			t.Error(err)
		}
		expectReadings(t, Notation{DateFormat: format}, "date", readings)
	}
	expectReadings(t, Notation{DateFormat: "DD.MM.YYYY"}, "timestamp", map[string]string{"1.2.2027 9:30": "2027-02-01 09:30:00", "1.2.2027 9:30 PM": ""})
}

func TestAnUnusableDateFormatIsRefused(t *testing.T) {
	for _, format := range []string{"", "DD.MM.YY", "dd.mm.yyyy", "%d.%m.%Y", "DD MMM YYYY", "DD.MM.YYYY HH:mm", "DYYYYD.MM"} {
		if CheckDateFormat(format) == nil {
			t.Errorf("%q was accepted", format)
		}
	}
}

func TestSpellingFollowsTheNotation(t *testing.T) {
	german := Notation{Point: ',', DateFormat: "DD.MM.YYYY"}
	for text, name := range map[string]string{"1.234": "int", "1.234,50": "decimal", "31.01.2027": "date"} {
		if !Spells(NewText(text), typeOf(t, name), german) || Spells(NewText(text), typeOf(t, name), Notation{}) {
			t.Errorf("%s must spell %s in German notation, and only there", text, name)
		}
	}
}
