package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

const (
	// LoginLife is how long a login lasts.
	LoginLife = 14 * 24 * time.Hour
	linkLife  = 24 * time.Hour
	// LinkPath is where the console takes a link's secret.
	LinkPath = "/welcome/"
	// ShortestPassword and longestPassword are in characters.
	ShortestPassword, longestPassword = 12, 256
)

// ErrWrongPassword is the same whether or not there is such a user.
var ErrWrongPassword = Refuse(Invalid, "the email address or the password is wrong")

var errDeadLink = Refuse(NotFound, "this link has been used, or has expired: an admin can make another, and so can the command sluice user link EMAIL")

// Link lets whoever has it choose a password, once.
type Link struct {
	// Email is empty in a link that creates the first admin.
	Email     string    `json:"email"`
	URL       string    `json:"url"`
	ExpiresAt wire.Time `json:"expiresAt"`
	// Path is the end of the URL.
	Path string `json:"-"`
}

// CreateLink returns a Link for a user, in place of any earlier one. Their password stands until it is used.
func (c *Control) CreateLink(ctx context.Context, email string) (Link, error) {
	email, err := Address(email)
	if err != nil {
		return Link{}, err
	}
	return c.link(ctx, email)
}

// FirstLink returns a Link that creates an admin, or a zero one if an admin can already log in.
func (c *Control) FirstLink(ctx context.Context) (Link, error) {
	if has, err := c.Store.HasAdmin(ctx); has || err != nil {
		return Link{}, err
	}
	return c.link(ctx, "")
}

func (c *Control) link(ctx context.Context, email string) (Link, error) {
	cloud, err := c.Store.CloudURL(ctx)
	if err != nil {
		return Link{}, err
	}
	secret := newSecret()
	link := Link{Email: email, Path: LinkPath + secret, ExpiresAt: wire.Time{Time: time.Now().Add(linkLife)}}
	link.URL = cmp.Or(cloud, "http://"+DefaultListen) + link.Path
	if err = c.Store.AddLink(ctx, access.Hash(secret), email, link.ExpiresAt.Time); errors.Is(err, store.ErrNotFound) {
		err = Refuse(NotFound, "there is no user %s: add them first", email)
	}
	return link, err
}

// DefaultListen is where the Cloud listens unless it is told otherwise.
const DefaultListen = "127.0.0.1:8080"

func newSecret() string { return strings.ToLower(rand.Text()) }

// LinkOwner returns the Email of the Link that has a secret, and leaves it unused.
func (c *Control) LinkOwner(ctx context.Context, secret string) (string, error) {
	return linkOwner(ctx, c.Store, secret)
}

func linkOwner(ctx context.Context, s *store.Store, secret string) (string, error) {
	email, err := s.Link(ctx, access.Hash(secret))
	if errors.Is(err, store.ErrNotFound) {
		err = errDeadLink
	}
	return email, err
}

// UseLink sets a password, and returns the secret of a new login. Only a link that creates the admin needs the email.
func (c *Control) UseLink(ctx context.Context, secret, email, password string) (login string, err error) {
	owner, err := c.LinkOwner(ctx, secret)
	if err == nil {
		email, err = Address(cmp.Or(owner, email))
	}
	if err != nil {
		return "", err
	}
	return c.setPassword(ctx, email, password, func(tx *store.Store) error {
		owner, err := linkOwner(ctx, tx, secret) // another request may have used it since
		if err == nil && owner == "" {
			_, err = tx.SaveUser(ctx, email, string(access.Admin))
		}
		return err
	})
}

// ChangePassword ends all of a user's logins, and returns the secret of a new one.
func (c *Control) ChangePassword(ctx context.Context, email, old, password string) (login string, err error) {
	checked, err := c.checkPassword(ctx, email, old)
	if err != nil {
		return "", err
	}
	return c.setPassword(ctx, email, password, func(tx *store.Store) error {
		if now, err := tx.Password(ctx, email); now != checked {
			return cmp.Or(err, ErrWrongPassword)
		}
		return nil
	})
}

func (c *Control) setPassword(ctx context.Context, email, password string, allow func(tx *store.Store) error) (login string, err error) {
	switch length := utf8.RuneCountInString(password); {
	case length < ShortestPassword || length > longestPassword:
		return "", Refuse(Invalid, "a password needs from %d to %d characters, and this has %d", ShortestPassword, longestPassword, length)
	case strings.EqualFold(password, email):
		return "", Refuse(Invalid, "the password may not be the email address")
	}
	hash, err := access.HashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	err = c.Store.Atomically(ctx, "_passwords", func(tx *store.Store) error {
		if err = allow(tx); err == nil {
			err = tx.SetPassword(ctx, email, hash)
		}
		if err == nil {
			login, err = addLogin(ctx, tx, email, hash)
		}
		return err
	})
	return login, err
}

// LogIn returns the secret of a new login, or ErrWrongPassword. Its caller limits the attempts.
func (c *Control) LogIn(ctx context.Context, email, password string) (login string, err error) {
	hash, err := c.checkPassword(ctx, email, password)
	if err != nil {
		return "", err
	}
	return addLogin(ctx, c.Store, email, hash)
}

func (c *Control) checkPassword(ctx context.Context, email, password string) (hash string, err error) {
	if hash, err = c.Store.Password(ctx, email); err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	if right, err := access.CheckPassword(ctx, password, hash); !right {
		return "", cmp.Or(err, ErrWrongPassword)
	}
	return hash, nil
}

func addLogin(ctx context.Context, s *store.Store, email, password string) (string, error) {
	secret := newSecret()
	err := s.AddLogin(ctx, access.Hash(secret), email, password, time.Now().Add(LoginLife))
	if errors.Is(err, store.ErrNotFound) {
		err = ErrWrongPassword
	}
	return secret, err
}

// LoggedIn returns whose login has a secret, with their role as it now is, or a Caller with none.
func (c *Control) LoggedIn(ctx context.Context, login string) (access.Caller, error) {
	user, err := c.Store.Login(ctx, access.Hash(login))
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return access.Caller{Email: user.Email, Role: access.Role(user.Role)}, err
}

// LogOut ends a login.
func (c *Control) LogOut(ctx context.Context, login string) error {
	return c.Store.RemoveLogin(ctx, access.Hash(login))
}
