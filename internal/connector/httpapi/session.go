// Package httpapi is the connector for HTTP APIs that speak JSON.
package httpapi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/secret"
)

const (
	defaultTimeout     = time.Minute
	defaultConcurrency = 4
)

// Session is an API. It holds nothing open: what lasts is in its server.
type Session struct {
	spec, unexpandedSpec definition.Connection
	// base has no credentials, and its query is in fixed.
	base *url.URL
	// fixed are the parameters of every request to base's host.
	fixed  []param
	server *server
	tag    connector.Tag
}

// errURL does not quote the URL, which may hold a password.
var errURL = errors.New("the URL is not like https://host/path: percent-encode any / ? # or @ in a password, or give that under auth")

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || !definition.IsAPI(text) || u.Hostname() == "" || strings.Contains(text, "#") || strings.Contains(u.Path+u.RawQuery, "@") && strings.HasSuffix(u.Host, ":") {
		return nil, errURL
	}
	return u, nil
}

// CheckURL says why a URL cannot be an API's.
func CheckURL(text string) error {
	_, err := parseURL(text)
	return err
}

// Open sends nothing.
func Open(cfg connector.Config) (*Session, error) {
	base, err := parseURL(cfg.URL)
	if err != nil {
		return nil, err
	}
	s := &Session{base: base, fixed: parseQuery(escapeLiteral(base.RawQuery)), tag: cfg.Tag}
	s.unexpandedSpec = cfg.UnexpandedAPI
	if cfg.API != nil {
		s.spec = *cfg.API
	}
	if base.User != nil {
		if s.spec.Auth != nil {
			return nil, errors.New("the URL has a name or a password, and there is auth too: keep one")
		}
		password, _ := base.User.Password()
		s.spec.Auth = &definition.Auth{Basic: &definition.Basic{Username: base.User.Username(), Password: password}}
	}
	base.User, base.RawQuery, base.ForceQuery = nil, "", false
	if auth := s.spec.Auth; auth != nil && auth.APIKey != nil && auth.APIKey.Query != "" {
		s.fixed = append(s.fixed, newParam(auth.APIKey.Query, strings.TrimSpace(auth.APIKey.Value)))
	}
	s.server, err = serverOf(s)
	return s, err
}

func fingerprint(parts ...any) string {
	encoded, _ := json.Marshal(parts) // strings and numbers always encode
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", sum[:16])
}

// Address implements connector.Session. It leaves the path out, since that of a webhook is its secret.
func (s *Session) Address() string { return s.base.Scheme + "://" + s.base.Host }

// Close implements connector.Session.
func (s *Session) Close() error { return nil }

// Concurrency implements connector.API.
func (s *Session) Concurrency() int { return cmp.Or(s.spec.Concurrency, defaultConcurrency) }

// Pause implements connector.API.
func (s *Session) Pause(until time.Time) time.Time {
	s.server.pause(until, true)
	until, _ = s.server.paused()
	return until
}

// ownName is that of the collection which the URL itself is, if the connection lists none.
// It is never a key, since it becomes the name of a table and of a step.
func (s *Session) ownName() string {
	keys := secret.FindKeys(s.base.String())
	segments := strings.Split(strings.Trim(s.base.Path, "/"), "/")
	segments = slices.DeleteFunc(segments, func(segment string) bool { return slices.Contains(keys, segment) })
	if len(segments) == 0 {
		return "records"
	}
	return getBaseName(segments[len(segments)-1])
}

// getBaseName returns the last segment of urlPath without its extension.
func getBaseName(urlPath string) string {
	name := path.Base("/" + urlPath)
	return strings.Trim(strings.TrimSuffix(name, path.Ext(name)), "/")
}

// Entities implements connector.Session.
func (s *Session) Entities(context.Context) ([]string, error) {
	if name := s.ownName(); len(s.spec.Entities) == 0 && name != "" {
		return []string{name}, nil
	}
	return slices.Sorted(maps.Keys(s.spec.Entities)), nil
}

// collection is an entity, with its defaults filled in.
type collection struct {
	definition.Collection
	name   string
	paging definition.Paging
	// places names the values in RecordPath.
	places []string
	// hasDefaultRecordPath is set if RecordPath is derived from Path, and so may not exist.
	hasDefaultRecordPath bool
}

func (s *Session) collection(name string) (*collection, error) {
	spec, listed := s.spec.Entities[name]
	c := &collection{Collection: spec, name: name}
	switch {
	case !listed && len(s.spec.Entities) > 0:
		return nil, connector.ErrNoEntity
	case c.Path == "" && (listed || name != s.ownName() && name != getBaseName(s.base.Path)):
		c.Path = "/" + name
	}
	if c.Records == "" {
		c.Records = s.spec.Records
	}
	c.Paging = cmp.Or(c.Paging, s.spec.Paging)
	if c.Paging != nil {
		c.paging = *c.Paging
	}
	if c.Key == nil {
		c.Key = []string{"id"}
	}
	if c.RecordPath == "" && len(c.Key) == 1 {
		c.hasDefaultRecordPath = true
		list, _, _ := strings.Cut(c.Path, "?")
		if c.RecordPath = strings.TrimSuffix(list, "/") + "/{" + c.Key[0] + "}"; strings.HasSuffix(list, "/") {
			c.RecordPath += "/"
		}
	}
	c.places = definition.Placeholders(c.RecordPath)
	return c, nil
}

// Describe implements connector.Session. It asks the API nothing, so the entity's only column is connector.Whole.
func (s *Session) Describe(_ context.Context, name string) (*connector.Entity, error) {
	c, err := s.collection(name)
	if err != nil {
		return nil, err
	}
	return &connector.Entity{
		Name: name, ID: fingerprint(secret.MaskURL(s.spec.URL), secret.MaskQuery(c.Path), c.Records), Database: s.Address(), OfAPI: true, Key: s.spec.Entities[name].Key,
		Columns: []connector.Column{{Name: connector.Whole, Type: record.Type{Kind: record.JSON}}}, Notation: record.Notation{JSON: true},
		TakesSince: c.SinceParam != "",
	}, nil
}

// Validate implements connector.Scanner.
func (s *Session) Validate(_ context.Context, q connector.Query) error {
	c, err := s.collection(q.Entity.Name)
	switch {
	case err != nil:
		return err
	case q.Where != "":
		return errors.New("where needs a database as the source: give an API its filter in the entity's path, as in /orders?status=open")
	case len(definition.Placeholders(c.Path)) > 0:
		return fmt.Errorf("the path of %s has a place for a value, so only a lookup or a fetch can read it", c.name)
	default:
		return nil
	}
}
