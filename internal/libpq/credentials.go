package libpq

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// wildcardProbeHost is not a valid host name, so only a wildcard entry of a password file matches it.
const wildcardProbeHost = "no such host"

// OverridesHost reports whether the URL's query can send the connection elsewhere than its authority names.
func (c *Config) OverridesHost() bool {
	return slices.ContainsFunc([]string{"host", "hostaddr", "port", "service"}, c.parameters.Has)
}

// RestrictCredentials removes each credential that came from the process's environment or home directory, unless the
// operator has bound it to every host of the URL. It reports whether it removed a password.
//
// PGPASSWORD, a service's password, a wildcard entry of the password file and a client certificate are bound to the
// host and port that PGHOST, PGPORT or the service name. Any other entry of the password file is bound to its host.
func (c *Config) RestrictCredentials() (removedPassword bool) {
	endpoints := c.listEndpoints()
	if addresses := c.parameters.Get("hostaddr"); addresses != "" {
		// The host's name is then only a label, so its addresses must qualify too.
		for address := range strings.SplitSeq(addresses, ",") {
			endpoints = append(endpoints, endpoint{address, c.Port})
		}
	}
	if c.areOperatorEndpoints(endpoints) {
		return false
	}
	if c.parameters.Get("sslkey") == "" {
		c.SSLCertMode = "disable"
	}
	if c.hasPassword {
		return false
	}
	ambientPassword := c.Password
	c.Password = c.findBoundPassword(endpoints)
	return ambientPassword != "" && c.Password == ""
}

// parseAmbientConfig returns the configuration that the environment and the URL's service give, with overrides.
func (c *Config) parseAmbientConfig(overrides url.Values) (*Config, error) {
	if c.parameters.Has("service") {
		overrides.Set("service", c.parameters.Get("service"))
	}
	return parseURL("postgres://?" + strings.ReplaceAll(overrides.Encode(), "+", "%20"))
}

func (c *Config) areOperatorEndpoints(endpoints []endpoint) bool {
	ambient, err := c.parseAmbientConfig(url.Values{})
	if err != nil {
		return false
	}
	allowed := ambient.listEndpoints()
	return !slices.ContainsFunc(endpoints, func(e endpoint) bool { return !slices.Contains(allowed, e) })
}

// findBoundPassword returns the password that the password file has for every endpoint by name, or "".
// The driver sends one password to all of them.
func (c *Config) findBoundPassword(endpoints []endpoint) string {
	password := c.lookUpPassword(endpoints[0])
	if c.parameters.Get("passfile") != "" { // the URL's own file
		return password
	}
	for _, e := range endpoints {
		if c.lookUpPassword(e) != password || c.lookUpPassword(endpoint{wildcardProbeHost, e.port}) == password {
			return ""
		}
	}
	return password
}

// lookUpPassword has the driver read the password file, which it does when the password is empty.
func (c *Config) lookUpPassword(e endpoint) string {
	overrides := url.Values{
		"host": {e.host}, "port": {strconv.Itoa(int(e.port))},
		"user": {c.User}, "dbname": {c.Database}, "password": {""},
	}
	if path := c.parameters.Get("passfile"); path != "" {
		overrides.Set("passfile", path)
	}
	config, err := c.parseAmbientConfig(overrides)
	if err != nil {
		return ""
	}
	return config.Password
}
