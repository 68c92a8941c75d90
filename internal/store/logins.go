package store

import (
	"context"
	"time"
)

// Password returns the hash of a user's, which is empty if they have none, or ErrNotFound.
func (s *Store) Password(ctx context.Context, email string) (string, error) {
	return one(collect(ctx, s.reads, itself[string], "SELECT password FROM users WHERE email = $1", email))
}

// SetPassword gives a user the hash of a new one, and ends their logins and links.
func (s *Store) SetPassword(ctx context.Context, email, hash string) error {
	return s.transact(ctx, func(tx *Store) error {
		err := tx.db.change(ctx, "UPDATE users SET password = $2 WHERE email = $1", email, hash)
		if err == nil {
			_, err = tx.db.exec(ctx, "DELETE FROM logins WHERE email = $1", email)
		}
		if err == nil {
			_, err = tx.db.exec(ctx, "DELETE FROM links WHERE email = $1 OR (email IS NULL AND "+hasAdmin+")", email)
		}
		return err
	})
}

const hasAdmin = "EXISTS (SELECT 1 FROM users WHERE role = 'admin' AND password <> '')"

// HasAdmin reports whether any admin can log in.
func (s *Store) HasAdmin(ctx context.Context) (bool, error) {
	return one(collect(ctx, s.reads, itself[bool], "SELECT "+hasAdmin))
}

// AddLogin keeps a login under its hash. It returns ErrNotFound if the password that was checked is no longer the user's.
func (s *Store) AddLogin(ctx context.Context, hash, email, password string, expires time.Time) error {
	return s.transact(ctx, func(tx *Store) error {
		// This locks the row, so that a change of password comes wholly before or after.
		err := tx.db.change(ctx, "UPDATE users SET password = $2 WHERE email = $1 AND password = $2", email, password)
		if err == nil {
			_, err = tx.db.exec(ctx, "DELETE FROM logins WHERE expires_at <= $1", millis(time.Now()))
		}
		if err == nil {
			_, err = tx.db.exec(ctx, "INSERT INTO logins (hash, email, expires_at) VALUES ($1, $2, $3)", hash, email, millis(expires))
		}
		return err
	})
}

// Login returns the user whose login has a hash and has not expired, or ErrNotFound.
func (s *Store) Login(ctx context.Context, hash string) (User, error) {
	return one(collect(ctx, s.reads, userFields, "SELECT "+userColumns+" FROM logins JOIN users USING (email) WHERE hash = $1 AND expires_at > $2", hash, millis(time.Now())))
}

// RemoveLogin ends a login, if it is there.
func (s *Store) RemoveLogin(ctx context.Context, hash string) error {
	_, err := s.db.exec(ctx, "DELETE FROM logins WHERE hash = $1", hash)
	return err
}

// AddLink keeps a one-time link under its hash, in place of the user's last. With no email, it is for the first admin.
func (s *Store) AddLink(ctx context.Context, hash, email string, expires time.Time) error {
	return s.transact(ctx, func(tx *Store) error {
		if _, err := tx.db.exec(ctx, "DELETE FROM links WHERE email = $1 OR expires_at <= $2", email, millis(time.Now())); err != nil {
			return err
		}
		return tx.db.change(ctx, `INSERT INTO links (hash, email, expires_at)
			SELECT $1, nullif($2, ''), $3 WHERE $2 = '' OR EXISTS (SELECT 1 FROM users WHERE email = $2)`, hash, email, millis(expires))
	})
}

// Link returns the email of a link that can still be used, or ErrNotFound.
func (s *Store) Link(ctx context.Context, hash string) (string, error) {
	return one(collect(ctx, s.reads, itself[string],
		"SELECT coalesce(email, '') FROM links WHERE hash = $1 AND expires_at > $2 AND (email IS NOT NULL OR NOT "+hasAdmin+")", hash, millis(time.Now())))
}

// SetCloudURL records where people reach the Cloud.
func (s *Store) SetCloudURL(ctx context.Context, url string) error {
	_, err := s.db.exec(ctx, "INSERT INTO cloud VALUES (1, $1) ON CONFLICT (only_row) DO UPDATE SET url = $1", url)
	return err
}

// CloudURL returns what SetCloudURL was last given, or "".
func (s *Store) CloudURL(ctx context.Context) (string, error) {
	return one(collect(ctx, s.reads, itself[string], "SELECT coalesce(max(url), '') FROM cloud"))
}
