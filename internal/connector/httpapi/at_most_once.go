package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/connector"
)

// inDoubtPause delays the request after one that is in doubt, so that an outage fails few records.
const inDoubtPause = time.Second

// guardError is an error of a connector.SendGuard, which is no fault of the API.
type guardError struct{ error }

func (e guardError) Unwrap() error { return e.error }

// IsIdempotent implements connector.API.
func (s *Session) IsIdempotent() bool { return s.spec.Idempotent }

// isAtMostOnce reports whether a request with method could take effect twice if it were repeated (RFC 9110, 9.2.2).
func (s *Session) isAtMostOnce(method string) bool {
	return !s.IsIdempotent() && (method == http.MethodPost || method == http.MethodPatch)
}

// exchangeAtMostOnce is exchange, with connector.ErrInDoubt in place of any retryable outcome that may have had effect.
func (s *Session) exchangeAtMostOnce(ctx context.Context, r request) (*answer, error) {
	if err := r.guard.Begin(ctx); err != nil {
		return nil, guardError{err}
	}
	// The transport takes a second connection only if the first provably carried nothing.
	var isConnected atomic.Bool
	r.trace = &httptrace.ClientTrace{
		GetConn: func(string) { isConnected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { isConnected.Store(true) },
	}
	response, err := s.exchange(ctx, r)
	if !isConnected.Load() || response != nil && response.provesNoEffect() {
		if abortErr := r.guard.Abort(ctx); abortErr != nil {
			return nil, guardError{abortErr}
		}
		return response, err
	}
	if ctx.Err() != nil || err == nil && response.status < http.StatusInternalServerError {
		return response, err
	}
	retryAfter, _ := response.retryAfter()
	s.server.pause(time.Now().Add(min(max(retryAfter, inDoubtPause), longestPause)), retryAfter > 0)
	if err == nil {
		err = s.refusal(r, response)
	} else if !IsFault(err) {
		err = s.fault(r, s.explain(err))
	}
	return nil, fmt.Errorf("%w: %w", connector.ErrInDoubt, err)
}

// provesNoEffect reports whether the status means that the API did not process the request.
// A proxy may answer 503 after the API has, so that status counts only with Retry-After.
func (a *answer) provesNoEffect() bool {
	switch a.status {
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
		http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return true
	case http.StatusServiceUnavailable:
		_, hasRetryAfter := a.retryAfter()
		return hasRetryAfter
	default:
		return a.status/100 == 4
	}
}

// disableTransportReplay stops net/http from resending a request whose reused connection is lost, which it does if
// headers has an idempotency key under its canonical name. On the wire, a header's name is case-insensitive.
func disableTransportReplay(headers http.Header) {
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, found := headers[name]; found {
			delete(headers, name)
			headers[strings.ToLower(name)] = values
		}
	}
}
