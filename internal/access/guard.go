package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/store"
)

const (
	requestsPerSecond, requestBurst = 200, 1000
	// noteUseEvery keeps reading through the API from writing to the store each time.
	noteUseEvery = time.Minute
	checkLimit   = 10 * time.Second
)

// Guard admits the requests that have a token.
type Guard struct {
	store            *store.Store
	warn             func(error)
	requests, misses Limiter
	// acquaintances holds one for each hash of a token that has called a service.
	acquaintances sync.Map
	lookups       singleflight.Group
}

// NewGuard returns a Guard that tells warn of the store's errors.
func NewGuard(s *store.Store, warn func(error)) *Guard {
	return &Guard{
		store: s, warn: warn,
		requests: Limiter{PerSecond: requestsPerSecond, Burst: requestBurst}, misses: Limiter{PerSecond: 10, Burst: 100},
	}
}

// Bearer returns a request's token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Identify returns a token's Caller, or store.ErrNotFound.
func (g *Guard) Identify(ctx context.Context, token string) (Caller, error) {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	stored, err := g.store.Token(ctx, Hash(token))
	if err == nil && time.Since(stored.UsedAt) > noteUseEvery {
		if err := g.store.TokenUsed(ctx, stored.ID); err != nil {
			g.warn(fmt.Errorf("note a token's use: %w", err))
		}
	}
	return Caller{Email: stored.Email, Role: Role(stored.Role), Package: stored.Package}, err
}

// Protect passes on the requests of users, at a limited rate and with their Caller. A viewer may make any of them.
func (g *Guard) Protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		switch caller, refusal := g.authenticate(r, g.Identify); {
		case refusal != nil:
			refusal.Write(w)
		case caller.Package != "":
			onlyItsPackage(caller).Write(w)
		case !g.requests.Allow(TokenID(Bearer(r))):
			tooMany(fmt.Sprintf("A token may make %d requests a second, and %d at once.", requestsPerSecond, requestBurst)).Write(w)
		default:
			next.ServeHTTP(w, r.WithContext(WithCaller(r.Context(), caller)))
		}
	})
}

// authenticate returns who a request comes from, or why that is not known.
func (g *Guard) authenticate(r *http.Request, identify func(context.Context, string) (Caller, error)) (Caller, *problem.Details) {
	token := Bearer(r)
	if token == "" {
		return Caller{}, problem.New(http.StatusUnauthorized, "This needs the header Authorization: Bearer TOKEN. To make a token: sluice token create EMAIL")
	}
	caller, err := identify(r.Context(), token)
	switch unknown := errors.Is(err, store.ErrNotFound); {
	case unknown && !g.misses.Allow(RemoteHost(r)):
		return Caller{}, tooMany("Too many requests from this address have had a token that is not valid.")
	case unknown:
		return Caller{}, problem.New(http.StatusUnauthorized, "The token is not valid, or has been revoked.")
	case err != nil:
		g.warn(fmt.Errorf("check a token: %w", err))
		return Caller{}, &problem.Details{
			Status: http.StatusServiceUnavailable, Detail: "The store does not answer, so the token cannot be checked.", RetryAfter: time.Second,
		}
	default:
		return caller, nil
	}
}

func onlyItsPackage(caller Caller) *problem.Details {
	return problem.New(http.StatusForbidden, "This token opens only the services of the package %s.", caller.Package)
}

func tooMany(detail string) *problem.Details {
	return &problem.Details{Status: http.StatusTooManyRequests, Detail: detail, RetryAfter: time.Second}
}
