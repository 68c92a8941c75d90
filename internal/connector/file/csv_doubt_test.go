package file

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

func TestOnlyARowThatIsSurelyTotalsIsLeftOut(t *testing.T) {
	const head, read, doubt = "name,land,n\nAnn,NO,1.5\nBo,SE,2\n", "name|land|n / Ann|NO|1.5 / Bo|SE|2", " / 4: the row looks like totals…"
	expect(t, settings{}, map[string]string{
		head + "Total,,3.50\n":                          read,
		head + "\n,GRAND TOTAL:,\"$3.5\"\r\n\r\n":       read,
		head + "Total,,3.5\nPrinted today,,\nPage 1":    read,
		head + "Total,,7\n":                             read + doubt,
		head + ",,3.5\n":                                read + " / ∅|∅|3.5",
		head + "Cy,DK,4\n,,7.5\n":                       read + " / Cy|DK|4 / 5: the row looks like totals…",
		head + "Total,FR,7\n":                           read + " / Total|FR|7",
		head + "Totally,,3.5\n":                         read + " / Totally|∅|3.5",
		head + ",DK,3.5\n":                              read + " / ∅|DK|3.5",
		"id,film\n1,Up\n2,Jaws\n3,Total Recall":         "id|film / 1|Up / 2|Jaws / 3|Total Recall",
		"id,band,n\n1,U2,4\n2,Sum 41,":                  "id|band|n / 1|U2|4 / 2|Sum 41|∅",
		"band,n\nU2,1\nYes,1\nSum 41,2":                 "band|n / U2|1 / Yes|1 / Sum 41|2",
		"firm,rank\nBP,1\nEni,2\nTotal,3":               "firm|rank / BP|1 / Eni|2 / 4: the row looks like totals…",
		"firm,city,n\nBP,Hull,9.5\nTotal,,9.5":          "firm|city|n / BP|Hull|9.5 / 3: the row looks like totals…",
		"firm,city,n\nBP,Hull,1\nEni,Rome,2\nTotal:,,3": "firm|city|n / BP|Hull|1 / Eni|Rome|2",
		"firm,n\nBP,100\nEni,20\nTotal sales,120":       "firm|n / BP|100 / Eni|20",
		"id;n\n1;1.000,5\n2;2\nSumme;1.002,5":           "id|n / 1|1.000,5 / 2|2",
		"\"a\",n\nx,1\n,\ny,2\nTotal,3\n":               "a|n / x|1 / ∅|∅ / y|2 / Total|3",
	})
	expect(t, settings{FooterRows: connector.NoFooter}, map[string]string{head + "Total,,3.5": read + " / Total|∅|3.5"})
	expect(t, settings{FooterRows: 2}, map[string]string{head + "\"Any\nthing\"\n\nelse,,1\n": read, "a,b\n1,2": "a|b"})
}

func TestAPointThatMayGroupThousandsIsRefused(t *testing.T) {
	const refusal = "error: line 3: the point in the column n could mark decimals or group thousands: set decimal…"
	expect(t, settings{}, map[string]string{
		"id;n\n1;12\n2;1.234\n":               refusal,
		"m\tn\n1,5\t12\n2\t1.234\n":           refusal,
		"id;n\n1;0.125\n2;1.234\n":            "id|n / 1|0.125 / 2|1.234",
		"id,n\n1,1.234\n":                     "id|n / 1|1.234",
		"id;version\n1;1.234\n2;1.234-beta\n": "id|version / 1|1.234 / 2|1.234-beta",
	})
	many := "id;n\n" + strings.Repeat("1;12\n", 500)
	expect(t, settings{}, map[string]string{many + "2;1.234\n": "error: line 502: the point…", "id;n\n2;1.234\n" + many[5:] + "2;1.5\n": "id|n / 2|1.234 / 1|12…"})
	expect(t, settings{Notation: record.Notation{Point: ','}}, map[string]string{"id;n\n2;1.234\n": "id|n / 2|1.234"})
}

func TestAColumnSaysWhichSettingWouldTypeIt(t *testing.T) {
	for values, want := range map[string]string{
		"01/02/2027 03/04/2027": "line 2 has a date whose day or month could be first: set date_format to DD/MM/YYYY or MM/DD/YYYY",
		"1.2.2027 31.1.2027":    "set date_format to DD.MM.YYYY on",
		"01/31/2027":            "set date_format to MM/DD/YYYY on",
		"2027/01/31":            "set date_format to YYYY/MM/DD on",
		"7 1,5":                 `line 3 has a number with a decimal comma`,
		"1,234.5":               `to "." if that groups thousands`,
		"1,234":                 `to "." if that groups thousands`,
		"2027-01-31":            "",
		"1.2.3":                 "",
		"1,5 many":              "",
		"00420 1.5":             "",
	} {
		e, err := session(t, save(t, "id\tv\n1\t"+strings.ReplaceAll(values, " ", "\n2\t")), settings{}).Describe(t.Context(), "table")
		if must(t, err); !strings.Contains(e.Columns[1].Doubt, want) || (want == "") != (e.Columns[1].Doubt == "") {
			t.Errorf("%s gave %q, want %q", values, e.Columns[1].Doubt, want)
		}
	}
}

func TestAHeaderAmongTheRowsFails(t *testing.T) {
	expect(t, settings{}, map[string]string{"a,b\n1,2\n\ufeffa,b\n": "a|b / 1|2 / 3: the row repeats the header…", "a\na\n": "a / a"})
}
