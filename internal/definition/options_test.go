package definition

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func buildConnection(options ...string) (Connection, error) {
	f := &File{Connections: map[string]Connection{"erp": {URL: "x"}}}
	for _, option := range options {
		if err := f.SetConnectionOption("erp", option); err != nil {
			return Connection{}, err
		}
	}
	return f.Connections["erp"], nil
}

func TestConnectionOptionsEqualTheirYAML(t *testing.T) {
	for url, cases := range map[string]map[string][]string{
		"file:in": {
			`header_row: 3, footer_rows: 0, gzip: true`: {"header_row=3", "footer_rows=0", "gzip=true"},
			`separator: "[", sheet: "null"`:             {"separator=[", "sheet=null"},
			`separator: "#", sheet: "a=b: c"`:           {"separator=#", "sheet=a=b: c"},
			`files: {a.b: "*.csv"}, settle: 1m`:         {"files.a.b=*.csv", "settle=1m"},
		},
		"https://erp.example.com": {
			`auth: {basic: {username: a, password: "{b"}}`: {"auth.basic.username=a", "auth.basic.password={b"},
			`auth: {api_key: {value: k, header: X-Key}}`:   {"auth.api_key=k", "auth.api_key.header=X-Key"},
			`entities: {a: {path: /b, key: [x, y, z], paging: {page: p, start: 0}}}`: {
				"entities.a=/b", "entities.a.key=[x, y]", "entities.a.key=z",
				"entities.a.paging={page: p}", "entities.a.paging.start=0",
			},
		},
	} {
		for keys, options := range cases {
			expected := parse(t, fmt.Sprintf("%s  erp: {url: %q, %s}", base, url, keys)).Connections["erp"]
			actual, err := buildConnection(options...)
			actual.URL = url
			if err != nil || !reflect.DeepEqual(actual, expected) {
				t.Errorf("%q gave %+v, %v; expected %+v", options, actual, err, expected)
			}
		}
	}
}

func TestInvalidOptionIsRefusedWithoutItsValue(t *testing.T) {
	for option, expected := range map[string]string{
		"CANARY":               "expected KEY=VALUE",
		"url=CANARY":           "url is an argument",
		"auth.baerer=CANARY":   `unknown key "baerer" (did you mean "bearer"?)`,
		"auth={bearer: CANARY": "the value of auth starts with {, and is not valid YAML",
		"header_row=CANARY":    "header_row must be a whole number",
		"gzip=CANARY":          "gzip must be true or false",
		"sheet.name=CANARY":    "sheet must be a single value",
	} {
		_, err := buildConnection(option)
		if actual := fmt.Sprint(err); !strings.HasPrefix(actual, expected) || strings.Contains(actual, "CANARY") {
			t.Errorf("%s gave %s; expected %s", option, actual, expected)
		}
	}
}

func TestMaskedOptionsDecodeToTheMaskedConnection(t *testing.T) {
	for _, options := range [][]string{
		{"auth.bearer=CANARY", "headers.X-Api-Key=CANARY2", "headers.Accept=text/plain"},
		{"auth.bearer=${TOKEN}"},
		{"auth.basic.username=CANARY"},
		{"auth.basic.username=ann", "auth.basic.password=CANARY"},
		{"auth.api_key=CANARY", "auth.api_key.query=code"},
		{`auth={oauth2: {token_url: "https://a/t", client_id: c, client_secret: "CANARY\"\u00e9"}}`},
		{"entities.a.path=/a?token=CANARY&b=1"},
	} {
		connection, err := buildConnection(options...)
		if err != nil {
			t.Fatal(err)
		}
		maskedOptions := make([]string, len(options))
		for i, option := range options {
			maskedOptions[i], err = connection.MaskOption(option)
			if err != nil || strings.Contains(maskedOptions[i], "CANARY") {
				t.Errorf("%s was masked as %s, %v", option, maskedOptions[i], err)
			}
		}
		actual, err := buildConnection(maskedOptions...)
		if expected := connection.edited(masked); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("%q decoded to %+v, %v; expected %+v", maskedOptions, actual, err, expected)
		}
	}
}

func TestEntityOptionsApplyToEverySelectingEntry(t *testing.T) {
	const settings = `key: [a, b], columns: {n: {type: "decimal(12,2)", into: m}}`
	for entities, expected := range map[string]string{
		`["!x"]`:        `["!x", {name: "*", ` + settings + `}]`,
		`[p, "!x", q*]`: `[{name: p, ` + settings + `}, "!x", {name: q*, ` + settings + `}]`,
	} {
		f := &File{Solution: parse(t, base+"entities: "+entities)}
		for _, option := range []string{"key=a", "key=b", "columns.n.type=decimal(12,2)", "columns.n.into=m"} {
			if err := f.SetEntityOption(option); err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(f.Entities, parse(t, base+"entities: "+expected).Entities) {
			t.Errorf("%s became %+v; expected %s", entities, f.Entities, expected)
		}
	}
}
