package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/sluice/sluice/internal/connector"
)

// mostForbidden is how many of one call in a row may get 403 before that is no longer taken to be about their records.
const mostForbidden = 10

// standing is what tells a 403 about one record from one about the credentials.
type standing struct {
	mu sync.Mutex
	// witness is the latest read that was accepted and that it does no harm to repeat, or nil.
	witness *request
	// forbidden counts the latest answers that were 403, by call.
	forbidden map[string]int
}

func (t *standing) accept(r request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if delete(t.forbidden, r.method+r.shown); r.repeatable {
		t.witness = &r
	}
}

// forbid counts a 403, and reports whether it is one too many. The count then starts again, so that each run gets further.
func (t *standing) forbid(r request) (witness *request, tooMany bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	call := r.method + r.shown
	t.forbidden[call] = (t.forbidden[call] + 1) % mostForbidden
	return t.witness, t.forbidden[call] == 0
}

// blamesCredentials judges a 403 by whether a read that was accepted still is. That does not vouch for a write.
func (s *Session) blamesCredentials(ctx context.Context, r request) (bool, error) {
	witness, tooMany := s.server.standing.forbid(r)
	if !s.server.answered.Load() || witness == nil {
		return tooMany || !s.server.answered.Load(), nil
	}
	a, err := s.send(ctx, *witness)
	switch {
	case err != nil:
		return false, err
	case a.isUnauthorized() || a.status == http.StatusForbidden:
		return true, nil
	default:
		return tooMany && r.method != http.MethodGet, nil
	}
}

func (a *answer) isUnauthorized() bool {
	return a.issuing || a.status == http.StatusUnauthorized || a.status == http.StatusProxyAuthRequired
}

// do returns a request's answer if that is a success. Any 4xx that is not about the credentials is about the one record.
func (s *Session) do(ctx context.Context, r request) (*answer, error) {
	a, err := s.send(ctx, r)
	if err != nil {
		return nil, err
	}
	blamed := a.isUnauthorized()
	if a.status == http.StatusForbidden && !blamed {
		blamed, err = s.blamesCredentials(ctx, r)
	}
	switch {
	case err != nil:
		return nil, err
	case a.succeeded():
		s.server.answered.Store(true)
		s.server.standing.accept(r)
		return a, nil
	case blamed:
		return nil, fmt.Errorf("%w: %w", connector.ErrCredentials, s.refusal(r, a))
	case a.status/100 == 4:
		return nil, connector.Rejected(s.refusal(r, a))
	default:
		return nil, s.refusal(r, a)
	}
}
