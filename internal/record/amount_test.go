package record

import (
	"strings"
	"testing"
)

func TestAmountsConvertWithCurrencySymbolsAndAccountingSigns(t *testing.T) {
	expectReadings(t, Notation{Amounts: true}, "decimal(12,2)", map[string]string{
		"$12.50": "12.50", "($3.00)": "-3.00", "4.00-": "-4.00", "-$1,200.00": "-1200.00", "$ (7)": "-7.00",
		"£-.5": "-0.50", "5\u00a0€": "5.00", "−2": "-2.00", "(0)": "0.00",
		"€1.200": "", "$1,200": "", "12,50 €": "", "€1.200,00": "", "-(3)": "", "(3": "", "-3-": "", "$5€": "", "50¢": "",
		"$": "", "5%": "", "1-2": "", "1 2": "",
	})
	expectReadings(t, Notation{Amounts: true, Point: ','}, "decimal", map[string]string{
		"1.200,50- €": "-1200.50", "€1.200": "1200", "$1.5": "",
	})
	expectReadings(t, Notation{}, "decimal", map[string]string{"$12.50": "", "(3)": ""})
}

func TestAmountsDoNotMakeAColumnNumeric(t *testing.T) {
	for _, text := range []string{"$12", "(3)", "4-"} {
		for _, typeName := range []string{"int", "decimal", "float"} {
			if Spells(NewText(text), typeOf(t, typeName), Notation{Amounts: true}) {
				t.Errorf("%q is inferred as %s", text, typeName)
			}
		}
	}
}

func TestErrorSuggestsOnlyASettingThatIsNotSet(t *testing.T) {
	for _, c := range []struct {
		notation                 Notation
		text, typeName, expected string
	}{
		{Notation{Amounts: true}, "1.200,5", "decimal", "set decimal"},
		{Notation{Amounts: true, Point: ','}, "1.5", "decimal", `like 1.000,5 (the connection's decimal is ",")`},
		{Notation{Point: '.'}, "1,5", "float", `like 1,000.5 (the connection's decimal is ".")`},
		{Notation{}, "01/31/2027", "date", "set date_format"},
		{Notation{DateFormat: "DD/MM/YYYY"}, "01/31/2027", "date", "the connection's date_format, DD/MM/YYYY"},
	} {
		_, err := Convert(NewText(c.text), typeOf(t, c.typeName), c.notation)
		if err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%q in %+v gives %v, expected %q", c.text, c.notation, err, c.expected)
		}
	}
}
