package definition

import (
	"net/http"
	"reflect"
	"testing"
	"time"
)

// aPackage has three lines, to which a test adds its own from line 4.
const aPackage = "name: crm\ntype: package\nconnections: {shop: {url: 'sqlite:shop.db'}}\n"

const everyService = aPackage + `pool: {max_idle: -1, max_active: 4, max_wait: 1.5, idle_timeout: -1}
public: true
services:
  - name: customer
    request: {method: get, path: "/customers/{id}/{part}", fields: {id: int, note: {type: text, optional: true}}}
    timeout: 2s
    public: false
    blocks:
      - lookup: {from: shop.customers, as: customer, match: {id: request.id}}
      - reply: {status: 200, body: {name: customer.name}}
  - name: remind
    message: {}
    blocks: [wait: 1s]
`

func services(lines string) string { return aPackage + "services:\n" + lines }

func TestAPackageIsStoredWholeAndFitsTheSchema(t *testing.T) {
	s := parse(t, everyService)
	if back, err := Decode(s.Encode()); err != nil || !reflect.DeepEqual(back, s) {
		t.Errorf("%s reads back as %+v, %v", s.Encode(), back, err)
	}
	for _, content := range []string{everyService, "{name: crm, type: package}", base + "service_package: crm\nmax_wait: 5"} {
		if parse(t, content); schemaCheck(t)(content) != nil {
			t.Errorf("%v in:\n%s", schemaCheck(t)(content), content)
		}
	}
	want := Endpoint{Method: "GET", Path: "/customers/{id}/{part}", Fields: map[string]Field{
		"id": {Type: "int"}, "part": {Type: "text"}, "note": {Type: "text", Optional: true},
	}}
	if got := s.Services[0].Endpoint(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := s.Services[1].Endpoint(); got.Method != http.MethodPost || got.Path != "/remind" {
		t.Errorf("got %+v", got)
	}
	if s.IsPublic(s.Services[0]) || !s.IsPublic(s.Services[1]) {
		t.Error("a service's public must override its package's")
	}
}

func TestAPoolsLimitsHaveDefaults(t *testing.T) {
	const wait, idle = 10 * time.Second, 10 * time.Minute
	for pool, want := range map[string]struct {
		idle, active  int
		wait, timeout time.Duration
	}{
		"":                               {10, 10, wait, idle},
		"{max_active: 2}":                {2, 2, wait, idle},
		"{max_active: -1, max_idle: 50}": {50, -1, wait, idle},
		"{max_active: -1}":               {10, -1, wait, idle},
		"{max_idle: 0, max_wait: 0, idle_timeout: 0}":   {0, 10, 0, 0},
		"{max_idle: -1, max_wait: 3, idle_timeout: -1}": {-1, 10, 3 * time.Second, -1},
		"{max_wait: -1, idle_timeout: 250ms}":           {10, 10, -1, 250 * time.Millisecond},
	} {
		if got := parse(t, aPackage+"pool: "+pool).Limits(); got.MaxIdle != want.idle || got.MaxActive != want.active || got.MaxWait != want.wait || got.IdleTimeout != want.timeout {
			t.Errorf("%s gives %+v", pool, got)
		}
	}
}

func TestAPoolIsNoPartOfASolutionsHash(t *testing.T) {
	if parse(t, base).Hash() != parse(t, base+"service_package: crm\nmax_wait: 1m").Hash() {
		t.Error("a run could not be resumed in another pool")
	}
}

func TestFaultsOfAPackageAreRefusedAtTheirLines(t *testing.T) {
	one := func(keys string) string { return services("- {name: a, blocks: [exit], " + keys + "}") }
	expectRefusals(t, []refusal{
		{aPackage + "pool:\n  max_active: 2\n  max_idle: 3", 6, "max_idle (3) may not exceed max_active (2)"},
		{aPackage + "pool: {max_idle: 11}", 4, "max_idle (11) may not exceed max_active (10)"},
		{aPackage + "pool: {max_active: 0}", 4, "must be at least 1"},
		{aPackage + "pool: {max_active: -2}", 4, "-1 for no limit"},
		{aPackage + "pool: {max_wait: -2s}", 4, "-1, for no limit"},
		{aPackage + "pool: {max_wait: soon}", 4, "not a duration"},
		{aPackage + "pool: {max_actve: 1}", 4, `"max_active"`},
		{aPackage + "service_package: erp", 4, "no place"},
		{base + "pool: {}", 8, "no place"},
		{base + "max_wait: 1", 8, "needs service_package"},
		{base + "service_package: CRM", 8, "name of a package"},
		{one(""), 5, "either request or message"},
		{one("request: {}, message: {}"), 5, "either request or message"},
		{one("request: {}, timeout: 0s"), 5, "more than 0"},
		{one("request: {}, timeout: 1h"), 5, "at most 10m"},
		{one("request: {method: FETCH}"), 5, "method must be"},
		{one("message: {method: GET}"), 5, "cannot come by GET"},
		{one("request: {path: a}"), 5, "start with /"},
		{one("request: {path: /openapi.json}"), 5, "describes itself"},
		{one("request: {path: /a/../b}"), 5, `not ".."`},
		{one("request: {path: '/a{id}'}"), 5, "one {field}"},
		{one("request: {path: '/{id}/{id}'}"), 5, "twice"},
		{one("request: {path: '/{id}', fields: {id: {type: int, optional: true}}}"), 5, "cannot be optional"},
		{one("request: {fields: {id: number}}"), 5, "not a type"},
		{services("- {name: a, request: {}}"), 5, "needs blocks"},
		{one("request: {}") + "\n- {name: a, message: {}, blocks: [exit]}", 6, "two services"},
		{one("request: {path: '/{x}'}") + "\n- {name: b, request: {path: '/{y}'}, blocks: [exit]}", 6, "a and b would both answer"},
		{services("- name: a\n  request: {}\n  blocks:\n  - for_each: {in: '[1]', as: n, blocks: [wait: 1s]}"), 8, "cannot wait"},
		{services("- {name: a, message: {}, blocks: [reply: {body: 1}]}"), 5, "202"},
		{services("- {name: a, request: {}, blocks: [reply: {status: 99}]}"), 5, "200 to 599"},
		{services("- {name: a, request: {}, blocks: [reply: {status: 204, body: 1}]}"), 5, "has no body"},
	})
}
