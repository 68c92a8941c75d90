package access

import (
	"net"
	"net/http"
	"sync"

	"golang.org/x/time/rate"
)

// mostKeys bounds a Limiter's memory.
const mostKeys = 50_000

// Limiter limits how often something happens, for each of many keys.
type Limiter struct {
	// PerSecond is the lasting rate, and Burst is how many may come at once.
	PerSecond rate.Limit
	Burst     int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter // guarded by mu
}

// Allow counts one more, and reports whether that is within the limit.
func (l *Limiter) Allow(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, ok := l.buckets[key]
	if !ok {
		if l.buckets == nil || len(l.buckets) >= mostKeys {
			l.buckets = l.drained()
		}
		bucket = rate.NewLimiter(l.PerSecond, l.Burst)
		l.buckets[key] = bucket
	}
	return bucket.Allow()
}

// drained returns the buckets that are worth remembering, so that a flood of new keys does not free those at their limit.
func (l *Limiter) drained() map[string]*rate.Limiter {
	kept := map[string]*rate.Limiter{}
	for key, bucket := range l.buckets {
		if len(kept) < mostKeys/2 && bucket.Tokens() < float64(l.Burst)/2 {
			kept[key] = bucket
		}
	}
	return kept
}

// RemoteHost returns the address that a request's connection comes from. A header that names another is anybody's to write.
func RemoteHost(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}
