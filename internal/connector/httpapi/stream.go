package httpapi

import (
	"context"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector/document"
)

const (
	// remembered is how many of the latest records a position knows. They show where a listing has shifted to.
	remembered = 256
	// mostBack and mostAhead are how many pages away those are looked for.
	mostBack, mostAhead = 4, 16
)

// stream is a listing's records, each once, although the pages may shift between one request and the next.
type stream struct {
	pager
	// listID is from computeListID. It is empty for a stream whose positions are not stored.
	listID string
	// edge is the hash of the last record of the page before.
	edge uint64
	// next is the page to read, or nil at the end. trail holds the latest that have been read.
	next  *place
	trail []place
	// recent holds the hashes of the latest records, of count in all. Its array is shared with positions, so it only grows.
	recent []uint64
	count  int64

	// lost says that the place must first be found again, and skip counts the records that are then still to be passed over.
	lost bool
	skip map[uint64]int
	// passed says that some of those have been.
	passed bool
	// last, before and repeats are about the page before: what it showed, the hashes of its records, and how often those have come again.
	last    signs
	before  []uint64
	repeats int
	// barren counts the latest pages that had only records which had been given.
	barren int
	// contents holds the hashes of the latest whole records, and tokens those of the cursors or links so far.
	contents []uint64
	tokens   map[uint64]bool
	// fault is why the listing cannot go on after the records that have been given.
	fault error
}

// run is the new records of one page.
type run struct {
	records []string
	bytes   int
	// before counts the records before them, and hashes ends with theirs.
	before int64
	hashes []uint64
	trail  []place
	listID string
}

func (r run) end() int64 { return r.before + int64(len(r.records)) }

func hashOf(text string) uint64 { return xxhash.Sum64String(text) }

// identify returns the hashes of records' keys. Unless keyed, some are hashes of whole records, which may rightly be equal.
func (s *stream) identify(records []string) (hashes []uint64, keyed bool) {
	hashes, keyed = make([]uint64, len(records)), true
	for i, whole := range records {
		for _, name := range s.Key {
			member, found := document.At(whole, name)
			if !found || member == "null" {
				hashes[i], keyed = hashOf(whole), false
				break
			}
			hashes[i] = hashes[i]*31 + hashOf(member)
		}
	}
	return hashes, keyed
}

func (s *stream) ended() bool { return s.next == nil && s.fault == nil }

// advance reads one more page. After an error it may be called again.
func (s *stream) advance(ctx context.Context) (run, error) {
	if s.fault != nil {
		return run{}, s.fault
	}
	if s.lost {
		return s.seek(ctx, false)
	}
	found, err := s.read(ctx, *s.next, s.last)
	var slipped bool
	if err == nil {
		slipped, err = s.slipped(ctx, found)
	}
	switch {
	case err != nil:
		return run{}, err
	case slipped:
		return s.seek(ctx, true)
	case found == nil:
		s.endListing()
		return run{}, nil
	}
	hashes, keyed := s.identify(found.records)
	contents, known := s.recognise(found)
	if keyed && len(hashes) > 0 && hashes[0] != hashes[len(hashes)-1] {
		contents = hashes // a record may show the time of the request
	}
	if !keyed {
		known = 0
	}
	if err := s.checkRepeat(found, contents, keyed); err != nil || s.next == nil {
		return run{}, err
	}
	isFirstPage := s.next.Pages == 0
	taken := s.take(*s.next, found, hashes, known)
	// A list that is incomplete at its first page yields nothing, so check reports it and a run writes no part of it.
	if isFirstPage && s.fault != nil && !s.trusting {
		return run{}, s.fault
	}
	return taken, nil
}

// endListing ends the stream before its next page, which does not exist.
func (s *stream) endListing() { s.next, s.fault = nil, s.checkRecordCount(*s.next, s.last.counter) }

// recognise returns the hashes of a page's whole records, and how many of the first it has seen. Records that have come since push those onto it.
func (s *stream) recognise(found *page) (contents []uint64, known int) {
	contents = make([]uint64, len(found.records))
	for i, whole := range found.records {
		if contents[i] = hashOf(whole); known == i && slices.Contains(s.contents, contents[i]) {
			known++
		}
	}
	s.contents = append(s.contents[max(len(s.contents)-remembered, 0):], contents...)
	return contents, known
}

var errSamePage = errors.New("the API gives the same page again, so its paging would never end: check paging on the entity")

// checkRepeat notices an API that ignores its paging. One that gives its last page for any beyond it has ended.
func (s *stream) checkRepeat(found *page, contents []uint64, keyed bool) error {
	if len(contents) == 0 || !slices.Equal(contents, s.before) {
		s.before, s.repeats = contents, 0
		return nil
	}
	isWholeList := found.hasListTotal() && int64(len(found.records)) == found.total
	switch s.repeats++; {
	case s.isNumbered() && (len(found.records) < s.next.Longest || isWholeList):
		s.endListing()
	case !keyed || s.repeats > 1: // once, a listing may have shifted by just a page
		return errSamePage
	}
	return nil
}

// take moves past a page, and returns its records from one on, less those that are to be skipped.
func (s *stream) take(at place, found *page, hashes []uint64, from int) run {
	s.trail = append(slices.Clone(s.trail[max(len(s.trail)-mostBack, 0):]), at)
	s.recent = s.recent[max(len(s.recent)-remembered, 0):]
	r := run{before: s.count, trail: s.trail, listID: s.listID, records: make([]string, 0, len(hashes))}
	for i, hash := range hashes {
		if s.skip[hash] > 0 {
			s.skip[hash]--
		} else if i >= from {
			r.records, r.bytes, s.recent = append(r.records, found.records[i]), r.bytes+len(found.records[i]), append(s.recent, hash)
		}
	}
	if len(hashes) > 0 {
		s.edge = hashes[len(hashes)-1]
	}
	if len(hashes) > 0 && len(r.records) == len(hashes) && s.passed {
		s.skip = nil // the records that were known are behind
	}
	s.passed = s.passed || len(r.records) < len(hashes)
	r.hashes, s.count, s.last, s.lost = s.recent, r.end(), found.signs, false
	if s.next, s.fault = s.after(at, found); s.next != nil && s.next.Token != "" && s.fault == nil {
		if s.tokens[hashOf(s.next.Token)] {
			s.fault = errCircle
		}
		s.tokens[hashOf(s.next.Token)] = true
	}
	if len(r.records) > 0 {
		s.barren = 0
	} else if s.barren += min(len(hashes), 1); s.barren > 2*remembered { // a step back meets the remembered records again
		s.fault = errSamePage
	}
	return r
}
