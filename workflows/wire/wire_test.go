package wire

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

func TestTheJSONFormsAreFixed(t *testing.T) {
	at := func(millis int) Time { return Time{time.Date(2027, 1, 5, 9, 0, 0, millis*1e6, time.UTC)} }
	counts := Counts{Processed: 412000}
	for _, c := range []struct {
		value any
		want  string
	}{
		{
			Run{
				ID: "r1", Solution: "shop-replica", Result: Stopped, Details: "Over.", StartedAt: at(120), EndedAt: at(7431), StopRequestedAt: at(7350),
				StoppedBy: "dana@example.com", Counts: counts, Steps: []Step{{Name: "orders", Result: Stopped, Counts: counts}},
			},
			`{"id":"r1","solution":"shop-replica","result":"Stopped","details":"Over.",` +
				`"startedAt":"2027-01-05T09:00:00.120Z","endedAt":"2027-01-05T09:00:07.431Z",` +
				`"stopRequestedAt":"2027-01-05T09:00:07.350Z","stoppedBy":"dana@example.com","reason":"","forced":false,` +
				`"recordsProcessed":412000,"recordsFailed":0,` +
				`"steps":[{"name":"orders","result":"Stopped","recordsProcessed":412000,"recordsFailed":0}]}`,
		},
		{Time{}, `null`},
		{Stop{}, `{}`},
		{Stop{By: "dana@example.com", Reason: "month end", Force: true}, `{"by":"dana@example.com","reason":"month end","force":true}`},
		{Start{Solution: "shop", Resume: true}, `{"solution":"shop","resume":true}`},
		{Report{Counted: true, Counts: Counts{5, 1}}, `{"counted":true,"counts":{"recordsProcessed":5,"recordsFailed":1}}`},
	} {
		if got, err := json.Marshal(c.value); string(got) != c.want {
			t.Errorf("got %s, %v\nwant %s", got, err, c.want)
		}
		back := reflect.New(reflect.TypeOf(c.value))
		if err := json.Unmarshal([]byte(c.want), back.Interface()); err != nil || !reflect.DeepEqual(back.Elem().Interface(), c.value) {
			t.Errorf("%s reads as %+v, %v", c.want, back.Elem(), err)
		}
	}
}

func TestATimeIsGivenInUTCToTheMillisecond(t *testing.T) {
	if got, err := json.Marshal(Time{time.Date(2027, 1, 5, 10, 0, 0, 999, time.FixedZone("", 3600))}); string(got) != `"2027-01-05T09:00:00.000Z"` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAStartMayBeJustTheName(t *testing.T) {
	var start Start
	if err := json.Unmarshal([]byte(`"shop"`), &start); err != nil || start != (Start{Solution: "shop"}) {
		t.Errorf("got %+v, %v", start, err)
	}
	for _, bad := range []string{`7`, `["shop"]`, `{"solution": 7}`} {
		if json.Unmarshal([]byte(bad), new(Start)) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestAWorkflowIDNamesItsSolution(t *testing.T) {
	id := WorkflowID("solution-a")
	if name, ok := SolutionOf(id); id != "solution-solution-a" || name != "solution-a" || !ok {
		t.Errorf("got %q and %q, %t", id, name, ok)
	}
	if _, ok := SolutionOf("pool-crm"); ok {
		t.Error("a pool was taken for a Solution")
	}
}
