// Package secret hides the passwords in connection URLs.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden stands in for a password.
const Hidden = "xxxxx"

// harmless matches the names of tokens and keys that only say where in a list, or which data.
const harmless = `[\w.-]*(?:page|paging|pagination|next|skip|delta|sync|continuation|resume|idempotency|sort|partition|routing|cache)[_-]?(?:token|key)`

var (
	secretName   = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|signature|credential|session|assertion`)
	harmlessPart = regexp.MustCompile(`(?i)^` + harmless + `$|author(?:s|ity)?(?:$|[_-])|keyword|bypass`)
)

// IsName reports whether a header goes by the name of a secret.
func IsName(name string) bool { return secretName.MatchString(harmlessPart.ReplaceAllString(name, "")) }

// In each pattern, the password is the group that matched.
var (
	// A malformed URL's password may hold any character, so it is taken to run up to the last @.
	inURL   = regexp.MustCompile(`(?s)^[^:]*:(.+)@`)
	inText  = regexp.MustCompile(`"\w+:/+[^:"]*:((?:[^"\\\n]|\\.)+)@|:/+[^:\s]*:(\S+)@`)
	inQuery = regexp.MustCompile(`(?i)[?&]` + harmless + `=|[?&](?:key|auth|sig|[\w.-]*(?:api[_-]?key|(?:access|subscription|secret)[_-]?key|token|secret|signature))=([^&#\s"'{][^&#\s"']*)`)
	// An API's key may be given as a name with no password.
	asName    = regexp.MustCompile(`^([^:/?@]+):?@`)
	hostless  = regexp.MustCompile(`(?s)^[^:/?@\[]*:([^@]+)$`)
	setInURL  = regexp.MustCompile(`(?i)(?:password|passwd|pwd)\s*=([^&]+)`)
	setInText = regexp.MustCompile(`(?i)(?:password|passwd|pwd)=('[^']*'|[^&\s"]+)`)
)

var (
	scheme    = regexp.MustCompile(`^\s*(?:jdbc:)?(?:[\w+.-]*(?::/+|//))?`)
	port      = regexp.MustCompile(`^[^:]*:(?:(?:\d*|\$\{\w+\})(?:[/,?]|\s*$)|` + Hidden + `&)`)
	variables = regexp.MustCompile(`^(?:\$\{\w+\})+$`)
)

// MaskURL hides the passwords in one URL, well formed or not. A password that is just ${NAME} is no secret.
// Masking again changes nothing, so a stored definition hashes as its file does.
func MaskURL(url string) string { return maskURL(url, inQuery, asName) }

func maskURL(url string, inHTTP ...*regexp.Regexp) string {
	if strings.HasPrefix(url, "file:") || strings.HasPrefix(url, "sqlite:") {
		return mask(url, setInURL) // in a path, : and @ mean nothing
	}
	head := scheme.FindString(url)
	rest := url[len(head):]
	if strings.HasPrefix(head, "http") {
		rest = mask(rest, inHTTP...)
	}
	if strings.HasSuffix(head, "/") && !port.MatchString(rest) {
		return head + mask(rest, setInURL, inURL, hostless)
	}
	return head + mask(rest, setInURL, inURL)
}

// MaskQuery hides the parameters of a path that go by the names of secrets.
func MaskQuery(path string) string { return mask(path, inQuery, setInURL) }

// MaskText hides the passwords of any URLs that a message quotes.
func MaskText(text string) string { return mask(text, setInText, inText) }

// mask finds every password before it hides any, since hiding one could remove the mark that ends another.
func mask(text string, patterns ...*regexp.Regexp) string {
	var spans [][]int
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			for span := range slices.Chunk(match[2:], 2) {
				if span[0] >= 0 && !variables.MatchString(text[span[0]:span[1]]) {
					spans = append(spans, span)
				}
			}
		}
	}
	slices.SortFunc(spans, slices.Compare)
	var masked strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] > done { // one that touches the last is hidden with it
			masked.WriteString(text[done:span[0]] + Hidden)
		}
		done = max(done, span[1])
	}
	return masked.String() + text[done:]
}

var (
	urlInText = regexp.MustCompile(`\w://[^\s"']+`)
	// addressInPath is a link with a port and then an @, between which MaskURL would see a password.
	addressInPath = regexp.MustCompile(`^\w://[\w.-]+:\d+/[^?]*$`)
)

// QuotesPassword reports whether text holds a URL that has a password. SQL that sets a column of that name does not.
func QuotesPassword(text string) bool { return quotes(text) }

// QuotesKey is QuotesPassword that takes an API's key for one too.
func QuotesKey(text string) bool { return quotes(text, inQuery, asName) }

func quotes(text string, inHTTP ...*regexp.Regexp) bool {
	return slices.ContainsFunc(urlInText.FindAllString(text, -1), func(url string) bool {
		url = strings.TrimRight(url, ",]")
		if strings.Count(url, "}") > strings.Count(url, "{") { // the end of YAML's braces
			url = url[:strings.LastIndexByte(url, '}')]
		}
		return maskURL(url, inHTTP...) != url && !addressInPath.MatchString(url)
	})
}
