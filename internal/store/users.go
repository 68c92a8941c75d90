package store

import (
	"context"
	"time"
)

// User is somebody who may use the API and the console.
type User struct {
	Email, Role string
	AddedAt     time.Time
	HasPassword bool
}

const userColumns = "email, role, added_at, password <> ''"

func userFields(u *User) []any { return []any{&u.Email, &u.Role, instant{&u.AddedAt}, &u.HasPassword} }

// SaveUser adds a user, or changes the role of one who is there.
func (s *Store) SaveUser(ctx context.Context, email, role string) (User, error) {
	return one(collect(ctx, s.db, userFields, `INSERT INTO users (email, role, added_at) VALUES ($1, $2, $3)
		ON CONFLICT (email) DO UPDATE SET role = $2 RETURNING `+userColumns, email, role, time.Now().UnixMilli()))
}

// SetRole changes the role of an existing user, or returns ErrNotFound.
func (s *Store) SetRole(ctx context.Context, email, role string) (User, error) {
	const update = "UPDATE users SET role = $2 WHERE email = $1 RETURNING " + userColumns
	return one(collect(ctx, s.db, userFields, update, email, role))
}

// User returns one user, or ErrNotFound.
func (s *Store) User(ctx context.Context, email string) (User, error) {
	return one(collect(ctx, s.reads, userFields, "SELECT "+userColumns+" FROM users WHERE email = $1", email))
}

// Users returns those after an address, by address.
func (s *Store) Users(ctx context.Context, after string, most int) ([]User, error) {
	return collect(ctx, s.reads, userFields, "SELECT "+userColumns+" FROM users WHERE email > $1 ORDER BY email LIMIT $2", after, most)
}

// RemoveUser removes a user and their tokens, or returns ErrNotFound.
func (s *Store) RemoveUser(ctx context.Context, email string) error {
	return s.db.change(ctx, "DELETE FROM users WHERE email = $1", email)
}

// Token is what is kept of an API token.
type Token struct {
	ID, Email string
	// Package, if set, is the only thing that the token opens.
	Package string
	// Role is its user's at present.
	Role              string
	CreatedAt, UsedAt time.Time
}

const selectTokens = "SELECT id, email, package, role, created_at, used_at FROM tokens JOIN users USING (email) "

func tokenFields(t *Token) []any {
	return []any{&t.ID, &t.Email, &t.Package, &t.Role, instant{&t.CreatedAt}, instant{&t.UsedAt}}
}

// AddToken keeps a token under its hash, or returns ErrNotFound if its user is not there.
func (s *Store) AddToken(ctx context.Context, t Token, hash string) error {
	return s.db.change(ctx, "INSERT INTO tokens (id, hash, email, package, created_at) SELECT $1, $2, email, $4, $5 FROM users WHERE email = $3",
		t.ID, hash, t.Email, t.Package, millis(t.CreatedAt))
}

// Token returns the token that has a hash, or ErrNotFound.
func (s *Store) Token(ctx context.Context, hash string) (Token, error) {
	return one(collect(ctx, s.reads, tokenFields, selectTokens+"WHERE hash = $1", hash))
}

// Tokens returns those after an ID, by ID.
func (s *Store) Tokens(ctx context.Context, after string, most int) ([]Token, error) {
	return collect(ctx, s.reads, tokenFields, selectTokens+"WHERE id > $1 ORDER BY id LIMIT $2", after, most)
}

// TokenUsed records that a token has just been used.
func (s *Store) TokenUsed(ctx context.Context, id string) error {
	_, err := s.db.exec(ctx, "UPDATE tokens SET used_at = $2 WHERE id = $1", id, time.Now().UnixMilli())
	return err
}

// RemoveToken removes a token, or returns ErrNotFound.
func (s *Store) RemoveToken(ctx context.Context, id string) error {
	return s.db.change(ctx, "DELETE FROM tokens WHERE id = $1", id)
}

func (s *Store) removePackageTokens(ctx context.Context, pkg string) error {
	_, err := s.db.exec(ctx, "DELETE FROM tokens WHERE package = $1", pkg)
	return err
}
