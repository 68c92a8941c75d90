// Package libpq turns a PostgreSQL URL into a configured session, for the connector and the store alike.
package libpq

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const defaultConnectTimeout = 10 * time.Second

// Config is a parsed URL.
type Config struct {
	// ConnConfig has only the startup parameters that a pooler accepts, and the URL's own options.
	*pgx.ConnConfig
	// Settings holds the URL's server settings, such as search_path, which are applied after connecting.
	Settings map[string]string
	// parameters holds the URL's query.
	parameters url.Values
	// hasPassword means that the URL itself has a password.
	hasPassword bool
}

var (
	// ignoredParameters of libpq do not apply. Hosts are never balanced, since replicas differ in their lag.
	ignoredParameters = []string{
		"fallback_application_name", "gssdelegation", "gsslib", "load_balance_hosts", "sslcompression",
	}
	// unsupportedParameters of libpq ask for a check or a protocol that the driver lacks.
	unsupportedParameters = []string{
		"oauth_client_id", "oauth_client_secret", "oauth_issuer", "oauth_scope", "replication", "requirepeer",
		"requiressl", "scram_client_key", "scram_server_key", "sslcrl", "sslcrldir", "sslkeylogfile",
	}
	tlsVersions = map[string]uint16{
		"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11,
		"tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
	}
)

// ParseURL parses a URL with libpq's parameters. Its errors never quote the URL, as those of pgx would.
func ParseURL(text string) (*Config, error) {
	c, err := parseURL(text)
	if _, quotesURL := errors.AsType[*pgconn.ParseConfigError](err); quotesURL {
		err = cmp.Or(errors.Unwrap(err), errors.New("check its port, hosts and parameters"))
	}
	if err != nil {
		return nil, fmt.Errorf("the PostgreSQL URL has a bad setting: %w", err)
	}
	return c, nil
}

func parseURL(text string) (_ *Config, err error) {
	c := &Config{parameters: parseQuery(text)}
	authority := authorityPattern.FindStringSubmatch(text)
	if authority == nil {
		return nil, errors.New("it must start with postgres://")
	}
	password, host := authority[1], authority[2]
	c.hasPassword = password != "" || c.parameters.Get("password") != ""
	if addresses := c.parameters.Get("hostaddr"); addresses != "" && host == "" && !c.parameters.Has("host") {
		text += "&host=" + url.QueryEscape(addresses)
	}
	c.ConnConfig, err = pgx.ParseConfig(text)
	if err != nil {
		return nil, err
	}
	c.Settings, c.RuntimeParams = c.RuntimeParams, map[string]string{"client_encoding": "UTF8"}
	delete(c.Settings, "client_encoding")
	for _, name := range []string{"application_name", "options"} { // a router may read options before it connects
		if value := c.takeSetting(name); value != "" {
			c.RuntimeParams[name] = value
		}
	}
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, defaultConnectTimeout)
	return c, errors.Join(c.checkParameters(), c.applyKeepalives(), c.applyTLSVersions(), c.applyHostAddresses())
}

// parseQuery splits a URL's query as libpq does. net/url would drop a parameter that holds a semicolon.
func parseQuery(text string) url.Values {
	parameters := url.Values{}
	_, query, _ := strings.Cut(text, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(parameter, "=")
		parameters.Set(Unescape(key), Unescape(value))
	}
	return parameters
}

// Unescape decodes a key or value of a URL's query as libpq does. ParseURL reports a bad escape.
func Unescape(text string) string {
	text, _ = url.PathUnescape(strings.Trim(text, " "))
	return text
}

// authorityPattern captures a URL's password and the first character of its host. net/url refuses a host list.
var authorityPattern = regexp.MustCompile(`^[^/]*//(?:[^:@/?]*(?::([^@/?]*))?@)?([^:/?]?)`)

// takeSetting removes a parameter that is not for the server from Settings, and returns its value.
func (c *Config) takeSetting(name string) string {
	value := c.Settings[name]
	delete(c.Settings, name)
	return value
}

func (c *Config) checkParameters() error {
	for _, name := range ignoredParameters {
		delete(c.Settings, name)
	}
	for _, name := range unsupportedParameters {
		if c.takeSetting(name) != "" {
			return fmt.Errorf("the parameter %s is not supported: remove it", name)
		}
	}
	if mode := c.takeSetting("gssencmode"); mode != "" && mode != "disable" && mode != "prefer" {
		return errors.New("gssencmode must be disable or prefer, since GSSAPI is not supported: encrypt with sslmode")
	}
	return nil
}

func (c *Config) applyKeepalives() error {
	values := map[string]int{}
	for _, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		text := c.takeSetting(name)
		if text == "" {
			continue
		}
		value, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return fmt.Errorf("%s must be a non-negative integer", name)
		}
		values[name] = int(value)
	}
	dialer := &net.Dialer{Timeout: c.ConnectTimeout, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   true,
		Idle:     time.Duration(values["keepalives_idle"]) * time.Second,
		Interval: time.Duration(values["keepalives_interval"]) * time.Second,
		Count:    values["keepalives_count"],
	}}
	if enabled, isSet := values["keepalives"]; isSet && enabled == 0 {
		dialer.KeepAlive, dialer.KeepAliveConfig.Enable = -1, false
	}
	c.DialFunc = dialer.DialContext
	return nil
}

func (c *Config) applyTLSVersions() error {
	minVersion, isMinValid := tlsVersions[strings.ToLower(c.takeSetting("ssl_min_protocol_version"))]
	maxVersion, isMaxValid := tlsVersions[strings.ToLower(c.takeSetting("ssl_max_protocol_version"))]
	if !isMinValid || !isMaxValid {
		return errors.New("ssl_min_protocol_version and ssl_max_protocol_version must be TLSv1 to TLSv1.3")
	}
	for _, attempt := range c.listAttempts() {
		if attempt.TLSConfig != nil {
			attempt.TLSConfig.MinVersion, attempt.TLSConfig.MaxVersion = minVersion, maxVersion
		}
	}
	return nil
}

// listAttempts returns the connection attempts in order. A host has two if sslmode allows both TLS and plain text.
func (c *Config) listAttempts() []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port, TLSConfig: c.TLSConfig}}, c.Fallbacks...)
}

// endpoint is one entry of the host list.
type endpoint struct {
	host string
	port uint16
}

func (c *Config) listEndpoints() []endpoint {
	var endpoints []endpoint
	for _, attempt := range c.listAttempts() {
		endpoints = append(endpoints, endpoint{attempt.Host, attempt.Port})
	}
	return slices.Compact(endpoints)
}

// applyHostAddresses replaces the DNS lookup of each host. TLS and the password file still use the host's name.
func (c *Config) applyHostAddresses() error {
	list := c.takeSetting("hostaddr")
	if list == "" {
		return nil
	}
	addresses, endpoints := strings.Split(list, ","), c.listEndpoints()
	if len(endpoints) > 1 && len(endpoints) != len(addresses) {
		return fmt.Errorf("hostaddr has %d addresses for %d hosts", len(addresses), len(endpoints))
	}
	addressesByHost := map[string][]string{}
	for i, address := range addresses {
		if address == "" {
			continue
		}
		if _, err := netip.ParseAddr(address); err != nil {
			return errors.New("hostaddr must be a numeric IP address")
		}
		host := endpoints[min(i, len(endpoints)-1)].host
		addressesByHost[host] = append(addressesByHost[host], address)
	}
	lookup := c.LookupFunc
	c.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		if addresses := addressesByHost[host]; addresses != nil {
			return slices.Clone(addresses), nil
		}
		return lookup(ctx, host)
	}
	return nil
}
