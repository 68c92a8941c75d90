package access

import (
	"net/http"
	"time"

	"golang.org/x/time/rate"
)

// Attempts limits guesses at passwords. One address runs out long before the account does, so it cannot lock the owner out.
type Attempts struct{ address, pair, account Limiter }

// NewAttempts returns Attempts with none counted.
func NewAttempts() *Attempts {
	return &Attempts{
		address: Limiter{PerSecond: 1, Burst: 60},
		pair:    Limiter{PerSecond: rate.Every(time.Minute), Burst: 5},
		account: Limiter{PerSecond: rate.Every(15 * time.Second), Burst: 20},
	}
}

// Allow counts a guess at an account's password, and reports whether it may be checked.
func (a *Attempts) Allow(r *http.Request, email string) bool {
	from := RemoteHost(r)
	return a.address.Allow(from) && a.pair.Allow(from+" "+email) && a.account.Allow(email)
}

// Succeeded takes back the guesses at an account.
func (a *Attempts) Succeeded(r *http.Request, email string) {
	a.pair.forget(RemoteHost(r) + " " + email)
	a.account.forget(email)
}

func (l *Limiter) forget(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.buckets, key)
}
