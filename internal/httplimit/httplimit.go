// Package httplimit bounds the memory and time that slow HTTP clients can take from a server.
//
// A large request body or reply reserves its size from a budget, and waits while the budget is exhausted. While any
// request waits, transfers that have stalled are aborted. Small bodies and replies reserve nothing.
package httplimit

import (
	"net/http"
	"time"
)

// Limits configures Wrap.
type Limits struct {
	// BodyBytes and ReplyBytes bound the total size of the large request bodies and replies in transfer.
	BodyBytes, ReplyBytes int64
	// BodyStallTimeout and ReplyStallTimeout are how long a transfer may take for one chunk while others wait.
	BodyStallTimeout, ReplyStallTimeout time.Duration
	// WriteTimeout is how long a client may take to read one chunk, unless the handler sets its own deadline.
	WriteTimeout time.Duration
}

// Default is the Limits of Sluice's listeners. Socket buffers drain in bursts, so replies get the longer stall timeout.
var Default = Limits{
	BodyBytes: 64 << 20, BodyStallTimeout: time.Second,
	ReplyBytes: 128 << 20, ReplyStallTimeout: 2 * time.Second,
	WriteTimeout: 30 * time.Second,
}

// Wrap applies limits to next, with budgets of its own. The server's ReadTimeout bounds the time for a request body.
func Wrap(next http.Handler, limits Limits) http.Handler {
	bodies := newBudget(limits.BodyBytes, limits.BodyStallTimeout)
	replies := newBudget(limits.ReplyBytes, limits.ReplyStallTimeout)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		writer := &replyWriter{ResponseWriter: w, ctx: r.Context(), budget: replies, timeout: limits.WriteTimeout}
		defer writer.finish()
		if r.ContentLength < 0 || r.ContentLength > bodyChunkSize {
			body := newBodyReader(w, r, bodies)
			defer body.release()
			r = r.WithContext(r.Context()) // a copy, because the server inspects the Body of the original
			r.Body = body
		}
		next.ServeHTTP(writer, r)
	})
}
