package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
)

const connectTimeout = 10 * time.Second

// The settings of a URL have the names of the mysql command's options. The driver's own are not passed on,
// since some would let the server read files or change how values are read.
var (
	fileSettings = []string{"socket", "ssl-ca", "ssl-cert", "ssl-key"}
	settings     = append([]string{"connect-timeout", "ssl-mode"}, fileSettings...)
	sslModes     = []string{"disabled", "preferred", "required", "verify_ca", "verify_identity"}
)

// address is a URL taken apart.
type address struct {
	*url.URL
	settings url.Values
	sslMode  string
	timeout  time.Duration
}

// CheckURL says why Open could not use a URL. It reads no file.
func CheckURL(text string) error {
	_, err := parseURL(text)
	return err
}

func parseURL(text string) (*address, error) {
	const name, example = "MySQL", "mysql://user@host:3306/database"
	u, err := sqldb.ParseURL(text, name, example)
	if err != nil {
		return nil, err
	}
	a := &address{URL: u, timeout: connectTimeout}
	if a.settings, err = url.ParseQuery(u.RawQuery); err != nil {
		return nil, sqldb.Malformed(name, example)
	}
	for key := range maps.Keys(a.settings) {
		if !slices.Contains(settings, key) {
			return nil, fmt.Errorf("the MySQL URL has an unknown setting: it takes only %s", strings.Join(settings, ", "))
		}
	}
	if a.settings.Has("connect-timeout") {
		seconds, err := strconv.ParseUint(a.settings.Get("connect-timeout"), 10, 16)
		if a.timeout = time.Duration(seconds) * time.Second; err != nil || seconds == 0 {
			return nil, errors.New("the MySQL URL's connect-timeout must be a number of seconds")
		}
	}
	switch a.sslMode = strings.ToLower(a.settings.Get("ssl-mode")); {
	case a.sslMode == "" && a.settings.Has("ssl-ca"):
		a.sslMode = "verify_ca"
	case a.sslMode == "" && a.settings.Has("socket"):
		a.sslMode = "disabled"
	case a.sslMode == "":
		a.sslMode = "preferred"
	case !slices.Contains(sslModes, a.sslMode):
		return nil, fmt.Errorf("the MySQL URL's ssl-mode must be one of %s", strings.Join(sslModes, ", "))
	}
	switch {
	case a.settings.Has("ssl-cert") != a.settings.Has("ssl-key"):
		return nil, errors.New("the MySQL URL needs ssl-cert and ssl-key together")
	case a.sslMode == "verify_ca" && !a.settings.Has("ssl-ca"):
		return nil, errors.New("the MySQL URL's ssl-mode verify_ca needs ssl-ca: for a public authority, use verify_identity")
	case a.settings.Has("ssl-ca") && !strings.HasPrefix(a.sslMode, "verify"):
		return nil, errors.New("the MySQL URL has ssl-ca, and an ssl-mode that would not use it")
	}
	return a, nil
}

// ConfineURL checks the local files that a URL's settings name, and reads none. It returns the URL with their paths made absolute.
func ConfineURL(cfg connector.Config) (string, error) {
	a, err := parseURL(cfg.URL)
	if err != nil {
		return "", err
	}
	if err := a.locate(cfg); err != nil {
		return "", err
	}
	a.RawQuery = a.settings.Encode()
	return a.String(), nil
}

func (a *address) locate(cfg connector.Config) error {
	for _, key := range fileSettings {
		if a.settings.Has(key) {
			path, err := cfg.Locate(a.settings.Get(key))
			if err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			a.settings.Set(key, path)
		}
	}
	return nil
}

func (a *address) host() string { return cmp.Or(strings.ToLower(a.Hostname()), "localhost") }

func (a *address) port() string { return cmp.Or(a.Port(), "3306") }

func (a *address) server() string {
	return "mysql://" + cmp.Or(a.settings.Get("socket"), sqldb.ServerName(a.host(), a.port()))
}

func (a *address) config() (cfg *mysql.Config, err error) {
	cfg = mysql.NewConfig()
	cfg.Net, cfg.Addr = "tcp", net.JoinHostPort(a.host(), a.port())
	if a.settings.Has("socket") {
		cfg.Net, cfg.Addr = "unix", a.settings.Get("socket")
	}
	cfg.User, cfg.DBName = a.User.Username(), strings.TrimPrefix(a.Path, "/")
	cfg.Passwd, _ = a.User.Password()
	cfg.MaxAllowedPacket, cfg.ClientFoundRows, cfg.Logger = 0, true, new(mysql.NopLogger) // 0 asks the server
	cfg.AllowFallbackToPlaintext = a.sslMode == "preferred"
	if a.sslMode != "disabled" {
		cfg.TLS, err = a.tls()
	}
	return cfg, err
}

func (a *address) tls() (*tls.Config, error) {
	cfg := &tls.Config{ServerName: a.host(), InsecureSkipVerify: a.sslMode != "verify_identity"} //nolint:gosec // as ssl-mode asks
	if path := a.settings.Get("ssl-ca"); path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		if cfg.RootCAs = x509.NewCertPool(); !cfg.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("ssl-ca: %s holds no certificate", path)
		}
	}
	if a.settings.Has("ssl-cert") {
		pair, err := tls.LoadX509KeyPair(a.settings.Get("ssl-cert"), a.settings.Get("ssl-key"))
		if err != nil {
			return nil, fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		cfg.Certificates = []tls.Certificate{pair}
	}
	if a.sslMode == "verify_ca" {
		cfg.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: cfg.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return cfg, nil
}
