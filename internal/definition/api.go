package definition

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Auth is how an API is told who is calling. It has exactly one key.
type Auth struct {
	Bearer string  `json:"bearer,omitempty"`
	Basic  *Basic  `json:"basic,omitempty"`
	APIKey *APIKey `json:"api_key,omitempty"`
	OAuth2 *OAuth2 `json:"oauth2,omitempty"`
}

// Basic is HTTP's basic authentication.
type Basic struct {
	Username string `json:"username"`
	Password string `json:"password,omitempty"`
}

// APIKey is a secret in a header or in a parameter of the query.
type APIKey struct {
	Value  string `json:"value"`
	Header string `json:"header,omitempty"`
	Query  string `json:"query,omitempty"`
}

// OAuth2 is the grant of client credentials.
type OAuth2 struct {
	TokenURL     string            `json:"token_url"`
	ClientID     string            `json:"client_id"`
	ClientSecret string            `json:"client_secret"`
	Scopes       []string          `json:"scopes,omitempty"`
	Params       map[string]string `json:"params,omitempty"`
}

// Collection is one entity of an API.
type Collection struct {
	// Path follows the connection's URL, and may have a query. Empty means a slash and the entity's name.
	Path string   `json:"path,omitempty"`
	Key  []string `json:"key,omitempty"`
	// Records leads to the list in an answer, and Record to the one record in an answer about that.
	Records string  `json:"records,omitempty"`
	Record  string  `json:"record,omitempty"`
	Paging  *Paging `json:"paging,omitempty"`
	// SinceParam is a parameter's name, or NAME=TEXT where the text holds SinceMark.
	SinceParam string `json:"since_param,omitempty"`
	// RecordPath is the path of one record, with its key in braces. Empty means Path and the key.
	RecordPath   string `json:"record_path,omitempty"`
	UpdateMethod string `json:"update_method,omitempty"`
}

// SinceMark stands for the stamp in a SinceParam.
const SinceMark = "{since}"

// Paging is how an API leads from one page to the next. It has exactly one of its first five keys.
type Paging struct {
	// By is ByLink or Unpaged, the ways that need no more said.
	By string `json:"by,omitempty"`
	// Next and Cursor lead to a value in the answer. Page and Offset name parameters.
	Next   string `json:"next,omitempty"`
	Cursor string `json:"cursor,omitempty"`
	Page   string `json:"page,omitempty"`
	Offset string `json:"offset,omitempty"`
	// Param is the parameter that takes the Cursor.
	Param string `json:"param,omitempty"`
	// Start is the first page or offset. Nil means page 1, or offset 0.
	Start     *Count `json:"start,omitempty"`
	Size      int    `json:"size,omitempty"`
	SizeParam string `json:"size_param,omitempty"`
	// More and Total lead to what the answer says of the pages to come.
	More  string `json:"more,omitempty"`
	Total string `json:"total,omitempty"`
}

// The values of Paging.By.
const (
	ByLink  = "link"
	Unpaged = "none"
)

// Rate is a number of requests in some time, written as 10/s or 500/15m.
type Rate struct {
	Requests int
	Per      Duration
}

const ratePattern = `^([1-9]\d{0,8}) ?/ ?([\d.]*)(ms|s|sec|m|min|h|d)$`

var rateSyntax = regexp.MustCompile(ratePattern)

// MarshalText implements encoding.TextMarshaler.
func (r Rate) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d/%ss", r.Requests, strconv.FormatFloat(time.Duration(r.Per).Seconds(), 'f', -1, 64)), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rate) UnmarshalText(text []byte) error {
	if parts := rateSyntax.FindStringSubmatch(string(text)); parts != nil {
		r.Requests, _ = strconv.Atoi(parts[1]) // the pattern admits only short numbers
		unit := strings.NewReplacer("sec", "s", "min", "m").Replace(parts[3])
		if r.Per.UnmarshalText([]byte(cmp.Or(parts[2], "1")+unit)) == nil && r.Per > 0 {
			return nil
		}
	}
	return fmt.Errorf("%.80q is not a rate, such as 10/s, 600/m or 500/15m", text)
}

// IsAPI reports whether a URL is that of an HTTP API.
func IsAPI(url string) bool {
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://")
}

// Placeholder matches where a path takes a value: {name}, or $1 for an argument.
var Placeholder = regexp.MustCompile(`\{([^{}]+)\}|\$(\d+)`)

// Placeholders returns the names of a path's values, in order. An argument's name is its number.
func Placeholders(path string) []string {
	var names []string
	for _, found := range Placeholder.FindAllStringSubmatch(path, -1) {
		names = append(names, found[1]+found[2])
	}
	return names
}
