package control

import (
	"cmp"
	"context"
	"errors"
	"net/mail"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// User is somebody with a role.
type User struct {
	Email   string      `json:"email"`
	Role    access.Role `json:"role"`
	AddedAt wire.Time   `json:"addedAt"`
	// HasPassword says that they can log in to the console.
	HasPassword bool `json:"hasPassword"`
}

func showUser(u store.User) User {
	return User{Email: u.Email, Role: access.Role(u.Role), AddedAt: wire.Time{Time: u.AddedAt}, HasPassword: u.HasPassword}
}

// Address returns the one spelling under which a user is kept.
func Address(email string) (string, error) {
	const longest = 254
	address, err := mail.ParseAddress(email)
	if err != nil || len(address.Address) > longest {
		return "", Refuse(Invalid, "%.80q is not an email address", email)
	}
	return strings.ToLower(address.Address), nil
}

// ownAccess keeps the last admin from locking everybody out. The command line gives no by, and may do anything.
func ownAccess(by, email string) error {
	if by == email {
		return Refuse(WrongState, "another admin must take your own access away")
	}
	return nil
}

// SaveUser adds a user, or changes the role of one who is there.
func (c *Control) SaveUser(ctx context.Context, by, email string, role access.Role) (User, error) {
	return c.writeRole(ctx, by, email, role, c.Store.SaveUser)
}

// ChangeRole is SaveUser for an existing user. It never adds one, so it cannot undo a removal.
func (c *Control) ChangeRole(ctx context.Context, by, email string, role access.Role) (User, error) {
	return c.writeRole(ctx, by, email, role, c.Store.SetRole)
}

type roleWriter func(ctx context.Context, email, role string) (store.User, error)

func (c *Control) writeRole(ctx context.Context, by, email string, role access.Role, write roleWriter) (User, error) {
	email, err := Address(email)
	switch {
	case err != nil:
	case !role.Includes(access.Viewer):
		err = Refuse(Invalid, "the role must be viewer, operator or admin, not %.40q", role)
	case role != access.Admin:
		err = ownAccess(by, email)
	}
	if err != nil {
		return User{}, err
	}
	user, err := write(ctx, email, string(role))
	if errors.Is(err, store.ErrNotFound) {
		return User{}, Refuse(NotFound, "there is no user %s", email)
	}
	c.awaitServices()
	return showUser(user), err
}

// RemoveUser removes a user, and revokes their tokens.
func (c *Control) RemoveUser(ctx context.Context, by, email string) error {
	email, err := Address(email)
	if err := cmp.Or(err, ownAccess(by, email)); err != nil {
		return err
	}
	defer c.awaitServices()
	if err = c.Store.RemoveUser(ctx, email); errors.Is(err, store.ErrNotFound) {
		return Refuse(NotFound, "there is no user %s", email)
	}
	return err
}

// Users lists them by address.
func (c *Control) Users(ctx context.Context, page Page) (List[User], error) {
	stored, err := paged(page, func(u store.User) string { return u.Email }, func(after string, most int) ([]store.User, error) {
		return c.Store.Users(ctx, after, most)
	})
	return shown(stored, showUser), err
}

// Token is an API token.
type Token struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	// Package, if set, is the only thing that the token opens.
	Package    string    `json:"package,omitempty"`
	CreatedAt  wire.Time `json:"createdAt"`
	LastUsedAt wire.Time `json:"lastUsedAt"`
	// Secret is there once, when the token is made.
	Secret string `json:"token,omitempty"`
}

func showToken(t store.Token) Token {
	return Token{ID: t.ID, Email: t.Email, Package: t.Package, CreatedAt: wire.Time{Time: t.CreatedAt}, LastUsedAt: wire.Time{Time: t.UsedAt}}
}

// CreateToken makes a token that has its user's role, whatever that becomes. Given a package, it opens that one's services and nothing else.
func (c *Control) CreateToken(ctx context.Context, email, pkg string) (Token, error) {
	email, err := Address(email)
	if stored, _ := c.Store.Solution(ctx, pkg); pkg != "" && (!definition.IsName(pkg) || (stored.IsApplied() && !stored.Package)) {
		err = Refuse(Invalid, "%.120q is not the name of a Service package", pkg)
	} else if stored.Removed {
		err = Refuse(WrongState, "%s has been removed: apply it again before you make a token for it", pkg)
	}
	if err != nil {
		return Token{}, err
	}
	id, secret := access.NewToken()
	stored := store.Token{ID: id, Email: email, Package: pkg, CreatedAt: time.Now()}
	if err := c.Store.AddToken(ctx, stored, access.Hash(secret)); errors.Is(err, store.ErrNotFound) {
		return Token{}, Refuse(NotFound, "there is no user %s: add them first", email)
	} else if err != nil {
		return Token{}, err
	}
	token := showToken(stored)
	token.Secret = secret
	return token, nil
}

// RevokeToken ends a token, given its ID or the token itself.
func (c *Control) RevokeToken(ctx context.Context, idOrToken string) error {
	defer c.awaitServices()
	err := c.Store.RemoveToken(ctx, access.TokenID(idOrToken))
	if errors.Is(err, store.ErrNotFound) {
		return Refuse(NotFound, "there is no token with that ID") // what was given may be a secret
	}
	return err
}

// Tokens lists them by ID.
func (c *Control) Tokens(ctx context.Context, page Page) (List[Token], error) {
	stored, err := paged(page, func(t store.Token) string { return t.ID }, func(after string, most int) ([]store.Token, error) {
		return c.Store.Tokens(ctx, after, most)
	})
	return shown(stored, showToken), err
}
