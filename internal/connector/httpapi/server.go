package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/sluice/sluice/internal/connector"
)

// server is what all of a process's sessions with one API share, from one activity and one run to the next.
type server struct {
	host    string
	headers http.Header
	secrets secrets
	// limiter and tokens are nil where there is no rate limit, or no OAuth2.
	limiter *rate.Limiter
	tokens  *tokens
	// answered says that the API has accepted a request, and so that its address and the credentials are right.
	answered atomic.Bool
	standing standing
	// verified is the set of assumptions about the API, such as a default record_path, that a probe has confirmed.
	verified sync.Map

	mu sync.Mutex
	// notBefore is when the next request may be sent, and asked says that the API has said so.
	notBefore time.Time
	asked     bool
}

var servers sync.Map

func serverOf(s *Session) (*server, error) {
	key := fingerprint(s.base.String(), s.fixed, s.spec.Auth, s.spec.Headers, s.spec.RateLimit)
	found, known := servers.Load(key)
	if !known {
		v := &server{host: s.base.Host, standing: standing{forbidden: map[string]int{}}}
		if limit := s.spec.RateLimit; limit != nil {
			const margin = 1.02 // requests that leave evenly do not arrive so
			v.limiter = rate.NewLimiter(rate.Limit(float64(limit.Requests)/time.Duration(limit.Per).Seconds()/margin), 1)
		}
		v.secrets.add(s.spec.Secrets()...)
		v.secrets.addFrom(s.fixed)
		v.secrets.addSuspected(s.base.String() + "?" + joinQuery(s.fixed))
		if err := v.authenticate(s.spec); err != nil {
			return nil, err
		}
		found, _ = servers.LoadOrStore(key, v)
	}
	v := found.(*server)
	for _, c := range s.spec.Entities {
		_, query, _ := strings.Cut(c.Path, "?")
		v.secrets.addFrom(parseQuery(query))
		v.secrets.addSuspected(c.Path)
	}
	return v, nil
}

func (v *server) markVerified(assumption any) { v.verified.LoadOrStore(assumption, true) }

func (v *server) isVerified(assumption any) bool {
	_, found := v.verified.Load(assumption)
	return found
}

// pause holds requests back until a time, unless they are held for longer.
func (v *server) pause(until time.Time, asked bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if until.After(v.notBefore) {
		v.notBefore, v.asked = until, asked
	}
}

func (v *server) paused() (until time.Time, asked bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.notBefore, v.asked
}

// briefPause is one that a record which has begun sits through although the run is stopping, and that the status does not mention.
const briefPause = time.Second

// admit returns once a request may be sent.
func (v *server) admit(ctx context.Context) error {
	p := connector.PatienceOf(ctx)
	for {
		until, asked := v.paused()
		pause, halt := time.Until(until), p.Halt
		if deadline, ok := ctx.Deadline(); ok && until.After(deadline) {
			return connector.Passing(&apiError{what: v.host + " wants no request until " + clock(until)})
		}
		if asked && p.Longest > 0 && pause > p.Longest {
			return connector.ErrInterrupted
		}
		if p.Begun && pause <= briefPause {
			halt = nil
		}
		if err := sleep(ctx, pause, halt, p.Doing, "a pause before the next request to "+v.host); err != nil || v.limiter == nil && pause <= 0 {
			return err
		}
		if pause > 0 {
			continue // another request may have been told to wait longer
		}
		if halt = p.Halt; p.Begun {
			halt = nil
		}
		turn := v.limiter.Reserve()
		if err := sleep(ctx, turn.Delay(), halt, p.Doing, "the rate limit of "+v.host); err != nil {
			turn.Cancel()
			return err
		}
		if until, _ := v.paused(); !until.After(time.Now()) {
			return nil
		}
	}
}

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func sleep(ctx context.Context, d time.Duration, halt <-chan struct{}, doing func(string), what string) error {
	if d <= 0 {
		return nil
	}
	if doing != nil && d >= briefPause/2 {
		doing(fmt.Sprintf("%s, until %s", what, clock(time.Now().Add(d))))
		defer doing("")
	}
	select {
	case <-time.After(d):
		return nil
	case <-halt:
		return connector.ErrInterrupted
	case <-ctx.Done():
		return ctx.Err()
	}
}
