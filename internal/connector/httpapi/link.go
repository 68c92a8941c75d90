package httpapi

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A link is stored in checkpoints, so each sensitive value in it is replaced by <INDEX>, its index in
// listConfiguredValues, and restored before the request. A parsed link has no literal "<".
var valueReference = regexp.MustCompile(`<(\d+)>`)

// listConfiguredValues returns the values of the connection and the entity that a link may repeat, in a stable order.
func (g pager) listConfiguredValues() []string {
	values := strings.Split(g.first.Path, "/")
	for _, p := range slices.Concat(g.fixed, parseQuery(g.first.RawQuery)) {
		_, value := p.split()
		values = append(values, value)
	}
	for _, name := range slices.Sorted(maps.Keys(g.spec.Headers)) {
		values = append(values, g.spec.Headers[name])
	}
	return append(values, g.spec.Secrets()...)
}

// encodeLink returns link without sensitive values. A credential that is not configured, such as an access token,
// is dropped, since the request's headers carry the current one.
func (g pager) encodeLink(link url.URL) string {
	values := g.listConfiguredValues()
	getReference := func(value string) (string, bool) {
		index := slices.Index(values, value)
		return "<" + strconv.Itoa(index) + ">", index >= 0 && g.server.secrets.isSensitive(value)
	}
	segments := strings.Split(link.EscapedPath(), "/")
	for index, segment := range segments {
		if reference, isSensitive := getReference(unescapeOrKeep(segment)); isSensitive {
			segments[index] = reference
		}
	}
	var params []param
	for _, p := range parseQuery(link.RawQuery) {
		_, value := p.split()
		rawName, _, _ := strings.Cut(string(p), "=")
		if reference, isSensitive := getReference(value); isSensitive {
			params = append(params, param(rawName+"="+reference))
		} else if !g.server.secrets.isIn(p) {
			params = append(params, p)
		}
	}
	encoded := link.Scheme + "://" + link.Host + strings.Join(segments, "/")
	if len(params) == 0 {
		return encoded
	}
	return encoded + "?" + joinQuery(params)
}

// decodeLink reverses encodeLink. It adds the keys in the entity's path that the API has left out of the link.
func (g pager) decodeLink(encoded string) (url.URL, error) {
	values := g.listConfiguredValues()
	link, err := linked(g.first, valueReference.ReplaceAllStringFunc(encoded, func(reference string) string {
		index, err := strconv.Atoi(strings.Trim(reference, "<>"))
		if err != nil || index >= len(values) { // the connection's auth has been removed since
			return ""
		}
		return escapeQuery(values[index])
	}))
	if err != nil || !g.isHome(link) {
		return link, err
	}
	keys := slices.DeleteFunc(parseQuery(g.first.RawQuery), func(p param) bool {
		_, value := p.split()
		return !g.server.secrets.isSensitive(value)
	})
	return withDefaults(link, keys), nil
}

// unescapeOrKeep returns text percent-decoded, or unchanged if it has a malformed escape.
func unescapeOrKeep(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
