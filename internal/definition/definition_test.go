package definition

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const everyKey = `name: shop
type: replication
owner: ops@example.com
agent: east
connections:
  drop: {url: "file:inbox", format: csv, encoding: latin1, separator: ";", decimal: ",", date_format: DD.MM.YYYY, header_row: 2}
  lake: {url: "postgres://ann:CANARY/a+b@db/lake", schema: "${SCHEMA}"}
source: drop
target: lake
entities:
  - {name: orders, into: sales, key: [id], where: id = 1, exclude_columns: [card], columns: {amt: {into: amount, type: int}},
     deletes: soft, max_deletes: 10%}
deletes: keep
max_deletes: 20
max_failed: 0.5%
records_per_activity: 3
`

// A stopped run is resumed only if its stored definition still reads and hashes as it did.
func TestTheStoredFormNeverChanges(t *testing.T) {
	const stored = `{"name":"shop","type":"replication","owner":"ops@example.com","agent":"east","connections":{` +
		`"drop":{"url":"file:inbox","format":"csv","encoding":"latin1","separator":";","decimal":",","date_format":"DD.MM.YYYY","header_row":2},` +
		`"lake":{"url":"postgres://ann:xxxxx@db/lake","schema":"${SCHEMA}"}},"source":"drop","target":"lake",` +
		`"entities":[{"name":"orders","into":"sales","key":["id"],"where":"id = 1","exclude_columns":["card"],` +
		`"columns":{"amt":{"into":"amount","type":"int"}},"deletes":"soft","max_deletes":"10%"}],` +
		`"deletes":"keep","max_deletes":"20","max_failed":"0.5%","records_per_activity":3}`
	s := parse(t, everyKey)
	if got := s.Encode(); got != stored {
		t.Errorf("got  %s\nwant %s", got, stored)
	}
	if back, err := Decode(stored); err != nil || !reflect.DeepEqual(back, s.Masked()) || back.Hash() != s.Hash() {
		t.Errorf("it reads back as %+v, %v", back, err)
	}
	if _, err := Decode(stored[:50]); err == nil {
		t.Error("half of it was read")
	}
}

func TestMaskingAndHashingLeaveTheSolutionAsItWas(t *testing.T) {
	s := parse(t, everyKey)
	if shown := fmt.Sprint(s.Masked(), s.Encode(), s.Hash()); strings.Contains(shown, "CANARY") {
		t.Errorf("the password is in %s", shown)
	}
	if !reflect.DeepEqual(s, parse(t, everyKey)) {
		t.Errorf("it became %+v", s)
	}
}

func TestTheHashChangesOnlyWithWhichRowsGoWhere(t *testing.T) {
	for change, matters := range map[[2]string]bool{
		{"ops@", "dev@"}: false, {"east", "west"}: false, {"CANARY", "other"}: false, {"10%", "11%"}: false, {"20", "21"}: false,
		{"0.5%", "9"}: false, {"activity: 3", "activity: 4 # more"}: false,
		{"@db", "@other"}: true, {"inbox", "outbox"}: true, {"row: 2", "row: 3"}: true, {"sales", "bills"}: true, {"[id]", "[n]"}: true,
		{"id = 1", "id = 2"}: true, {"card", "pin"}: true, {"type: int", "type: text"}: true, {"soft", "mirror"}: true,
	} {
		if changed := parse(t, strings.Replace(everyKey, change[0], change[1], 1)).Hash() != parse(t, everyKey).Hash(); changed != matters {
			t.Errorf("%s to %s changes the hash: %t", change[0], change[1], changed)
		}
	}
}

func TestVariablesAreExpandedOnceAndMustBeSet(t *testing.T) {
	lookup := func(name string) (string, bool) {
		value, ok := map[string]string{"A": "$1${B}", "EMPTY": ""}[name]
		return value, ok
	}
	got, err := Connection{URL: "x:${A}/$A", Schema: "s${EMPTY}", Encoding: "${A}"}.Expand(lookup)
	if want := (Connection{URL: "x:$1${B}/$A", Schema: "s", Encoding: "$1${B}"}); !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := (Connection{URL: "${A}${B}${C}"}).Expand(lookup); fmt.Sprint(err) != "the environment variable B is not set" {
		t.Errorf("got %v", err)
	}
}
