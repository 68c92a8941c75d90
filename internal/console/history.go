package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/workflows/wire"
)

// historyView is every Solution's runs, or with a Subject that one's.
type historyView struct {
	frame
	Subject *subject
	control.List[wire.Run]
	Filtered bool
	// Problem says what is wrong with the filter.
	Problem string
	Names   []string
	Export  string
	// Skipped holds the latest skipped ticks of Subject's schedule.
	Skipped []wire.SkippedTicks
}

func (historyView) Results() []wire.Result { return results }

// runFilter reads the filter's form. Its days are whole ones in the viewer's zone.
func runFilter(v *visit) (store.RunFilter, error) {
	filter := store.RunFilter{Solution: cmp.Or(v.name(), strings.TrimSpace(v.Form.Get("solution"))), Result: wire.Result(v.Form.Get("result"))}
	if filter.Result != "" && !slices.Contains(results, filter.Result) {
		return filter, control.Refuse(control.Invalid, "%.40q is not a result", filter.Result)
	}
	day := func(key string, later int) (time.Time, error) {
		if v.Form.Get(key) == "" {
			return time.Time{}, nil
		}
		zone, err := schedule.Zone(v.Form.Get("zone"))
		if err != nil {
			return time.Time{}, control.Refuse(control.Invalid, "%w", err)
		}
		t, err := time.ParseInLocation(time.DateOnly, v.Form.Get(key), zone)
		if err != nil {
			return t, control.Refuse(control.Invalid, "%.40q is not a day, such as 2027-01-31", v.Form.Get(key))
		}
		return t.AddDate(0, 0, later), nil
	}
	var badFrom, badUntil error
	filter.From, badFrom = day("from", 0)
	filter.Until, badUntil = day("to", 1)
	if !filter.Until.IsZero() && !filter.From.Before(filter.Until) {
		return filter, control.Refuse(control.Invalid, "the day in From is after the day in To")
	}
	return filter, cmp.Or(badFrom, badUntil)
}

func (c *Console) historyPage(v *visit) (err error) {
	view := historyView{frame: v.frame("Execution history", "/history", calm)}
	if v.name() != "" {
		view.Subject, view.frame, err = c.subject(v, "/history")
	} else if !view.Refresh {
		view.Names, err = c.Control.Names(v.ctx)
	}
	if err != nil {
		return err
	}
	filter, err := runFilter(v)
	if err == nil {
		view.List, err = c.Control.History(v.ctx, filter, v.page(rowsOnPage))
	}
	if err != nil && control.KindOf(err) == control.Failure {
		return err
	} else if err != nil {
		_, view.Problem = v.explain(err)
	}
	view.Filtered = filter != store.RunFilter{Solution: v.name()}
	if view.Subject != nil && !view.Filtered {
		skipped, err := c.Control.ListSkippedTicks(v.ctx, v.name(), control.Page{Limit: rowsOnPage})
		if err != nil {
			return err
		}
		view.Skipped = skipped.Items
	}
	query := v.URL.Query()
	query.Del("cursor")
	query.Set("solution", filter.Solution)
	view.Export = "/history.csv?" + query.Encode()
	return v.show("history", view)
}
