package httpapi

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/secret"
)

// secrets are the credentials that an API has been sent, and so may echo.
type secrets struct {
	mu sync.Mutex
	// given are the connection's, and issued the latest tokens.
	given, issued []string
	// suspected holds the values in URLs that may be keys.
	suspected []string
	// pattern is nil until it is needed.
	pattern *regexp.Regexp
}

// shortestSecret keeps a password such as x, which some APIs ask for beside a key, from garbling every message.
const shortestSecret = 4

func (s *secrets) add(texts ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range texts {
		if text = strings.TrimSpace(text); !slices.Contains(s.given, text) {
			// A header's secret may follow a word, as in Token abc.
			s.given, s.pattern = append(s.given, text, text[strings.LastIndexByte(text, ' ')+1:]), nil
		}
	}
}

// keyLike matches a value that looks like a key, whatever its name.
var keyLike = regexp.MustCompile(`^[\w+/=.~-]{20,}$`)

// addFrom adds the values of the parameters that go by the names of secrets.
func (s *secrets) addFrom(params []param) {
	for _, p := range params {
		if _, value := p.split(); secret.MaskQuery("?"+string(p)) != "?"+string(p) {
			s.add(value)
		}
	}
}

// addSuspected adds the parts of a URL or a path that may be keys. They are masked, but may as well be filters.
func (s *secrets) addSuspected(address string) {
	candidates := secret.FindKeys(address)
	_, query, _ := strings.Cut(address, "?")
	for _, p := range parseQuery(query) {
		if _, value := p.split(); keyLike.MatchString(value) {
			candidates = append(candidates, value)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, candidate := range candidates {
		if value := unescapeOrKeep(candidate); !slices.Contains(s.suspected, value) {
			s.suspected, s.pattern = append(s.suspected, value), nil
		}
	}
}

// isSensitive reports whether value is a credential or a suspected key.
func (s *secrets) isSensitive(value string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(value) >= shortestSecret && (slices.Contains(s.given, value) || slices.Contains(s.suspected, value))
}

func (s *secrets) issue(token string) {
	const mostTokens = 4
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issued, s.pattern = append(s.issued[max(len(s.issued)+1-mostTokens, 0):], token), nil
}

// isIn reports whether a parameter's value is a secret.
func (s *secrets) isIn(p param) bool {
	_, value := p.split()
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(value) >= shortestSecret && (slices.Contains(s.given, value) || slices.Contains(s.issued, value))
}

// hide masks every secret in a text: as it is, in base64, or with any of its characters escaped for a URL, JSON or HTML.
func (s *secrets) hide(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pattern == nil {
		forms := []string{`[^\s\S]`}
		for _, one := range slices.Concat(s.given, s.issued, s.suspected) {
			if len(one) >= shortestSecret {
				forms = append(forms, spellings(one), spellings(base64.RawStdEncoding.EncodeToString([]byte(one))), base64.RawURLEncoding.EncodeToString([]byte(one)))
			}
		}
		s.pattern = regexp.MustCompile(strings.Join(forms, "|"))
		s.pattern.Longest()
	}
	return s.pattern.ReplaceAllLiteralString(text, secret.Hidden)
}

// spellings returns a pattern for a text whose punctuation may be escaped.
func spellings(text string) string {
	var pattern strings.Builder
	for _, c := range text {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			pattern.WriteRune(c)
			continue
		}
		var percent []byte
		for _, b := range []byte(string(c)) {
			percent = fmt.Appendf(percent, "%%(?:25)*%02x", b)
		}
		fmt.Fprintf(&pattern, `(?i:\\*%s|%s|(?:\\+u[0-9a-f]{4}){1,2}|&#?\w+;|[ +])`, regexp.QuoteMeta(string(c)), percent)
	}
	return pattern.String()
}
