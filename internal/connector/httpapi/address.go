package httpapi

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// param is one setting of a query as it is sent, so that a link's order and spelling are kept.
type param string

func newParam(name, value string) param {
	return param(strings.ReplaceAll(escapeQuery(name), "%24", "$") + "=" + escapeQuery(value)) // OData's names are known by their $
}

func escapeQuery(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func (p param) split() (name, value string) {
	name, value, _ = strings.Cut(string(p), "=")
	name, _ = url.QueryUnescape(name)
	if plain, err := url.QueryUnescape(value); err == nil {
		value = plain
	}
	return name, value
}

func (p param) name() string {
	name, _ := p.split()
	return name
}

func parseQuery(query string) (params []param) {
	for setting := range strings.SplitSeq(query, "&") {
		if setting != "" {
			params = append(params, param(setting))
		}
	}
	return params
}

func joinQuery(params []param) string {
	var query strings.Builder
	for i, p := range params {
		if i > 0 {
			query.WriteByte('&')
		}
		query.WriteString(string(p))
	}
	return query.String()
}

// with returns a URL with the parameters, in place of any that it has of their names.
func with(u url.URL, params ...param) url.URL {
	kept := slices.DeleteFunc(parseQuery(u.RawQuery), func(p param) bool { return hasName(params, p.name()) })
	u.RawQuery = joinQuery(append(kept, params...))
	return u
}

// withDefaults returns a URL with those of the parameters whose names it lacks.
func withDefaults(u url.URL, params []param) url.URL {
	if len(params) > 0 {
		own := parseQuery(u.RawQuery)
		u.RawQuery = joinQuery(append(own, slices.DeleteFunc(slices.Clone(params), func(p param) bool { return hasName(own, p.name()) })...))
	}
	return u
}

func hasName(params []param, name string) bool {
	return slices.ContainsFunc(params, func(p param) bool { return p.name() == name })
}

// withoutSecrets returns a query less the parameters that hold credentials.
func withoutSecrets(params []param, of *server) string {
	return joinQuery(slices.DeleteFunc(slices.Clone(params), of.secrets.isIn))
}

// escapeLiteral escapes what people type into a URL although it may not stand there, such as a space.
func escapeLiteral(text string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"#<>\\^`|", c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// spell returns a value as an API expects it in a path, a query or a header.
func spell(v record.Value) string {
	if v.Kind() == record.Timestamp || v.Kind() == record.Instant {
		return record.FromJSON(string(v.AppendExportedJSON(nil))).Raw()
	}
	return v.String()
}

// locate returns where a path leads once its places are filled. The values that it has no place for go in the query, unless they are NULL.
func (s *Session) locate(path string, values []connector.Named) (url.URL, error) {
	route, query, _ := strings.Cut(path, "?")
	used := map[string]bool{}
	route, err := fill(route, values, used, escapeSegment)
	if err == nil {
		query, err = fill(query, values, used, func(text string) (string, error) { return escapeQuery(text), nil })
	}
	if err != nil {
		return url.URL{}, connector.Rejected(err)
	}
	u, params := *s.base, parseQuery(query)
	if route != "" {
		u.RawPath = strings.TrimSuffix(u.EscapedPath(), "/") + "/" + strings.TrimPrefix(route, "/")
		if u.Path, err = url.PathUnescape(u.RawPath); err != nil {
			return u, errors.New("a % in a path must be written as %25")
		}
	}
	for _, f := range values {
		switch v := f.Value; {
		case used[f.Name] || v.IsNull():
		case v.Kind() == record.JSON && strings.HasPrefix(v.Raw(), "["):
			for _, item := range document.Items(string(v.AppendJSON(nil))) {
				params = append(params, newParam(f.Name, spell(record.FromJSON(item))))
			}
		default:
			params = append(params, newParam(f.Name, spell(v)))
		}
	}
	u.RawQuery = joinQuery(params)
	return u, nil
}

func fill(template string, values []connector.Named, used map[string]bool, escape func(string) (string, error)) (string, error) {
	if !strings.ContainsAny(template, "{$") {
		return escapeLiteral(template), nil
	}
	var filled strings.Builder
	done := 0
	for _, span := range definition.Placeholder.FindAllStringIndex(template, -1) {
		name := strings.TrimSuffix(template[span[0]+1:span[1]], "}")
		at := slices.IndexFunc(values, func(f connector.Named) bool { return f.Name == name })
		if at < 0 || values[at].Value.IsNull() {
			return "", fmt.Errorf("the path needs a value for %s, and there is none", template[span[0]:span[1]])
		}
		text, err := escapeQuotes(template[:span[0]], spell(values[at].Value))
		if err == nil {
			text, err = escape(text)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		filled.WriteString(escapeLiteral(template[done:span[0]]) + text)
		done, used[name] = span[1], true
	}
	return filled.String() + escapeLiteral(template[done:]), nil
}

// inOData matches the start of a parameter such as $filter, or a path up to a key in brackets.
var inOData = regexp.MustCompile(`^(?:(?:\$|%24)\w+=|[^=]*\()`)

// escapeQuotes keeps a value within the quotes that the text before it has opened. Only OData is known to have one way to do so.
func escapeQuotes(before, text string) (string, error) {
	before = strings.NewReplacer("%27", "'", "%22", `"`).Replace(before[strings.LastIndexByte(before, '&')+1:])
	var open rune
	for _, c := range before {
		if c == open {
			open = 0
		} else if open == 0 && (c == '\'' || c == '"') {
			open = c
		}
	}
	switch {
	case open == '\'' && inOData.MatchString(before):
		return strings.ReplaceAll(text, "'", "''"), nil
	case open != 0 && strings.ContainsAny(text, string(open)+`\`):
		return "", fmt.Errorf("the value has %c or \\, and would end the quotes around it: escape it as the API wants in a formula, and put the quotes there too", open)
	default:
		return text, nil
	}
}

// escapeSegment refuses what would lead elsewhere however it were escaped, since servers and proxies decode a path before they resolve its dots.
func escapeSegment(text string) (string, error) {
	parts := strings.FieldsFunc(text, func(c rune) bool { return c == '/' || c == '\\' })
	if len(parts) == 0 || slices.Contains(parts, ".") || slices.Contains(parts, "..") {
		return "", fmt.Errorf("%.80q cannot be part of a path, since it would lead to another", text)
	}
	return url.PathEscape(text), nil
}

// isHome reports whether a URL has the connection's scheme, host and port, and so may be given its credentials.
func (s *Session) isHome(u url.URL) bool {
	port := func(u url.URL) string {
		if u.Port() == "" {
			return map[string]string{"http": "80", "https": "443"}[u.Scheme]
		}
		return u.Port()
	}
	return u.Scheme == s.base.Scheme && (u.Host == s.base.Host || strings.EqualFold(u.Hostname(), s.base.Hostname()) && port(u) == port(*s.base))
}

// linked returns where a link in an answer leads.
func linked(from url.URL, link string) (url.URL, error) {
	to, err := from.Parse(escapeLiteral(strings.TrimSpace(link)))
	if err != nil || !definition.IsAPI(to.String()) {
		return url.URL{}, errors.New("the API gave a link that is not an HTTP URL")
	}
	to.User = nil
	return *to, nil
}
