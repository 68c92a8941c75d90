package console

import (
	"strconv"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/store"
)

// failedOnPage is small, since a record may be megabytes.
const failedOnPage = 25

type failedTable struct {
	control.List[control.FailedRecord]
	IsPackage bool
}

type failedView struct {
	frame
	Subject           *subject
	Current, Outdated failedTable
	// Sequence bounds Dismiss all and Reprocess all to the records that existed when the page was rendered.
	Sequence int64
}

// IsOutdatedPage reports whether this is a later page of the outdated records, which has no others.
func (f failedView) IsOutdatedPage() bool { return f.Query("outdated") != "" }

// GetOutdatedPager returns the links of the outdated records, whose cursor is the parameter outdated.
func (f failedView) GetOutdatedPager() (links pager) {
	if f.IsOutdatedPage() {
		links.First = f.With("outdated", "")
	}
	if f.Outdated.Next != "" {
		links.Next = f.With("outdated", f.Outdated.Next)
	}
	return links
}

func (c *Console) failedPage(v *visit) (err error) {
	var view failedView
	// This is read before the count and the records, so that it covers none that they lack.
	view.Sequence, err = c.Control.Store.GetFailedSequence(v.ctx, v.name())
	if err != nil {
		return err
	}
	if view.Subject, view.frame, err = c.subject(v, "/failed"); err != nil {
		return err
	}
	view.Current.IsPackage, view.Outdated.IsPackage = view.Subject.IsPackage(), view.Subject.IsPackage()
	if !view.IsOutdatedPage() {
		view.Current.List, err = c.Control.Failed(v.ctx, v.name(), false, v.page(failedOnPage))
		if err != nil {
			return err
		}
	}
	outdatedPage := control.Page{Cursor: view.Query("outdated"), Limit: failedOnPage}
	view.Outdated.List, err = c.Control.ListOutdated(v.ctx, v.name(), outdatedPage)
	if err != nil {
		return err
	}
	return v.show("failed", view)
}

// takesAll reports whether the form asks for every failed record. That is never inferred from its naming none.
func takesAll(v *visit) bool { return v.PostForm.Has("all") }

// parseUpTo returns the Sequence of the page that the form came from, or store.Unbounded if the form has none.
func parseUpTo(v *visit) (int64, error) {
	if !v.PostForm.Has("up_to") {
		return store.Unbounded, nil
	}
	upTo, err := strconv.ParseInt(v.PostForm.Get("up_to"), 10, 64)
	if err != nil {
		return 0, control.Refuse(control.Invalid, "up_to must be an integer, not %.40q", v.PostForm.Get("up_to"))
	}
	return upTo, nil
}

func (c *Console) reprocess(v *visit) error {
	upTo, err := parseUpTo(v)
	if err != nil {
		return err
	}
	if takesAll(v) {
		_, err = c.Control.ReprocessUpTo(v.ctx, v.name(), v.caller.Email, upTo)
	} else {
		_, err = c.Control.ReprocessSome(v.ctx, v.name(), v.caller.Email, v.PostForm["id"])
	}
	return v.done(err, "Reprocessing has started. Records that fail again stay in this list.")
}

func (c *Console) reprocessMessages(v *visit) error {
	upTo, err := parseUpTo(v)
	if err != nil {
		return err
	}
	var reopened control.Reopened
	if takesAll(v) {
		reopened, err = c.Control.ReprocessMessages(v.ctx, v.name(), upTo)
	} else {
		reopened, err = c.Control.ReprocessSomeMessages(v.ctx, v.name(), v.PostForm["id"])
	}
	return v.done(err, "Reprocessing %s. Those that fail again come back to this list.", plural(int64(reopened.Count), "message"))
}

func (c *Console) dismiss(v *visit) error {
	upTo, err := parseUpTo(v)
	if err != nil {
		return err
	}
	var dismissed control.Dismissed
	if takesAll(v) {
		filter := store.FailedFilter{Outdated: v.PostForm.Has("outdated"), UpTo: upTo}
		dismissed, err = c.Control.Dismiss(v.ctx, v.name(), filter)
	} else {
		dismissed, err = c.Control.DismissSome(v.ctx, v.name(), v.PostForm["id"])
	}
	return v.done(err, "Dismissed %s.", plural(dismissed.Count, "failed record"))
}
