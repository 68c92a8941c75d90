// Package problem writes HTTP errors as the problem details of RFC 9457.
package problem

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Details is an error as its caller sees it.
type Details struct { //nolint:errname // the RFC's word
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Reference leads to the entry in the log that has the cause.
	Reference string `json:"reference,omitempty"`
	// These are a service's.
	Field     string `json:"field,omitempty"`
	Package   string `json:"package,omitempty"`
	MaxActive int    `json:"maxActive,omitempty"`

	RetryAfter time.Duration `json:"-"`
}

// New returns Details with just a status and words.
func New(status int, format string, args ...any) *Details {
	return &Details{Status: status, Detail: fmt.Sprintf(format, args...)}
}

func (d *Details) Error() string { return d.Detail }

// Write answers a request with the error.
func (d *Details) Write(w http.ResponseWriter) {
	if d.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(d.RetryAfter.Seconds())))
	}
	if d.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(d.Status)
	titled := *d
	titled.Title = http.StatusText(d.Status)
	_ = json.NewEncoder(w).Encode(titled) // the caller may have gone
}

// Write answers a request with an error that has just a status and words.
func Write(w http.ResponseWriter, status int, detail string) {
	(&Details{Status: status, Detail: detail}).Write(w)
}
