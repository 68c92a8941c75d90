package access

import (
	"context"
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/store"
)

// lookupLimit is how long the callers of services wait for the store to know their token.
const lookupLimit = 5 * time.Second

// acquaintance is a valid token's Caller, as the store last gave it.
type acquaintance struct {
	Caller
	until time.Time
}

// OpensPackage returns nil if a request may call a package's services, or else a *problem.Details.
// It sets no rate, since the package's pool limits its callers.
func (g *Guard) OpensPackage(r *http.Request, pkg string) error {
	switch caller, refusal := g.authenticate(r, g.recall); {
	case refusal != nil:
		return refusal
	case caller.Package == pkg, caller.Package == "" && caller.Role.Includes(Operator):
		return nil
	case caller.Package != "":
		return onlyItsPackage(caller)
	default:
		return problem.New(http.StatusForbidden, "Services need an operator's token, or one made with: sluice token create EMAIL --package NAME")
	}
}

// recall is Identify for thousands of requests a second. It asks the store once in store.Remembered.
func (g *Guard) recall(ctx context.Context, token string) (Caller, error) {
	hash := Hash(token)
	if known, ok := g.acquaintances.Load(hash); ok && time.Now().Before(known.(acquaintance).until) {
		return known.(acquaintance).Caller, nil
	}
	known, err, _ := g.lookups.Do(hash, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupLimit) // others wait for the same answer
		defer cancel()
		known := acquaintance{until: time.Now().Add(store.Remembered)}
		var err error
		if known.Caller, err = g.Identify(ctx, token); err == nil {
			g.acquaintances.Store(hash, known)
		} else {
			g.acquaintances.Delete(hash)
		}
		return known, err
	})
	return known.(acquaintance).Caller, err
}
