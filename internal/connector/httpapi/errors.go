package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/secret"
)

// apiError is a request that came to nothing. Only said, which is the API's own words, may quote row data.
type apiError struct {
	what, said string
	// status is 0 unless the fault is the answer's status.
	status int
}

func (e *apiError) Error() string {
	if e.said == "" {
		return e.what
	}
	return e.what + ": " + e.said
}

// Discreet implements connector.Indiscreet.
func (e *apiError) Discreet() string { return e.what }

// IsFault reports whether an error is an API's, and so has been tried again as often as is of use.
func IsFault(err error) bool { return errors.As(err, new(*apiError)) }

func hasStatus(err error, statuses ...int) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(statuses, e.status)
}

func (s *Session) fault(r request, what string) *apiError {
	shown := r.method + " " + cmp.Or(secret.RedactPath(r.shown), "/") + " at " + s.base.Host
	return &apiError{what: s.server.secrets.hide(shown + ": " + what)}
}

// quoting returns a fault with the start of the answer that shows it, or of the errors in a long one.
func (s *Session) quoting(r request, a *answer, what string) *apiError {
	// Secrets are hidden before the text is cut, and none is as long as the difference.
	const mostRead, mostShown = 32 << 10, 300
	e := s.fault(r, what)
	excerpt := a.body
	if len(a.body) > mostShown {
		excerpt = extractErrors(a.body)
	}
	hidden := s.server.secrets.hide(strings.ToValidUTF8(string(excerpt[:min(len(excerpt), mostRead)]), "?"))
	words := strings.FieldsFunc(hidden, func(c rune) bool { return c <= ' ' || c == 0x7f })
	if e.said = fmt.Sprintf("%.*s", mostShown, strings.Join(words, " ")); len(a.body) > mostShown {
		e.said += "…"
	}
	return e
}

func (s *Session) refusal(r request, a *answer) *apiError {
	what := strings.TrimSpace(fmt.Sprintf("the answer is %d %s", a.status, http.StatusText(a.status)))
	switch {
	case a.issuing:
		what = "to the request for a token, " + what
	case !s.isHome(a.from):
		what += " from " + a.from.Scheme + "://" + a.from.Host + ", which was not sent the credentials"
	}
	e := s.quoting(r, a, what)
	e.status = a.status
	return e
}

// explain words a fault of the network without its URL, which may hold a secret or a record's values.
func (s *Session) explain(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("there was no answer within the timeout of %s", definition.Duration(s.timeout()))
	}
	if located, ok := errors.AsType[*url.Error](err); ok {
		return strings.Replace(err.Error(), located.Error(), located.Err.Error(), 1)
	}
	return err.Error()
}

// passes reports whether the answer is a fault that may clear by itself.
func (a *answer) passes() bool {
	switch a.status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	case http.StatusForbidden, http.StatusConflict: // a rate limit, or an earlier try that is still under way
		_, asked := a.retryAfter()
		return asked
	default:
		return a.status/100 == 5 && a.status != http.StatusNotImplemented
	}
}

// retryAfter returns the pause that an answer asks for. A date is taken by whichever clock makes it later.
func (a *answer) retryAfter() (time.Duration, bool) {
	if a == nil {
		return 0, false
	}
	text := a.header.Get("Retry-After")
	if text == "" && a.header.Get("X-RateLimit-Remaining") == "0" && (a.status == http.StatusForbidden || a.status == http.StatusTooManyRequests) {
		// GitHub's way is a Unix time, which is near. Others count seconds or milliseconds there, and get the usual back-off.
		if reset, _ := strconv.ParseInt(a.header.Get("X-RateLimit-Reset"), 10, 64); time.Until(time.Unix(reset, 0)).Abs() < longestPause {
			text = time.Unix(reset, 0).UTC().Format(http.TimeFormat)
		}
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 {
		const century = 100 * 365 * 86400
		return time.Duration(min(seconds, century) * float64(time.Second)), true
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	if now, err := http.ParseTime(a.header.Get("Date")); err == nil {
		return max(at.Sub(now), time.Until(at)), true
	}
	return time.Until(at), true
}

// json returns a successful answer's JSON, or "" if it has no body.
func (s *Session) json(r request, a *answer) (string, error) {
	body := bytes.TrimSpace(bytes.TrimPrefix(a.body, []byte("\uFEFF")))
	if len(body) == 0 {
		return "", nil
	}
	parsed, err := document.Parse(body)
	switch {
	case err == nil:
		return parsed, nil
	case a.isPage():
		return "", s.quoting(r, a, "the answer is a web page and not JSON, as when the url is wrong or a login is wanted")
	default:
		return "", s.quoting(r, a, "the answer cannot be read: "+err.Error())
	}
}

func (a *answer) isPage() bool { return strings.HasPrefix(http.DetectContentType(a.body), "text/html") }

func isBlank(member string) bool {
	if member != "" && (member[0] == '[' || member[0] == '{') {
		return record.TrimJSON(member[1:len(member)-1]) == ""
	}
	return slices.Contains([]string{"", "null", "false", "0", `""`}, member)
}
