package httpapi

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/sluice/sluice/internal/definition"
)

// authenticate sets what the API's own host is sent with each request. Space around a value, such as the line end of a file, is no part of it.
func (v *server) authenticate(spec definition.Connection) error {
	v.headers = http.Header{}
	for name, value := range spec.Headers {
		if v.headers.Set(name, strings.TrimSpace(value)); strings.HasPrefix(http.CanonicalHeaderKey(name), "X-") && keyLike.MatchString(value) {
			v.secrets.add(value)
		}
	}
	switch a := cmp.Or(spec.Auth, &definition.Auth{}); {
	case a.Basic != nil:
		pair := a.Basic.Username + ":" + a.Basic.Password
		v.secrets.add(pair)
		v.headers.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	case a.OAuth2 != nil:
		if CheckURL(a.OAuth2.TokenURL) != nil {
			return errors.New("token_url is not like https://host/path")
		}
		v.tokens = newTokens(a.OAuth2, &v.secrets)
	case a.APIKey != nil && a.APIKey.Query == "":
		v.headers.Set(cmp.Or(a.APIKey.Header, "X-API-Key"), strings.TrimSpace(a.APIKey.Value))
	case a.APIKey == nil && spec.Auth != nil:
		if strings.TrimSpace(a.Bearer) == "" {
			return errors.New("the bearer token is empty")
		}
		v.headers.Set("Authorization", "Bearer "+strings.TrimSpace(a.Bearer))
	}
	for name := range v.headers {
		if err := checkHeader(name, v.headers.Get(name)); err != nil {
			return err
		}
	}
	return nil
}

func checkHeader(name, value string) error {
	if strings.ContainsFunc(value, func(c rune) bool { return (c < ' ' && c != '\t') || c == 0x7f }) {
		return fmt.Errorf("the header %s cannot hold a line break or another control character", name)
	}
	return nil
}

// tokens gets OAuth2's. The library's own cache could not be told that the API has refused one, nor be cancelled.
type tokens struct {
	config  clientcredentials.Config
	secrets *secrets

	mu      sync.Mutex
	current string
	// renewAt is zero for a token that does not expire.
	renewAt time.Time
}

func newTokens(o *definition.OAuth2, known *secrets) *tokens {
	params := url.Values{}
	for name, value := range o.Params {
		params.Set(name, value)
	}
	known.add(url.QueryEscape(o.ClientID) + ":" + url.QueryEscape(o.ClientSecret)) // as basic authentication has them
	return &tokens{secrets: known, config: clientcredentials.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, TokenURL: o.TokenURL, Scopes: o.Scopes, EndpointParams: params,
	}}
}

// get returns a token that is not about to expire.
func (t *tokens) get(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current != "" && (t.renewAt.IsZero() || time.Now().Before(t.renewAt)) {
		return t.current, nil
	}
	issued, err := t.config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return "", err
	}
	const mostEarly = 30 * time.Second
	if t.current, t.renewAt = issued.AccessToken, issued.Expiry; !issued.Expiry.IsZero() {
		t.renewAt = issued.Expiry.Add(-min(mostEarly, time.Until(issued.Expiry)/10))
	}
	t.secrets.issue(t.current)
	return t.current, nil
}

// drop forgets a token that the API has refused, unless another request has had it replaced.
func (t *tokens) drop(token string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current == token {
		t.current = ""
	}
}
