package httpapi

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/secret"
)

// position is the stored form of the place after a record. It holds the API's cursors, but no credentials and no record's values.
type position struct {
	// Trail ends with the record's page.
	Trail []place `json:"trail"`
	Count int64   `json:"count"`
	// ListID is from computeListID, or empty in a position that an earlier release stored.
	ListID string `json:"listId,omitempty"`
	// recent follows the JSON, after a line break.
	recent []uint64
}

// computeListID identifies the list as it is defined. The definition's hash cannot, since it masks IDs and filters
// that may be keys. Variables are not expanded, so that a key in one can be rotated before a resume.
func (g pager) computeListID() string {
	return fingerprint(secret.MaskURL(g.unexpandedSpec.URL), secret.MaskQuery(g.unexpandedSpec.Entities[g.name].Path))
}

// after returns the position after one of the run's records.
func (r run) after(i int) connector.Position {
	recent := r.hashes[:len(r.hashes)-len(r.records)+i+1]
	recent = recent[max(len(recent)-remembered, 0):]
	stored := position{Trail: r.trail, Count: r.before + int64(i) + 1, ListID: r.listID}
	encoded, _ := json.Marshal(stored) // strings and numbers always encode
	encoded, _ = binary.Append(append(encoded, '\n'), binary.LittleEndian, recent)
	return encoded
}

func decodePosition(encoded connector.Position) (p position, err error) {
	end := slices.Index(encoded, '\n')
	if end < 0 || json.Unmarshal(encoded[:end], &p) != nil || len(p.Trail) == 0 {
		return p, fmt.Errorf("position in the API: %w", record.ErrCorrupt)
	}
	p.recent = make([]uint64, len(encoded[end+1:])/8)
	_, err = binary.Decode(encoded[end+1:], binary.LittleEndian, p.recent)
	return p, err
}

// slipped reports whether records have gone from the pages that have been read, so that others may have moved there from the one that is found.
// A total need not show that: a record may have been added too, or only have moved to the end.
func (s *stream) slipped(ctx context.Context, found *page) (bool, error) {
	switch {
	case s.count == 0 || len(s.trail) == 0:
		return false, nil
	case found != nil && found.hasListTotal() && found.total < s.last.total && s.paging.Cursor == "":
		return true, nil
	case s.next.Empty > 0 || !s.shifts(*s.next):
		return false, nil
	}
	before := s.trail[len(s.trail)-1]
	if (found == nil || len(found.records) == 0) && s.next.Records-before.Records < int64(before.Longest) { // that was the end
		return false, nil
	}
	again, err := s.readAgain(ctx, before)
	if err != nil || again == nil || len(again.records) == 0 {
		return true, err
	}
	hashes, keyed := s.identify(again.records)
	edge := hashes[len(hashes)-1]
	// Records with no key may show the time of the request, and then none is ever known.
	return edge != s.edge && !slices.Contains(s.recent, edge) && !s.holdsRecent(found) && (keyed || s.holdsRecent(again)), nil
}

// seek finds the latest records again, on their page or near it, and returns the new ones beside them.
// shrunk says that the listing is known to have lost records.
func (s *stream) seek(ctx context.Context, shrunk bool) (run, error) {
	s.lost, s.recent = true, s.recent[max(len(s.recent)-remembered, 0):]
	own := len(s.trail) - 1
	var ownPage *page
	for back := own; back >= 0; back-- {
		found, err := s.readAgain(ctx, s.trail[back])
		if err != nil {
			return run{}, err
		}
		if back == own {
			ownPage = found
		}
		if s.holdsRecent(found) {
			return s.rejoin(s.trail[:back], s.trail[back], found, shrunk), nil
		}
		if s.paging.Cursor != "" && found != nil && !shrunk { // a cursor does not shift: its records have gone
			return s.rejoin(s.trail[:own], s.trail[own], found, shrunk), nil
		}
	}
	forgotten := s.count > int64(len(s.recent))
	trail, at, from, last := s.trail[:own:own], s.trail[own], ownPage, s.trail[own].Pages+mostAhead
	if shrunk || !forgotten { // they may be on any earlier page, and what is before them must not be given again
		var err error
		trail, at, last = nil, place{}, s.trail[0].Pages-1
		if from, err = s.read(ctx, at, signs{}); err != nil {
			return run{}, err
		}
	}
	for found := from; forgotten && found != nil; {
		if s.holdsRecent(found) {
			return s.rejoin(trail, at, found, shrunk), nil
		}
		next, err := s.after(at, found)
		if next == nil || err != nil || next.Pages > last {
			break
		}
		if found, err = s.readAgain(ctx, *next); err != nil {
			return run{}, err
		}
		trail, at = append(trail, at), *next
	}
	switch {
	case !forgotten || shrunk: // every record is known, or those that were have left the listing
		return s.rejoin(nil, place{}, from, shrunk), nil
	case !s.shifts(s.trail[own]) && ownPage != nil:
		return s.rejoin(s.trail[:own], s.trail[own], ownPage, shrunk), nil
	default:
		return run{}, fmt.Errorf("%s has changed so much that the place in it is lost: run the Solution again from its start", s.name)
	}
}

// readAgain returns nil for a page that is no longer there.
func (s *stream) readAgain(ctx context.Context, at place) (*page, error) {
	found, err := s.read(ctx, at, signs{})
	switch {
	case s.paging.Cursor == "" && hasStatus(err, http.StatusNotFound) && at.Pages > 0:
		return nil, nil //nolint:nilnil // there is no such page
	case connector.IsRejected(err) && at.Token != "":
		return nil, fmt.Errorf("%w (if the API's cursor has expired, run the Solution again from its start)", err)
	default:
		return found, err
	}
}

func (s *stream) holdsRecent(found *page) bool {
	if found == nil {
		return false
	}
	hashes, _ := s.identify(found.records)
	return slices.ContainsFunc(hashes, func(hash uint64) bool { return slices.Contains(s.recent, hash) })
}

// rejoin goes on from a page, and passes over the records that have been given.
func (s *stream) rejoin(trail []place, at place, found *page, shrunk bool) run {
	s.trail, s.skip, s.passed, s.tokens, s.before = trail, map[uint64]int{}, false, map[uint64]bool{}, nil
	hashes, _ := s.identify(found.records)
	given := s.recent
	s.recognise(found)
	// Records with one hash may be different ones, so a page that has not shifted goes by count.
	if done := int(s.count - at.Records); done > 0 && done <= len(hashes) {
		if n := min(done, len(given)); slices.Equal(given[len(given)-n:], hashes[done-n:done]) {
			return s.take(at, found, hashes, done)
		}
	}
	for _, hash := range given {
		s.skip[hash]++
	}
	// What comes before the oldest records that are remembered was given before them. In a listing that has shrunk, those may have gone.
	const amongOldest = remembered / 8
	from := slices.IndexFunc(hashes, func(hash uint64) bool { return s.skip[hash] > 0 })
	if from < 0 || s.count == int64(len(given)) || !shrunk && slices.Index(given, hashes[from]) >= amongOldest {
		from = 0
	}
	return s.take(at, found, hashes, from)
}
