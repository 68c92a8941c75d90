package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// An API key can have any parameter name or be a path segment, so these rules list what is public and mask the rest.
var (
	// reference matches ${VARIABLE} and {placeholder}, which hold no value of their own.
	reference    = regexp.MustCompile(`\$?\{[^{}]*\}`)
	alphanumeric = regexp.MustCompile(`[A-Za-z0-9]+`)
	// publicToken matches an abbreviation, a number, part of an ISO 8601 time, an upper-case word or an identifier.
	publicToken = regexp.MustCompile(`^(?:.{1,3}|\d{1,13}Z?|\d+T\d+Z?|[A-Z]{1,12}\d?|v\d+[a-z]+\d*|` +
		`[a-z]{0,19}(?:[A-Z]{1,4}[a-z]{2,19}|Id|By|At|Of|On|To|In|Is|No|My|Up)*[A-Z]{0,4}\d{0,4})$`)
	// publicValue matches a number, a date or lower-case words: all that the query of a connection's url may show.
	publicValue = regexp.MustCompile(`^(?:-?(?:(?:[a-z]{1,12}(?:[A-Z][a-z]{1,12})?|v?\d{1,13})(?:[_,. ]+|$))*|` +
		`\d{4}-\d\d-\d\d(?:[T ][\d:.+ Z-]+|-[a-z]+)?)$`)

	httpURL     = regexp.MustCompile(`(?s)^(https?://)(?:([^/?]*)@)?([^/?]*)(.*)$`)
	webhookPath = regexp.MustCompile(`(?i)^[^/]*hook[^/]*|/(?:web|incoming)*[_-]?hooks?(?:/|$)`)
)

// minKeyLength is the length of the shortest value that is treated as a key.
const minKeyLength = 6

// IsOpaque reports whether text has a token that is no word, number or date, and so may be a key.
func IsOpaque(text string) bool {
	literal := extractLiteral(text)
	isPrivate := func(token string) bool { return !publicToken.MatchString(token) }
	return len(literal) >= minKeyLength && slices.ContainsFunc(alphanumeric.FindAllString(literal, -1), isPrivate)
}

// extractLiteral returns text percent-decoded, without its variables and placeholders.
func extractLiteral(text string) string {
	text = strings.TrimSpace(reference.ReplaceAllString(text, " "))
	if decoded, err := url.QueryUnescape(text); err == nil {
		return decoded
	}
	return text
}

// RedactURL is MaskURL that also masks whatever may be a key in an HTTP URL. It is for storage and display.
// Two URLs that differ in an ID redact alike, so an identity must be derived from MaskURL.
func RedactURL(text string) string { return replaceURLKeys(MaskURL(text), hideKey) }

// RedactPath is RedactURL for a path with its query, where any words are accepted as a filter.
func RedactPath(path string) string { return replacePathKeys(MaskQuery(path), hideKey) }

// FindKeys returns the parts of an HTTP URL or a path that may be keys, as they are written.
func FindKeys(text string) (keys []string) {
	collectKey := func(key string) string {
		keys = append(keys, key)
		return key
	}
	if httpURL.MatchString(text) {
		replaceURLKeys(text, collectKey)
	} else {
		replacePathKeys(text, collectKey)
	}
	return keys
}

func hideKey(string) string { return Hidden }

func replaceURLKeys(text string, replace func(key string) string) string {
	parts := httpURL.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	prefix, userInfo, host := parts[1], parts[2], parts[3]
	if username, password, hasPassword := strings.Cut(userInfo, ":"); userInfo != "" {
		// Many APIs take the key as the username, with a constant as the password.
		if extractLiteral(username) != "" && (extractLiteral(password) != "" || IsOpaque(username)) {
			username = replace(username)
		}
		if hasPassword {
			username += ":" + password
		}
		prefix += username + "@"
	}
	path, query, hasQuery := strings.Cut(parts[4], "?")
	redacted := prefix + host + replaceSegmentKeys(host, path, replace)
	if !hasQuery {
		return redacted
	}
	return redacted + "?" + replaceQueryKeys(query, replace, func(value string) bool {
		return IsOpaque(value) || !publicValue.MatchString(extractLiteral(value))
	})
}

func replacePathKeys(text string, replace func(key string) string) string {
	path, query, hasQuery := strings.Cut(text, "?")
	redacted := replaceSegmentKeys("", path, replace)
	if !hasQuery {
		return redacted
	}
	return redacted + "?" + replaceQueryKeys(query, replace, IsOpaque)
}

// replaceSegmentKeys replaces the opaque segments of path. A webhook's URL is its credential, so after the word hook
// in host or path, only lower-case words are public.
func replaceSegmentKeys(host, path string, replace func(key string) string) string {
	segments := strings.Split(path, "/")
	isWebhook := false
	for index, segment := range segments {
		isWebhook = isWebhook || webhookPath.MatchString(host+strings.Join(segments[:index], "/"))
		literal := extractLiteral(segment)
		isWebhookKey := isWebhook && len(literal) >= minKeyLength && !publicValue.MatchString(literal)
		if isWebhookKey || IsOpaque(segment) {
			segments[index] = replace(segment)
		}
	}
	return strings.Join(segments, "/")
}

func replaceQueryKeys(query string, replace func(key string) string, isKey func(value string) bool) string {
	params := strings.Split(query, "&")
	for index, param := range params {
		name, value, hasValue := strings.Cut(param, "=")
		switch {
		case !hasValue && IsOpaque(name):
			params[index] = replace(name)
		case len(extractLiteral(value)) >= minKeyLength && (isKey(value) || strings.EqualFold(name, "code")):
			params[index] = name + "=" + replace(value)
		}
	}
	return strings.Join(params, "&")
}
