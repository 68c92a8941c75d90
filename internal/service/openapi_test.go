package service_test

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestAPackageDescribesTheServicesThatItsCallerMayUse(t *testing.T) {
	w := onPostgres(t)
	w.apply("services:" + customer + `
- {name: all, public: true, request: {path: "/{any}", fields: {n: {type: int, optional: true}}}, blocks: [reply: {body: [1]}]}
- {name: note, message: {fields: {k: varchar(5), v: {type: date, optional: true}}}, blocks: [exit]}`)
	find := func(token string, keys ...any) string {
		var at any
		w.must(json.Unmarshal([]byte(w.call("GET /openapi.json", "", "Authorization", token).body), &at))
		for _, key := range append([]any{"paths"}, keys...) {
			if list, ok := at.([]any); ok {
				at = list[key.(int)]
			} else if at != nil {
				at = at.(map[string]any)[key.(string)]
			}
		}
		return fmt.Sprint(at)
	}
	const good, plain = "Bearer good", "application/json"
	for _, c := range [][2]string{
		{find(good, "/customers/{id}", "get", "parameters", 0), "map[in:path name:id required:true schema:map[format:int64 type:integer]]"},
		{find(good, "/customers/{id}", "get", "responses", "200", "content", plain, "schema"), "map[properties:map[name:map[type:[string null]]] type:object]"},
		{find(good, "/customers/{id}", "get", "security"), "[map[token:[]]]"},
		{
			find(good, "/note", "post", "requestBody", "content", plain, "schema"),
			"map[properties:map[k:map[maxLength:5 type:string] v:map[format:date type:[string null]]] required:[k] type:object]",
		},
		{find(good, "/note", "post", "responses", "202", "description"), "The message is durable."},
		{find("", "/{any}", "get", "parameters", 1, "in"), "query"},
		{find("", "/{any}", "get", "responses", "200", "content", plain, "schema", "type"), "array"},
		{find("", "/customers/{id}"), "<nil>"},
	} {
		if c[0] != c[1] {
			t.Errorf("got  %s\nwant %s", c[0], c[1])
		}
	}
	w.apply("services:" + customer)
	w.expect("GET /openapi.json", "", 401, "No token", "Authorization", "")
}
