package service_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFieldArrivesExactlyOrIsRefusedByName(t *testing.T) {
	w := onSQLite(t)
	const refused = ""
	for declared, cases := range map[string]map[string]string{
		"int": {
			"9007199254740993": "9007199254740993", `"7"`: "7", "1e3": "1000",
			"1.5": refused, "9223372036854775808": refused, "true": refused, `"x"`: refused, `""`: refused, "[1]": refused, "null": refused,
		},
		"decimal":      {"12345678901234567890.123456789": "12345678901234567890.123456789", "0.10": "0.10", `"NaN"`: refused, "1e99999": refused},
		"decimal(4,2)": {"12.5": "12.50", "1.234": refused, "100": refused},
		"float":        {"0.1": "0.1", "9007199254740993": refused},
		"boolean":      {"false": "false", "1": refused},
		"text": {
			`"<é>\n\ud83d\ude00"`: `"<é>\n😀"`, `""`: `""`, `"'; --"`: `"'; --"`,
			"420": refused, "{}": refused, `"\u0000"`: refused, `"\ud83d"`: refused,
		},
		"varchar(2)":  {`"éé"`: `"éé"`, `"abc"`: refused},
		"date":        {`"2027-01-31"`: `"2027-01-31"`, `"2027-02-30"`: refused, "20270131": refused},
		"timestamptz": {`"2027-01-31T10:30:00.5+01:00"`: `"2027-01-31T09:30:00.5+00:00"`, `"2027-01-31T10:30:00"`: refused},
		"json":        {`[1.10, {"n": 18446744073709551617}]`: `[1.10,{"n":18446744073709551617}]`, `"s"`: `"s"`},
	} {
		w.apply(fmt.Sprintf("services: [{name: echo, request: {method: POST, fields: {x: %q}}, blocks: [reply: {body: request.x}]}]", declared))
		for given, want := range cases {
			if body := `{"x": ` + given + `, "other": 1}`; want == refused {
				w.expect("POST /echo", body, 400, `"field":"x"`)
			} else {
				w.expect("POST /echo", body, 200, want)
			}
		}
	}
}

func TestFieldsComeFromThePathTheQueryAndTheBody(t *testing.T) {
	each(t, func(w *world) {
		w.apply(`services:
- name: change
  request: {method: PATCH, path: "/customers/{id}", fields: {id: int, name: text, email: {type: text, optional: true}}}
  blocks:
  - update: {into: db.customers, as: c, match: {id: request.id}, set: {name: request.name, email: request.email}}
  - reply: {body: [request, c.email]}`)
		w.expect("PATCH /customers/1?name=A+%26+B", "", 200, `[{"id":1,"name":"A & B"},"ada@example.com"]`)
		w.expect("PATCH /customers/1?id=2", `{"id": 2, "name": "A", "email": null}`, 200, `[{"email":null,"id":1,"name":"A"},null]`)
		w.expect("PATCH /customers/x", `{"name": "A"}`, 400, "The field id must be a whole number")
		w.expect("PATCH /customers/1", `{}`, 400, "The field name is missing")
		w.expect("PATCH /customers/1?name=a&name=b", "", 400, "more than once")
		w.expect("PATCH /customers/1?name=a", `{"name": "b"}`, 400, "more than once")
		w.expect("PATCH /customers/1?name=%ff", "", 400, "UTF-8")
		w.expect("PATCH /customers/1?name=%", "", 400, "malformed")
		w.expect("PATCH /customers/1", `{"name": "A"} x`, 400, "not valid JSON")
		w.expect("PATCH /customers/1", `["A"]`, 400, "JSON object")
		w.expect("PATCH /customers/1", "{\"name\": \"\xff\"}", 400, "not UTF-8")
		w.expect("PATCH /customers/1", `{"name": "`+strings.Repeat("a", 1<<20)+`"}`, 413, "limit of 1 MiB")
	})
}
