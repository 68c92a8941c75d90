package definition

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/secret"
)

// editFunc returns the new text of the setting at a path of keys. secretive says that all of it is a secret.
type editFunc func(at, text string, secretive bool) string

// edited returns a copy in which edit has been applied to each setting that may hold ${NAME}.
func (c Connection) edited(edit editFunc) Connection {
	c.URL, c.Schema, c.Encoding = edit("url", c.URL, false), edit("schema", c.Schema, false), edit("encoding", c.Encoding, false)
	c.Headers = editedByName("headers/", c.Headers, edit)
	c.Entities = maps.Clone(c.Entities)
	for _, name := range slices.Sorted(maps.Keys(c.Entities)) {
		e, at := c.Entities[name], "entities/"+name
		e.Path, e.RecordPath = edit(at+"/path", e.Path, false), edit(at+"/record_path", e.RecordPath, false)
		c.Entities[name] = e
	}
	if c.Auth == nil {
		return c
	}
	a := *c.Auth
	if c.Auth, a.Bearer = &a, edit("auth/bearer", a.Bearer, true); a.Basic != nil {
		// An API that takes its key as the username expects no password, or a constant such as X.
		usernameIsSecret := a.Basic.Password == "" || !byVariable.MatchString(a.Basic.Password)
		a.Basic = &Basic{
			Username: edit("auth/basic/username", a.Basic.Username, usernameIsSecret),
			Password: edit("auth/basic/password", a.Basic.Password, true),
		}
	}
	if a.APIKey != nil {
		a.APIKey = &APIKey{edit("auth/api_key", a.APIKey.Value, true), a.APIKey.Header, a.APIKey.Query}
	}
	if o := a.OAuth2; o != nil {
		a.OAuth2 = &OAuth2{
			TokenURL: edit("auth/oauth2/token_url", o.TokenURL, false), ClientID: edit("auth/oauth2/client_id", o.ClientID, false),
			ClientSecret: edit("auth/oauth2/client_secret", o.ClientSecret, true), Scopes: o.Scopes, Params: editedByName("auth/oauth2/params/", o.Params, edit),
		}
	}
	return c
}

func editedByName(at string, texts map[string]string, edit editFunc) map[string]string {
	texts = maps.Clone(texts)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		texts[name] = edit(at+name, texts[name], secret.IsName(name))
	}
	return texts
}

// byVariable matches a secret that is not given outright. It may follow a word, as in Token ${TOKEN} or id=${SESSION}.
var byVariable = regexp.MustCompile(`^(?:(?:[\w-]+[ =])*\$\{\w+\}[:;, ]*)*$`)

var (
	isPath = regexp.MustCompile(`^entities/.*path$`)
	// isSentValue matches the settings whose values are sent to an API under a name that the user chooses.
	isSentValue = regexp.MustCompile(`^(?:headers/|auth/basic/username$)`)
)

// masked is the editFunc that hides a secret which is given outright.
func masked(at, text string, secretive bool) string {
	switch {
	case secretive && !byVariable.MatchString(text), isSentValue.MatchString(at) && secret.IsOpaque(text):
		return secret.Hidden
	case at == "url":
		return secret.RedactURL(text)
	case at == "auth/oauth2/token_url": // its path names a tenant, and the credential is client_secret
		return secret.MaskURL(text)
	case isPath.MatchString(at):
		return secret.RedactPath(text)
	default:
		return text
	}
}

// HasMaskedValue reports whether a stored connection lacks a value that was masked, and so cannot be run as it is.
func (c Connection) HasMaskedValue() (found bool) {
	c.edited(func(_, text string, _ bool) string {
		found = found || strings.Contains(text, secret.Hidden)
		return text
	})
	return found
}

// outright returns the path of keys to the first secret that the connection gives outright, or "".
func (c Connection) outright() (path string) {
	c.edited(func(at, text string, secretive bool) string {
		if path == "" && masked(at, text, secretive) != text {
			path = at
		}
		return text
	})
	return path
}

// Secrets returns those of an expanded connection, apart from any within a URL.
func (c Connection) Secrets() (secrets []string) {
	c.edited(func(_, text string, secretive bool) string {
		if secretive && text != "" {
			secrets = append(secrets, text)
		}
		return text
	})
	return secrets
}
