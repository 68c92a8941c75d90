package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/sluice/sluice/internal/connector"
)

// mostBytes is the size of the largest answer, unpacked.
const mostBytes = 128 << 20

// client follows no redirect, since it would keep the credentials for another port or a subdomain.
var client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: func() http.RoundTripper {
		t := http.DefaultTransport.(*http.Transport).Clone()
		t.MaxIdleConnsPerHost = t.MaxIdleConns
		return t
	}(),
}

type request struct {
	method string
	url    url.URL
	// shown is the path as the definition has it, with no record's values.
	shown   string
	headers http.Header
	body    []byte
	// repeatable says that sending it again changes nothing, which cannot be said of every GET.
	repeatable bool
	// isProbe marks a request that the API may not support, so that 500 is a result and is not retried.
	isProbe bool
	// guard is nil unless the request must be sent at most once, and trace then observes its connection.
	guard connector.SendGuard
	trace *httptrace.ClientTrace
}

type answer struct {
	status int
	header http.Header
	body   []byte
	// from is where it came from, after any redirects.
	from url.URL
	// token is the OAuth2 token that was sent, and issuing says that the answer is to the request for one.
	token   string
	issuing bool
}

func (a *answer) succeeded() bool { return a.status/100 == 2 }

// How often a request is tried again before its caller gets the fault.
const (
	// retries take about 4 s. The workflow then backs off, with no worker slot held.
	retries = 4
	// firstRetries take about 15 s, and are final: an API that fails from the start is more likely a mistake than an outage.
	firstRetries = 6
	// patientRetries take about 5 minutes, unless Retry-After says otherwise.
	patientRetries = 16

	firstBackOff, lastBackOff = 250 * time.Millisecond, 30 * time.Second
	longestPause              = 24 * time.Hour
)

var errRetriesExhausted = errors.New("no retries left")

// send returns the first answer that is no passing fault, or else the error that the fault comes to.
func (s *Session) send(ctx context.Context, r request) (*answer, error) {
	const mostRenewals = 2
	for faults, renewals, lost := 0, 0, false; ; {
		a, err := s.follow(ctx, r)
		_, judged := errors.AsType[*apiError](err)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case judged || errors.Is(err, connector.ErrInterrupted) || errors.As(err, new(guardError)):
			return nil, err
		case err != nil:
			passes := connector.IsPassing(connector.ClassifyNetwork(err)) || a != nil
			if err = s.fault(r, s.explain(err)); !passes {
				return nil, err
			}
			lost = true
		case a.status == http.StatusConflict && lost && faults < retries: // the try whose answer was lost may still be under way
			err = s.refusal(r, a)
		case a.status == http.StatusUnauthorized && a.token != "" && renewals < mostRenewals:
			s.server.tokens.drop(a.token)
			renewals++
			continue
		case !a.passes(), r.isProbe && a.status == http.StatusInternalServerError:
			return a, nil
		default:
			err = s.refusal(r, a)
		}
		faults++
		if err := s.backOff(ctx, a, faults, err); err != nil {
			return nil, err
		}
	}
}

// backOff holds the API's requests back after a fault. It returns an error if there is to be no further try.
func (s *Session) backOff(ctx context.Context, a *answer, faults int, fault error) error {
	pause := min(firstBackOff<<(faults-1), lastBackOff)
	pause -= rand.N(pause / 4)
	asked, isAsked := a.retryAfter()
	if asked > longestPause {
		return fmt.Errorf("%w, and wants no request until %s", fault, clock(time.Now().Add(asked)))
	}
	if asked > 0 {
		pause = asked
	}
	s.server.pause(time.Now().Add(pause), asked > 0)
	patience := connector.PatienceOf(ctx)
	_, hurried := ctx.Deadline()
	most, final := retries, false
	switch {
	case isAsked || patience.Dogged || (a != nil && a.status == http.StatusTooManyRequests):
		most = patientRetries
	case !s.server.answered.Load() && !hurried:
		most, final = firstRetries, true
	}
	select {
	case <-patience.Halt:
		if !patience.Begun || faults > 1 {
			return connector.ErrInterrupted
		}
	default:
	}
	switch {
	case faults <= most:
		return nil
	case final:
		return fmt.Errorf("%w (%w: tried %d times)", fault, errRetriesExhausted, faults)
	default:
		return connector.Passing(fault)
	}
}

// follow sends a request where the redirects lead. A write is sent on only as it is, and only within the API.
func (s *Session) follow(ctx context.Context, r request) (*answer, error) {
	const mostRedirects = 10
	exchange := s.exchange
	if r.guard != nil {
		exchange = s.exchangeAtMostOnce
	}
	for range mostRedirects {
		if err := s.server.admit(ctx); err != nil {
			return nil, err
		}
		a, err := exchange(ctx, r)
		if err != nil || a.issuing || a.status/100 != 3 || a.header.Get("Location") == "" {
			return a, err
		}
		to, err := linked(r.url, a.header.Get("Location"))
		switch {
		case err != nil:
			return nil, s.fault(r, err.Error())
		case r.method == http.MethodGet:
		case a.status == http.StatusSeeOther && s.isHome(to): // it is done, and its result is there
			a.status, a.body = http.StatusNoContent, nil
			return a, nil
		case a.status < http.StatusTemporaryRedirect || !s.isHome(to):
			return nil, s.fault(r, fmt.Sprintf("it is redirected (%d) to %s://%s, where a write does not follow: correct the url or the path", a.status, to.Scheme, to.Host))
		}
		r.url = to
	}
	return nil, s.fault(r, fmt.Sprintf("it is redirected more than %d times", mostRedirects))
}

// exchange is one try. With an error there is an answer too, if that had begun.
func (s *Session) exchange(ctx context.Context, r request) (*answer, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout())
	defer cancel()
	a, headers := &answer{from: r.url}, http.Header{"Accept": {"application/json"}, "User-Agent": {"Sluice"}}
	if r.body != nil {
		headers.Set("Content-Type", "application/json")
	}
	if s.isHome(r.url) {
		r.url = withDefaults(r.url, s.fixed)
		maps.Copy(headers, s.server.headers)
		if s.server.tokens != nil {
			var err error
			a.token, err = s.server.tokens.get(ctx)
			if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
				return &answer{status: max(refused.Response.StatusCode, http.StatusBadRequest), header: refused.Response.Header, body: refused.Body, issuing: true}, nil
			} else if err != nil {
				return nil, fmt.Errorf("get a token: %w", err)
			}
			headers.Set("Authorization", "Bearer "+a.token)
		}
		maps.Copy(headers, r.headers)
	} else {
		r.url.RawQuery = withoutSecrets(parseQuery(r.url.RawQuery), s.server)
	}
	if r.guard != nil {
		ctx = httptrace.WithClientTrace(ctx, r.trace)
		disableTransportReplay(headers)
	}
	sent, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	sent.Header = headers
	response, err := client.Do(sent)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	a.status, a.header = response.StatusCode, response.Header
	if response.ContentLength <= mostBytes {
		a.body, err = io.ReadAll(io.LimitReader(response.Body, mostBytes+1))
	}
	if max(int64(len(a.body)), response.ContentLength) > mostBytes {
		return nil, s.fault(r, fmt.Sprintf("the answer is larger than the limit of %d MB: ask for smaller pages", mostBytes>>20))
	}
	return a, err
}

func (s *Session) timeout() time.Duration {
	return cmp.Or(time.Duration(s.spec.Timeout), defaultTimeout)
}
