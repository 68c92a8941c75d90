package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// Find implements connector.API. A match that fills the path of one record asks for that, and any other is a filter of the list.
func (s *Session) Find(ctx context.Context, q connector.Search) ([]string, error) {
	c, err := s.collection(q.Entity.Name)
	if err != nil {
		return nil, err
	}
	if c.isLocatedBy(q.Match) {
		return s.get(ctx, c, q.Match)
	}
	most := q.Most
	if len(q.OrderBy) > 0 {
		most = 0
	}
	found, err := s.search(ctx, c, q.Match, most)
	slices.SortStableFunc(found, func(a, b string) int { return compareBy(q.OrderBy, a, b) })
	return found[:min(len(found), cmp.Or(q.Most, len(found)))], err
}

func (c *collection) isLocatedBy(match []connector.Named) bool {
	return len(match) > 0 && len(match) == len(c.places) &&
		!slices.ContainsFunc(match, func(f connector.Named) bool { return !slices.Contains(c.places, f.Name) })
}

func isMissing(err error) bool { return hasStatus(err, http.StatusNotFound, http.StatusGone) }

// get returns the record at the collection's record_path, if that is the one that match identifies.
func (s *Session) get(ctx context.Context, c *collection, match []connector.Named) ([]string, error) {
	call := connector.Call{Method: http.MethodGet, Path: c.RecordPath, Args: match, Inspected: true}
	body, err := s.call(ctx, call, true)
	if isMissing(err) {
		return nil, s.confirmNotFound(ctx, c, match)
	}
	if err != nil || body == "" || body == "null" {
		return nil, err
	}
	s.server.markVerified(existingRecordPath(c.RecordPath))
	r := request{method: http.MethodGet, shown: c.RecordPath}
	body, err = s.recordIn(c, r, body)
	if err != nil || body == "null" {
		return nil, err
	}
	// An API may have no path for one record, but only a filter.
	if strings.Contains(c.RecordPath, "?") && !c.isRecord(body) {
		if list, _, complaint := c.listIn(body); complaint == "" && list != "null" {
			matcher := newMatcher(c.RecordPath, match)
			found := matcher.selectMatches(document.Items(list))
			return found, matcher.checkEvidence(c.name)
		}
	}
	if body[0] != '{' {
		return nil, s.quoting(r, &answer{body: []byte(body)}, "the answer is no record: check record on the entity")
	}
	return selectIdentifiedRecord(c, body, match)
}

func (c *collection) isRecord(body string) bool {
	_, keyed := document.At(body, c.Key[0])
	return keyed
}

// recordIn returns the record in an answer about one, without its envelope.
func (s *Session) recordIn(c *collection, r request, body string) (string, error) {
	if !strings.HasPrefix(body, "{") {
		return body, nil
	}
	if c.isRecord(body) && c.Record == "" {
		return body, nil
	}
	if reportsError(body) {
		return "", connector.Rejected(s.quoting(r, &answer{body: []byte(body)}, "the answer reports an error"))
	}
	inner, found := document.At(body, cmp.Or(c.Record, c.Records, "data"))
	switch {
	case found && (inner[0] == '{' || inner == "null"):
		return inner, nil
	case c.Record != "" && r.method == http.MethodGet:
		return "", s.quoting(r, &answer{body: []byte(body)}, "the answer has no record at "+c.Record)
	default:
		return body, nil
	}
}

// search reads the list with match as its filter, up to about most records, or all if that is 0.
// An API may ignore a filter, so only the records that are equal to match are returned.
func (s *Session) search(ctx context.Context, c *collection, match []connector.Named, most int) ([]string, error) {
	g, err := s.pager(c, match, nil)
	if err != nil {
		return nil, err
	}
	g.trusting = true
	matcher, listing := newMatcher(c.Path, match), newStream(g)
	var found []string
	for byteCount := 0; !listing.ended() && (most == 0 || len(found) < most); {
		r, err := listing.advance(ctx)
		if isMissing(err) && len(definition.Placeholders(c.Path)) > 0 && listing.count == 0 { // the parent is missing
			break
		}
		if err != nil {
			return nil, err
		}
		for _, whole := range matcher.selectMatches(r.records) {
			found, byteCount = append(found, whole), byteCount+len(whole)
		}
		if byteCount > mostBytes {
			err := fmt.Errorf("the matches in %s are larger than the limit of %d MB", c.name, mostBytes>>20)
			return nil, connector.Rejected(err)
		}
	}
	return found, matcher.checkEvidence(c.name)
}

// compare takes two values as numbers if either is one and both can be, and otherwise as text.
func compare(a, b record.Value) int {
	if a.Kind() != record.Text || b.Kind() != record.Text {
		number := func(v record.Value) (*big.Rat, bool) {
			decimal, ok := record.Reads(v, &record.Type{Kind: record.Decimal}, record.Notation{})
			if !ok || v.Kind() == record.Bool {
				return nil, false
			}
			return new(big.Rat).SetString(decimal.Raw())
		}
		x, isNumber := number(a)
		if y, both := number(b); isNumber && both {
			return x.Cmp(y)
		}
	}
	return strings.Compare(a.String(), b.String())
}

func compareBy(order []connector.Order, a, b string) int {
	field := func(whole, name string) record.Value {
		member, _ := document.At(whole, name)
		return record.FromJSON(cmp.Or(member, "null"))
	}
	for _, by := range order {
		x, y := field(a, by.Column), field(b, by.Column)
		switch result := compare(x, y); {
		case x.IsNull() != y.IsNull():
			return cmp.Compare(y.Kind(), x.Kind())
		case result != 0 && by.Descending:
			return -result
		case result != 0:
			return result
		}
	}
	return 0
}
