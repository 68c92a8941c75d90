package mapping

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// An API list has no key order, so no last key can bound it. A Map that adds to the list that it reads therefore
// reads the keys first, and processes each of those once: a new record may appear on any page, and shift the others.

// registerPostRoute sets addsToSourceList if the query's list is at route, or below it as /orders/search is.
func (p *program) registerPostRoute(route []string) {
	api, isAPI := p.source.session.(connector.API)
	if !isAPI {
		return
	}
	listRoute := api.GetEntityRoute(p.source.entity)
	matchesSegment := func(pattern, segment string) bool { return pattern == "*" || pattern == segment }
	if len(route) <= len(listRoute) && slices.EqualFunc(route, listRoute[:len(route)], matchesSegment) {
		p.addsToSourceList = true
	}
}

// readInitialKeys returns the keys of the records that the pass is to process, or nil if it needs no such bound.
func (r *runner) readInitialKeys(ctx context.Context, mark *step.Mark) (keySet, error) {
	if !r.addsToSourceList {
		return nil, nil
	}
	query, prepare := r.source.scan(mark)
	keys, isKeyMissing := keySet{}, false
	ctx = connector.WithPatience(ctx, r.Patience("the query of "+r.source.name))
	err := step.EachPage(ctx, r.source.session, query, func(read connector.Page) {
		for _, f := range prepare(read).frames {
			isKeyMissing = isKeyMissing || !r.source.hasKey(f.values)
			keys = binary.BigEndian.AppendUint64(keys, uint64(f.kept.Identity))
		}
	})
	if err == nil && isKeyMissing {
		err = fmt.Errorf("the Map adds to %s, which it reads, and a record there lacks the key %v that tells it from "+
			"the new ones: set key in the query to the fields that identify a record", r.source.name, query.Key)
	}
	return keys, err
}

// keySet is a multiset of record identities, of identitySize bytes each, in the order of the list.
// A nil keySet contains every record.
type keySet []byte

const identitySize = 8

func decodeIdentity(encoded []byte) int64 { return int64(binary.BigEndian.Uint64(encoded)) }

// selectFrames returns the frames that are in s, each identity at most as often as s has it.
func (s keySet) selectFrames(frames []*frame) []*frame {
	if s == nil {
		return frames
	}
	counts := make(map[int64]int, len(frames))
	for _, f := range frames {
		counts[f.kept.Identity] = 0
	}
	for encoded := range slices.Chunk(s, identitySize) {
		identity := decodeIdentity(encoded)
		if _, isOnPage := counts[identity]; isOnPage {
			counts[identity]++
		}
	}
	var selected []*frame
	for _, f := range frames {
		if counts[f.kept.Identity] > 0 {
			counts[f.kept.Identity]--
			selected = append(selected, f)
		}
	}
	return selected
}

// removeKeys returns a copy of s with one occurrence fewer for each of frames.
func (s keySet) removeKeys(frames []*frame) keySet {
	if s == nil {
		return nil
	}
	counts := make(map[int64]int, len(frames))
	for _, f := range frames {
		counts[f.kept.Identity]++
	}
	remaining := make(keySet, 0, len(s))
	for encoded := range slices.Chunk(s, identitySize) {
		if identity := decodeIdentity(encoded); counts[identity] > 0 {
			counts[identity]--
		} else {
			remaining = append(remaining, encoded...)
		}
	}
	return remaining
}
