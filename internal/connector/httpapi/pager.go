package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// place is one page of a listing. The zero place is the first.
type place struct {
	// Token is the cursor or the link that leads there, with no credentials. It is empty where pages go by number.
	Token string `json:"token,omitempty"`
	// Pages and Records count those before it.
	Pages   int64 `json:"pages,omitempty"`
	Records int64 `json:"records,omitempty"`
	// Longest is the most records that any of those pages had, and Empty counts the last of them that had none.
	Longest int `json:"longest,omitempty"`
	Empty   int `json:"empty,omitempty"`
	// Fewest is the lowest total that any of them gave, or -1.
	Fewest int64 `json:"fewest,omitempty"`
	// TotalVaried is set once two of those pages have given different totals, or only one of them a total.
	TotalVaried bool `json:"totalVaried,omitempty"`
	// Skipped is the part of Records that stands for empty pages, which an offset has been moved past.
	Skipped int64 `json:"skipped,omitempty"`
	// Landmark is the hash of the Token of the last page whose number was a power of two. Any circle of links comes back to one.
	Landmark uint64 `json:"landmark,omitempty"`
}

// pager leads from one page of a listing to the next.
type pager struct {
	*Session
	*collection
	first url.URL
	// trusting takes the API's word that a list has ended, where a request more for every lookup would cost too much.
	trusting bool
}

// mostEmpty is how many pages in a row may be empty while the API says that more follow.
const mostEmpty = 1000

func (s *Session) pager(c *collection, match []connector.Named, since *connector.Since) (pager, error) {
	first, err := s.locate(c.Path, match)
	if c.paging.Size > 0 {
		first = with(first, newParam(c.paging.SizeParam, strconv.Itoa(c.paging.Size)))
	}
	if since != nil && c.SinceParam != "" {
		first = withSince(first, c.SinceParam, since.From)
	}
	return pager{Session: s, collection: c, first: first}, err
}

// withSince adds the stamp of net change. A condition joins any that the path has for the same parameter.
func withSince(u url.URL, setting string, from record.Value) url.URL {
	name, template, isCondition := strings.Cut(setting, "=")
	value := strings.ReplaceAll(cmp.Or(template, definition.SinceMark), definition.SinceMark, spell(from))
	for _, p := range parseQuery(u.RawQuery) {
		if given, condition := p.split(); given == name && isCondition {
			value = "(" + condition + ") and " + value
		}
	}
	return with(u, newParam(name, value))
}

func (g pager) isNumbered() bool { return g.paging.Page+g.paging.Offset != "" }

// byNumber matches a query that says where its page is by counting.
var byNumber = regexp.MustCompile(`(?i)(?:^|&)(?:p|page(?:_?(?:no|num|number)|(?:\[|%5B)(?:number|offset)(?:]|%5D))?|offset|(?:\$|%24)?skip|start(?:_?at|[_-]?index)?)=\d+(?:&|$)`)

// shifts reports whether a page has other records once one before it has gone, as one that a cursor leads to does not.
func (g pager) shifts(p place) bool {
	u, _ := g.address(p) // reading the page reports a bad one
	return g.isNumbered() || byNumber.MatchString(u.RawQuery)
}

func (g pager) address(p place) (url.URL, error) {
	start := func(otherwise definition.Count) int64 { return int64(*cmp.Or(g.paging.Start, &otherwise)) }
	switch {
	case g.paging.Page != "":
		return with(g.first, newParam(g.paging.Page, strconv.FormatInt(start(1)+p.Pages, 10))), nil
	case g.paging.Offset != "":
		return with(g.first, newParam(g.paging.Offset, strconv.FormatInt(start(0)+p.Records, 10))), nil
	case p.Token == "":
		return g.first, nil
	case g.paging.Cursor != "":
		return with(g.first, newParam(g.paging.Param, p.Token)), nil
	}
	return g.decodeLink(p.Token)
}

// read returns nil, and no error, for a numbered page that the API says is past the last.
func (g pager) read(ctx context.Context, p place, before signs) (*page, error) {
	u, err := g.address(p)
	if err != nil {
		return nil, err
	}
	r := request{method: http.MethodGet, url: u, shown: g.Path, repeatable: p.Pages == 0}
	found, err := g.readPage(ctx, g.collection, r)
	if err == nil && p.Pages == 0 {
		err = g.checkFirstPageNumber(ctx, found)
	}
	unexpected := g.isNumbered() && p.Pages > 0 && before.beyond(p.Records, p.Pages) == ""
	if unexpected && (hasStatus(err, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable) ||
		connector.IsRejected(err) && (p.Empty > 0 || before.hasListTotal() || before.pages >= 0)) {
		return nil, nil //nolint:nilnil // there is no such page
	}
	return found, err
}

var errUnpaged = errors.New("set paging to read them, or paging: none to read only this page")

// after returns the place after a page, or nil if that is the last.
func (g pager) after(p place, found *page) (*place, error) {
	next := &place{Pages: p.Pages + 1, Records: p.Records + int64(len(found.records)), Longest: max(p.Longest, len(found.records)), Landmark: p.Landmark}
	if len(found.records) == 0 {
		next.Empty = p.Empty + 1
	}
	next.Skipped = p.Skipped
	next.recordTotal(p, found)
	shortfallErr := g.checkRecordCount(*next, found.counter)
	sign := found.beyond(next.Records, next.Pages)
	var err error
	switch {
	case next.Empty > mostEmpty:
		err = fmt.Errorf("the API has given %d empty pages in a row, and says that more follow", mostEmpty)
	case g.paging.By == definition.Unpaged:
		next = nil
	case g.isNumbered():
		next = g.afterNumber(next, found, sign != "")
	default:
		if next.Token, err = g.token(found); next.Token != "" || err != nil {
			if next.Token == p.Token || hashOf(next.Token) == p.Landmark {
				err = cmp.Or(err, errCircle)
			}
			if next.Pages&(next.Pages-1) == 0 {
				next.Landmark = hashOf(next.Token)
			}
			break
		}
		next, err = nil, g.checkEnd(p, found, sign)
	}
	if next == nil {
		err = cmp.Or(err, shortfallErr)
	}
	return next, err
}

var errCircle = errors.New("the API leads back to a page that it has given, so its paging would never end: check paging on the entity")

// afterNumber takes no short page for the last, since the API may cap the size. An empty page may be a gap, so it tries one more.
func (g pager) afterNumber(next *place, found *page, promised bool) *place {
	switch told := found.total >= 0 || found.pages >= 0; {
	case found.done != "", g.trusting && !promised && (next.Empty > 0 || found.hasListTotal() || found.pages >= 0):
		return nil
	case next.Empty == 0:
		return next
	case g.paging.Offset != "":
		if promised {
			gap := int64(cmp.Or(next.Longest, g.paging.Size, 1))
			next.Records, next.Skipped = next.Records+gap, next.Skipped+gap
			return next
		}
		return nil
	case promised && (found.more != "" || found.link != "" || found.pages > next.Pages || found.total > next.Pages*int64(max(next.Longest, 1))),
		next.Empty == 1 && (promised || !told):
		return next
	default:
		return nil
	}
}

// token returns the cursor or the link to the next page, or "".
func (g pager) token(found *page) (string, error) {
	link := found.link
	if path := g.paging.Next + g.paging.Cursor; path != "" {
		member, _ := at(found.body, path)
		switch {
		case isBlank(member) || found.done != "" && (g.paging.Cursor != "" || g.paging.More != ""):
			return "", nil
		case member[0] == '{' || member[0] == '[':
			return "", fmt.Errorf("paging leads to %s, which holds more than one value: lead on to the one", path)
		case g.paging.Cursor != "":
			return record.FromJSON(member).String(), nil
		}
		link = record.FromJSON(member).String()
	}
	if link == "" {
		return "", nil
	}
	u, err := linked(found.from, link)
	return g.encodeLink(u), err
}

// checkEnd refuses to take a page for the last if it shows that it is not.
func (g pager) checkEnd(p place, found *page, sign string) error {
	path := g.paging.Next + g.paging.Cursor
	_, present := at(found.body, path)
	switch {
	case !present && len(found.records) > 0 && found.done == "" && strings.Contains("."+path, ".-1."):
		return fmt.Errorf("the last record has nothing at %s: check the cursor in paging", path)
	case sign == "" && p.Pages == 0 && !present:
		return g.checkSinglePage(found)
	case sign == "":
		return nil
	case g.Paging == nil && p.Pages == 0:
		return fmt.Errorf("the answer shows by %s that more pages follow: %w", sign, errUnpaged)
	case p.Pages == 0 && !present, found.flagged:
		return fmt.Errorf("the answer shows by %s that more pages follow, and has nothing at %s to lead there: check paging on the entity", sign, cmp.Or(path, "its Link header"))
	default:
		return nil
	}
}
