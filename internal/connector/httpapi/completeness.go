package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
)

// recordTotal sets Fewest and TotalVaried, given the page that was found at previous.
func (p *place) recordTotal(previous place, found *page) {
	p.Fewest, p.TotalVaried = previous.Fewest, previous.TotalVaried
	switch {
	case previous.Pages == 0:
		p.Fewest = found.total
	case found.total == previous.Fewest, found.total <= 0 && len(found.records) == 0:
		// Past the end of a list, an API may give no total or 0.
	case found.total >= 0 && (previous.Fewest < 0 || found.total < previous.Fewest):
		p.Fewest, p.TotalVaried = found.total, true
	default:
		p.TotalVaried = true
	}
}

// checkRecordCount returns an error if a list that ends at end has fewer records than its total, which totalPath names.
// A cursor does not see concurrent inserts behind it, so a list by cursor whose total varied may be short by one page.
func (g pager) checkRecordCount(end place, totalPath string) error {
	recordCount, tolerance := end.Records-end.Skipped, int64(0)
	if end.TotalVaried && !g.isNumbered() {
		tolerance = int64(end.Longest)
	}
	if recordCount+tolerance >= end.Fewest || g.paging.By == definition.Unpaged {
		return nil
	}
	remedy := "if the API caps its results, narrow the list in path"
	if g.isNumbered() {
		remedy = "check start in paging (start: 0 if the API counts from 0); " + remedy
	}
	if totalPath == "" {
		totalPath = "its total"
	}
	return fmt.Errorf("the list ends after %d records, and %s says that it has %d: %s; "+
		"if that is no count of the records, set total: none in paging", recordCount, totalPath, end.Fewest, remedy)
}

// oneBasedList is a key of server.verified: the path of a list that has no page 0.
type oneBasedList string

// checkFirstPageNumber returns an error if paging starts at page 1 by default, and page 0 has other records.
// A list with a total needs no probe, since checkRecordCount finds what is missing.
func (g pager) checkFirstPageNumber(ctx context.Context, first *page) error {
	if g.paging.Page == "" || g.paging.Start != nil || first.hasListTotal() {
		return nil
	}
	if g.server.isVerified(oneBasedList(g.Path)) {
		return nil
	}
	zeroth, err := g.readProbePage(ctx, g.collection, with(g.first, newParam(g.paging.Page, "0")))
	if err != nil && !isPermanentFault(err) {
		return err
	}
	if err == nil && len(zeroth.records) > 0 {
		firstKeys, _ := newStream(g).identify(first.records)
		zerothKeys, _ := newStream(g).identify(zeroth.records)
		if !slices.ContainsFunc(zerothKeys, func(key uint64) bool { return slices.Contains(firstKeys, key) }) {
			return fmt.Errorf("%s=0 has records that %[1]s=1 does not: set start: 0 in paging, "+
				"or start: 1 if page 0 is not part of the list", g.paging.Page)
		}
	}
	if err != nil || len(first.records) > 0 {
		g.server.markVerified(oneBasedList(g.Path))
	}
	return nil
}

// readProbePage is readPage for a pageURL that the API may not support.
func (s *Session) readProbePage(ctx context.Context, c *collection, pageURL url.URL) (*page, error) {
	return s.readPage(ctx, c, request{method: http.MethodGet, url: pageURL, shown: c.Path, isProbe: true})
}

// isPermanentFault reports whether err is an API's response that a retry would not change.
func isPermanentFault(err error) bool {
	return IsFault(err) && !connector.IsPassing(err) && !errors.Is(err, errRetriesExhausted)
}

// checkSinglePage returns an error unless a first page that leads to no other is evidently the whole list.
func (g pager) checkSinglePage(found *page) error {
	if g.paging.More == ignoredSetting {
		return nil
	}
	source := findUnrecognisedMetadata(found, g.paging.Total == ignoredSetting)
	switch path := g.paging.Next + g.paging.Cursor; {
	case source == "":
		return nil
	case path == "":
		return fmt.Errorf("the response has %s, which may mean that more pages follow: set paging to read them, "+
			"or paging: none if the list has one page", source)
	default:
		return fmt.Errorf("the response has nothing at %s, but has %s, which may mean that more pages follow: "+
			"correct that path in paging or, if it is right, add more: none", path, source)
	}
}

// ignoredSetting is the value of more or total in paging that turns its check off.
const ignoredSetting = "none"
