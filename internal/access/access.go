// Package access decides who a request comes from, and what they may do.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// Role is what a user may do. Each includes those before it.
type Role string

// The roles.
const (
	// Viewer reads everything but data: failed records, and the causes of faults, which may quote it.
	Viewer Role = "viewer"
	// Operator also starts and stops, and deals with failed records.
	Operator Role = "operator"
	// Admin also applies definitions and manages users.
	Admin Role = "admin"
)

// Roles are all of them, the least first.
var Roles = []Role{Viewer, Operator, Admin}

// Includes reports whether the role may do all that another may. One that is not known includes none.
func (r Role) Includes(other Role) bool {
	needed := slices.Index(Roles, other)
	return needed >= 0 && slices.Index(Roles, r) >= needed
}

// Caller is who a request comes from.
type Caller struct {
	Email string
	Role  Role
	// Package, if set, is the only thing that the caller may use.
	Package string
}

type callerKey struct{}

// WithCaller returns a context that CallerOf reads.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns who a request comes from, or a Caller with no role.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// tokenPrefix lets a scanner of leaked secrets know a token.
const tokenPrefix = "sluice_"

// NewToken returns a token, and the ID within it.
func NewToken() (id, token string) {
	id = strings.ToLower(rand.Text()[:10])
	return id, tokenPrefix + id + "_" + strings.ToLower(rand.Text())
}

// TokenID returns the ID within a token. Given an ID, it returns that.
func TokenID(token string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(token, tokenPrefix), "_")
	return id
}

// Hash is all that is stored of a secret that Sluice made. Those are too random to guess, so it need not be slow.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
