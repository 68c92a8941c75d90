package file

import "testing"

func TestHoweverATableWasSavedItReadsTheSame(t *testing.T) {
	for _, content := range []string{
		"id,name,n\n1,\"Li, Bo\",\n2,Zoë,5\n",
		"id,name,n\r\n1,\"Li, Bo\",\r\n2,Zoë,5",
		"id,name,n\r1,\"Li, Bo\",\r2,Zoë,5\r",
		"id,name,n\r\r\n1,\"Li, Bo\",\n2,Zoë,5\r\n",
		"id;name;n\n1;Li, Bo;\n2;Zoë;5\n",
		"id\tname\tn\n1\tLi, Bo\t\n2\tZoë\t5\n",
		"id|name|n\n1|Li, Bo|\n2|Zoë|5\n",
		"sep=:\r\nid:name:n\r\n1:Li, Bo:\r\n2:Zoë:5\r\n",
		"id, name, n\n1, \"Li, Bo\", \n2, Zoë , 5\n",
		"id ,name ,n \n1,\"Li, Bo\",\n2,Zoë,5\n",
		"id,name,n,\n1,\"Li, Bo\",,\n2,Zoë,5,\n",
		"\nid,name,n\n1,\"Li, Bo\",\n  \n2,Zoë,5\n,,\n\n",
		"Customers\n\nid,name,n\n1,\"Li, Bo\",\n2,Zoë,5\n",
		"Customers, by id;;\n;;\nid;name;n\n1;Li, Bo;\n2;Zoë;5\n",
	} {
		expect(t, settings{}, map[string]string{content: "id|name|n / 1|Li, Bo|∅ / 2|Zoë|5"})
	}
}

func TestUnusualHeadersAreRead(t *testing.T) {
	expect(t, settings{}, map[string]string{
		"":                         "",
		"\n \n":                    "",
		"a,b":                      "a|b",
		",a,b\n0,1,2\n":            "column_1|a|b / 0|1|2",
		"Id,id,\"q\"\"x\"\n":       `Id|id|q"x`,
		"\"net\nsum\",b\r1,2\r":    "net\nsum|b / 1|2",
		"\"net\rsum\",b\n1,2\n":    "net\rsum|b / 1|2",
		"name\nAnn\n\"Li, Bo\"\n":  "name / Ann / Li, Bo",
		"name\nA\nB,C\nD\nE\n":     "name / A / B,C / D / E",
		"\"a, b\",c\n x , y \n":    "a, b|c /  x | y ",
		"a;sum, net\n1;2,5\n2;3\n": "a|sum, net / 1|2,5 / 2|3",
	})
}

func TestDecimalCommasDoNotOutvoteSemicolons(t *testing.T) {
	expect(t, settings{}, map[string]string{
		"id;n\n1;1,5\n2;2,5;x\n3,5\n4;4,5\n": "id|n / 1|1,5 / 3: the row has 3 fields, and the header has 2 / " +
			"4: the row has 1 fields, and the header has 2 / 4|4,5",
	})
}

func TestADoubtfulLayoutIsRefusedWithTheSettingThatDecidesIt(t *testing.T) {
	expect(t, settings{}, map[string]string{
		"a,b;c\n1,2;3\n":                "error: the separator could be ',' or ';': set separator on the connection",
		"name\nLi, Bo\nDíaz, José\n":    "error: line 1 has one value and line 2 has 2: if the first is a title, set header_row to 2…",
		",city\nAnn,Oslo\nBo,Rome\n":    formatAmbiguousHeaderError(1, 2),
		"From:,May\na,b,c\n1,2,3\n":     "error: line 1 names 2 columns, but the rows below it have 3 fields: set header_row…",
		"a,b,\n1,2,3\n4,5,6\n":          "error: line 1 names 2 columns…",
		"a,\"b\n1,2\n":                  "error: line 1: a quote is never closed" + quoteRemedy,
		"a,\"b\"c\n1,2\n":               "error: line 1: text follows a closing quote…",
		"PK\x03\x04\x14\x00\x06\x00\n1": "error: line 1: this is not UTF-8 text…",
	})
}

func TestADeclaredLayoutWins(t *testing.T) {
	expect(t, settings{Separator: ';'}, map[string]string{"a,b;c\n1,2;3\n": "a,b|c / 1,2|3"})
	expect(t, settings{HeaderRow: 1}, map[string]string{
		",city\nAnn,Oslo\n": "column_1|city / Ann|Oslo", "a,b,,\n1,2,3,\n": "a|b|column_3 / 1|2|3",
	})
	expect(t, settings{HeaderRow: 3}, map[string]string{
		"\"an open quote\nFrom:,May\na,b\n1\n": "a|b / 4: the row has 1 fields, and the header has 2", "a,b\n": "error: there is no header row from line 3 on",
	})
}
