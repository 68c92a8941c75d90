package sqldb

import (
	"fmt"
	"net"
	"net/url"
	"strings"
)

// ParseURL reads the URL of a system's server. It never quotes the URL: in a malformed one, nobody can tell which part is the password.
func ParseURL(text, system, example string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || !strings.HasPrefix(text, u.Scheme+"://") || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, Malformed(system, example)
	}
	return u, nil
}

// Malformed is ParseURL's error.
func Malformed(system, example string) error {
	return fmt.Errorf("the %s URL is malformed: write it like %s, and percent-encode any / ? # @ or %% in a password", system, example)
}

// ServerName is the same for each way to spell a host, and the local host. The folder of a socket keeps its case.
func ServerName(host, port string) string {
	switch {
	case host == "127.0.0.1" || host == "::1":
		host = "localhost"
	case !strings.HasPrefix(host, "/"):
		host = strings.ToLower(host)
	}
	return net.JoinHostPort(host, port)
}
