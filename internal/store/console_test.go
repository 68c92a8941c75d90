package store

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/workflows/wire"
)

func expectNotFound[T any](t *testing.T, what string) func(T, error) {
	return func(_ T, err error) {
		t.Helper()
		if !errors.Is(err, ErrNotFound) {
			t.Errorf("%s gave %v, and should not be found", what, err)
		}
	}
}

func TestLoginsAndLinksExpireAndEndWithThePassword(t *testing.T) {
	const email = "dana@example.com"
	s, ctx, soon := empty(t), t.Context(), time.Now().Add(time.Hour)
	expectNotFound[int](t, "a stranger's link")(0, s.AddLink(ctx, "link", email, soon))
	_, err := s.SaveUser(ctx, email, "admin")
	must(t, errors.Join(err, s.AddLink(ctx, "first", "", soon), s.AddLink(ctx, "old", email, morning.AddDate(-1, 0, 0))))
	expectNotFound[string](t, "an old link")(s.Link(ctx, "old"))
	if owner, err := s.Link(ctx, "first"); err != nil || owner != "" {
		t.Errorf("the first link gave %q, %v", owner, err)
	}
	must(t, errors.Join(s.SetPassword(ctx, email, "one"), s.AddLink(ctx, "link", email, soon), s.AddLogin(ctx, "new", email, "one", soon), s.AddLogin(ctx, "old", email, "one", time.Now())))
	expectNotFound[string](t, "the first link")(s.Link(ctx, "first"))
	expectNotFound[User](t, "an old login")(s.Login(ctx, "old"))
	if user, err := s.Login(ctx, "new"); err != nil || user.Email != email || !user.HasPassword {
		t.Errorf("the login gave %+v, %v", user, err)
	}
	must(t, s.SetPassword(ctx, email, "two"))
	expectNotFound[User](t, "a login of the old password")(s.Login(ctx, "new"))
	expectNotFound[string](t, "a link from before")(s.Link(ctx, "link"))
	expectNotFound[int](t, "a login that raced the change")(0, s.AddLogin(ctx, "late", email, "one", soon))

	must(t, errors.Join(s.SetCloudURL(ctx, "http://a"), s.SetCloudURL(ctx, "http://b")))
	if url, err := s.CloudURL(ctx); err != nil || url != "http://b" {
		t.Errorf("the URL is %q, %v", url, err)
	}
}

func TestSamplesAreFewAndGoWithTheirRun(t *testing.T) {
	slots := map[int64]bool{}
	for age := time.Duration(0); age < 24*time.Hour; age += 100 * time.Millisecond {
		slots[slotOf(age)] = true
	}
	if len(slots) < 500 || len(slots) > 900 {
		t.Errorf("a day has %d slots", len(slots))
	}

	s, ctx, began := empty(t), t.Context(), time.Now().AddDate(0, 0, -1).Truncate(time.Millisecond)
	must(t, s.AddRun(ctx, shopRun("r1", began)))
	for i, name := range []string{"a", "a", "b"} {
		counts := wire.Counts{Processed: int64(10 * (i + 1))}
		must(t, s.Report(ctx, "r1", Report{Step: Step{Step: wire.Step{Name: name, Result: wire.InProgress, Counts: counts}, Since: began.Add(time.Duration(i) * time.Second)}}))
	}
	if samples, err := s.Samples(ctx, "r1"); err != nil || len(samples) != 1 || samples[0].Processed != 50 {
		t.Errorf("the samples are %v, %v", samples, err)
	}
	if spans, err := s.Spans(ctx, "r1"); err != nil || !spans[0].From.Equal(began) || spans[0].Until.Sub(began) < 23*time.Hour {
		t.Errorf("the spans are %v, %v", spans, err)
	}
	execute(t, s, "UPDATE runs SET result = 'Stopped'")
	must(t, s.AddRun(ctx, shopRun("r2", time.Now())))
	_, err := s.PruneHistory(ctx, time.Now())
	if samples, _ := s.Samples(ctx, "r1"); err != nil || len(samples) > 0 {
		t.Errorf("pruning left %v, %v", samples, err)
	}
}

func TestARunWithAChoiceReprocessesOnlyThat(t *testing.T) {
	s, ctx := empty(t), t.Context()
	hand(t, s.Shelf("shop", "a", "r1"), "1", failing("x", "y", "z"))
	hand(t, s.Shelf("shop", "b", "r1"), "1", failing("x", "y"))
	second := FailedKey{Step: "a", Pass: "1", Number: 2}
	choice, chosen, err := s.Choose(ctx, "shop", []FailedKey{second, second, {Step: "a", Pass: "1", Number: 9}})
	if err != nil || chosen != 1 {
		t.Fatalf("%d were chosen: %v", chosen, err)
	}
	run := shopRun("r2", morning)
	run.Choice = choice
	must(t, s.AddRun(ctx, run))
	_, err = s.PruneHistory(ctx, time.Now().Add(time.Hour))
	must(t, err)
	for name, want := range map[string][]step.FailureID{"a": {{Pass: "1", Number: 2}}, "b": nil} {
		if ids, _, err := s.Shelf("shop", name, "r2").Reprocessable(ctx, 10); err != nil || !slices.Equal(ids, want) {
			t.Errorf("%s would take %v, %v", name, ids, err)
		}
	}
	for _, solution := range []string{"other", "shop"} {
		if n, err := s.DismissSome(ctx, solution, []FailedKey{second}); err != nil || (n == 1) != (solution == "shop") {
			t.Errorf("%d of %s were dismissed: %v", n, solution, err)
		}
	}
	expectFailed(t, s, true, "a 1 x", "a 1 z", "b 1 x", "b 1 y")
}

func TestAGlanceHasTheLastFewRuns(t *testing.T) {
	s, ctx := empty(t), t.Context()
	must(t, errors.Join(s.SaveSolution(ctx, Solution{Name: "shop"}), s.SaveSolution(ctx, Solution{Name: "idle"})))
	for i := range 3 {
		must(t, s.AddRun(ctx, shopRun(fmt.Sprint("r", i), morning)))
	}
	outcomes, err := s.Outcomes(ctx, []string{"idle", "shop"}, 2)
	if shop := outcomes["shop"]; err != nil || len(outcomes) != 1 || len(shop) != 2 || shop[0].ID != "r1" || shop[1].ID != "r2" {
		t.Errorf("the outcomes are %v, %v", outcomes, err)
	}
	if standings, err := s.Standings(ctx); err != nil || !slices.Equal(standings, []Standing{{Name: "idle"}, {Name: "shop", Result: wire.InProgress}}) {
		t.Errorf("the standings are %v, %v", standings, err)
	}
}

func TestARunIsFoundByItsStartThoughItsNumberIsLater(t *testing.T) {
	s, ctx := empty(t), t.Context()
	must(t, errors.Join(s.AddRun(ctx, shopRun("fast clock", morning.Add(time.Hour))), s.AddRun(ctx, shopRun("r2", morning))))
	if runs, err := s.Runs(ctx, RunFilter{Until: morning.Add(time.Minute)}, 10); err != nil || len(runs) != 1 || runs[0].ID != "r2" {
		t.Errorf("the runs are %+v, %v", runs, err)
	}
}
