package definition

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/secret"
)

const mostConcurrency = 64

var (
	headerName    = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	plainText     = regexp.MustCompile(`^("[^"]*"|'[^']*')$`)
	callMethods   = []string{"GET", "POST", "PUT", "PATCH", "DELETE"}
	updateMethods = []string{"PATCH", "PUT", "POST"}
	pagingWays    = []string{"by", "next", "cursor", "page", "offset"}
)

func among(keys, wanted []string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return !slices.Contains(wanted, key) })
}

// validateAPI checks the keys that describe an API.
func (f *File) validateAPI(at string, c Connection) error {
	switch {
	case c.Concurrency > mostConcurrency:
		return f.Errorf(at+"/concurrency", "concurrency must be at most %d", mostConcurrency)
	case c.Timeout == 0 && f.lines[at+"/timeout"] > 0:
		return f.Errorf(at+"/timeout", "timeout must be longer than 0s")
	}
	if c.Paging != nil {
		if err := c.Paging.validate(); err != nil {
			return f.Errorf(at+"/paging", "%v", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Entities)) {
		if key, err := c.Entities[name].validate(); err != nil {
			return f.Errorf(at+"/entities/"+name+"/"+key, "%s: %v", name, err)
		}
	}
	return cmp.Or(f.validateAuth(at+"/auth", c.Auth), f.validateHeaders(at+"/headers", slices.Sorted(maps.Keys(c.Headers))))
}

func (f *File) validateAuth(at string, a *Auth) error {
	switch {
	case a == nil:
		return nil
	case len(givenKeys(*a)) != 1:
		return f.Errorf(at, "auth needs exactly one of bearer, basic, api_key and oauth2")
	case a.Basic != nil:
		return f.validateKeys(at+"/basic", "basic", *a.Basic)
	case a.OAuth2 != nil:
		return f.validateKeys(at+"/oauth2", "oauth2", *a.OAuth2)
	case a.APIKey == nil:
		return nil
	case a.APIKey.Header != "" && a.APIKey.Query != "":
		return f.Errorf(at+"/api_key", "api_key goes in a header or in the query, not in both")
	default:
		return cmp.Or(f.validateKeys(at+"/api_key", "api_key", *a.APIKey), f.validateHeaders(at+"/api_key", []string{cmp.Or(a.APIKey.Header, "X")}))
	}
}

func (f *File) validateHeaders(at string, names []string) error {
	for _, name := range names {
		switch {
		case !headerName.MatchString(name):
			return f.Errorf(at, "%.80q cannot be the name of a header", name)
		case slices.Contains([]string{"host", "content-length", "transfer-encoding", "accept-encoding", "connection"}, strings.ToLower(name)):
			return f.Errorf(at+"/"+name, "Sluice sets the header %s itself", name)
		}
	}
	return nil
}

var errWholeURL = errors.New("a path follows the connection's url, and cannot name a host or hold a #")

func checkPath(path string) error {
	if path, _, _ = strings.Cut(path, "?"); strings.Contains(path, "://") || strings.HasPrefix(path, "//") || strings.Contains(path, "#") {
		return errWholeURL
	}
	return nil
}

// validate returns the key at fault with the error.
func (c Collection) validate() (string, error) {
	_, template, templated := strings.Cut(c.SinceParam, "=")
	switch {
	case checkPath(c.Path) != nil:
		return "path", errWholeURL
	case checkPath(c.RecordPath) != nil:
		return "record_path", errWholeURL
	case c.RecordPath != "" && len(Placeholders(c.RecordPath)) == 0:
		return "record_path", errors.New("record_path needs the record's key in braces, as in /contacts/{id}")
	case slices.Contains(c.Key, "") || hasDuplicate(c.Key):
		return "key", errors.New("key must name each of its fields once")
	case templated && !strings.Contains(template, SinceMark):
		return "since_param", fmt.Errorf("since_param is a parameter's name, or a name, = and text that holds %s", SinceMark)
	case c.UpdateMethod != "" && !slices.Contains(updateMethods, c.UpdateMethod):
		return "update_method", fmt.Errorf("update_method must be one of %s", strings.Join(updateMethods, ", "))
	case c.Paging != nil:
		return "paging", c.Paging.validate()
	default:
		return "", nil
	}
}

func (p Paging) validate() error {
	switch {
	case len(among(givenKeys(p), pagingWays)) != 1, p.By != "" && p.By != ByLink && p.By != Unpaged:
		return errors.New("paging is one of link, none, {next: PATH}, {cursor: PATH, param: NAME}, {page: NAME} and {offset: NAME}")
	case (p.Cursor == "") != (p.Param == ""):
		return errors.New("cursor and param go together: where the answer has the cursor, and the parameter that takes it")
	case p.Start != nil && (*p.Start < 0 || p.Page+p.Offset == ""):
		return errors.New("start is the first page or offset, from 0")
	case (p.Size == 0) != (p.SizeParam == ""):
		return errors.New("size and size_param go together, as in size: 100, size_param: per_page")
	default:
		return nil
	}
}

// validateCall checks an execute Block that makes an HTTP call.
func (f *File) validateCall(at string, e Execute) error {
	var headers []string
	for _, header := range e.Headers {
		if headers = append(headers, header.Name); secret.IsName(header.Name) && plainText.MatchString(string(header.Formula)) {
			return f.Errorf(at+"/headers/"+header.Name, "a secret here would be stored: give %s under the connection's headers", header.Name)
		}
	}
	switch literal := Placeholder.ReplaceAllString(e.Path, "{}"); {
	case e.SQL != "":
		return f.Errorf(at, "execute takes either sql, or method and path, with any headers and body")
	case !slices.Contains(callMethods, e.Method):
		return f.Errorf(at+"/method", "execute needs method: one of %s", strings.Join(callMethods, ", "))
	case checkPath(e.Path) != nil:
		return f.Errorf(at+"/path", "%v", errWholeURL)
	case variable.MatchString(e.Path):
		return f.Errorf(at+"/path", "${NAME} is read only inside connections: write {NAME} for one of args")
	case secret.RedactPath(literal) != literal:
		return f.Errorf(at+"/path", "a secret here would be stored (shown as %s in %s): give it as ${NAME} in the "+
			"connection's url or api_key or, if it is no secret, under args", secret.Hidden, secret.RedactPath(e.Path))
	case e.Method == http.MethodGet && e.Body != "":
		return f.Errorf(at+"/body", "GET sends no body: give the values as args")
	default:
		return f.validateHeaders(at+"/headers", headers)
	}
}

// IsCall reports whether the Block makes an HTTP call, and runs no statement.
func (e Execute) IsCall() bool { return e.Method+e.Path != "" || e.Body != "" || e.Headers != nil }
