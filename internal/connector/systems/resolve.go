package systems

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file"
	"github.com/sluice/sluice/internal/connector/liveness"
	"github.com/sluice/sluice/internal/connector/mysql"
	"github.com/sluice/sluice/internal/connector/postgres"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/secret"
)

// ConnectionError is a connection that cannot be used as the definition gives it.
type ConnectionError struct {
	Name string
	Err  error
}

func (e *ConnectionError) Error() string { return fmt.Sprintf("connection %s: %v", e.Name, e.Err) }
func (e *ConnectionError) Unwrap() error { return e.Err }

// Environment is what an Agent gives a definition's connections.
type Environment struct {
	// Dir is where relative paths start.
	Dir string
	// Lookup gives the values of ${NAME}.
	Lookup func(name string) (string, bool)
	// Lender, if not nil, is the requestor whose connections to use.
	Lender connector.Lender
	// Confine is set for stored Solutions, and nil for a run in the foreground.
	Confine *connector.Confinement
	// Liveness is given to each database connection.
	Liveness liveness.Options
}

// Resolve returns what opens one of a Solution's connections. It connects to nothing.
func (e Environment) Resolve(solution definition.Solution, name string, access connector.Access) (connector.Config, error) {
	written := solution.Connections[name]
	c, err := written.Expand(e.Lookup)
	cfg := connector.Config{URL: c.URL, Dir: e.Dir, Schema: c.Schema, Access: access, Confine: e.Confine, Lender: e.Lender}
	if err == nil && e.Confine != nil {
		cfg.URL, err = confineURL(cfg, wholeVariable.MatchString(written.URL))
		cfg.Credentials = getAllowedCredentials(written.URL)
	}
	if err == nil {
		err = Check(cfg.URL)
	}
	if definition.IsAPI(cfg.URL) {
		cfg.API, cfg.UnexpandedAPI = &c, written
	}
	if err == nil {
		cfg.Text.Format = c.Format
		err = solution.CheckKeyScopes(name, cfg.URL, detectFormat(cfg))
	}
	if err != nil {
		return connector.Config{}, &ConnectionError{Name: name, Err: err}
	}
	cfg.Text = connector.TextFormat{
		Format: c.Format, Records: c.Records, Encoding: c.Encoding, Separator: c.SeparatorByte(), HeaderRow: c.HeaderRow, Sheet: c.Sheet,
		Notation: record.Notation{DateFormat: c.DateFormat}, Gzip: c.Gzip, Spreadsheet: c.Spreadsheet,
		HasQuotes: c.Quote == `"`, NoQuotes: c.Quote == definition.QuoteNone, MergedNumbers: c.MergedNumbers,
	}
	if c.Header != nil {
		cfg.Text.HasHeader, cfg.Text.NoHeader = *c.Header, !*c.Header
	}
	if cfg.Arrivals = (connector.Arrivals{Globs: c.Files, Settle: (*time.Duration)(c.Settle)}); c.FooterRows != nil {
		cfg.Text.FooterRows = cmp.Or(int(*c.FooterRows), connector.NoFooter)
	}
	cfg.NullZeroDates, cfg.RowSecurity, cfg.Liveness = c.ZeroDates == "null", c.RowSecurity, e.Liveness
	if c.Decimal != "" {
		cfg.Text.Notation.Point = c.Decimal[0]
	}
	return cfg, nil
}

// detectFormat returns "" for a connection that is not to files.
func detectFormat(cfg connector.Config) string {
	if !IsFiles(cfg.URL) {
		return ""
	}
	return file.DetectFormat(cfg)
}

var wholeVariable = regexp.MustCompile(`^\$\{\w+\}$`)

// variableHost matches a URL whose host is all of one variable's value, or lies within a leading variable.
var variableHost = regexp.MustCompile(`^(\w+://([^/?@]*@)?\$\{\w+\}(:\d+|:\$\{\w+\})?|\$\{\w+\})([/?]|$)`)

// getAllowedCredentials returns which of an Agent's credentials a stored URL may use. Variables are the operator's.
func getAllowedCredentials(writtenURL string) connector.Credentials {
	switch {
	case wholeVariable.MatchString(writtenURL):
		return connector.AllCredentials
	case variableHost.MatchString(writtenURL):
		return connector.HostCredentials
	default:
		return connector.BoundCredentials
	}
}

// confineURL refuses a URL that names a file out of bounds, before anything has read it.
// The certificates of a server's URL that the Agent's operator gave whole may be anywhere.
func confineURL(cfg connector.Config, fromOperator bool) (string, error) {
	switch scheme, _, _ := strings.Cut(cfg.URL, ":"); {
	case scheme == "file" || scheme == "sqlite":
		_, err := cfg.Path()
		return cfg.URL, err
	case fromOperator, definition.IsAPI(cfg.URL):
		return cfg.URL, nil
	case scheme == "mysql":
		return mysql.ConfineURL(cfg)
	default:
		return postgres.ConfineURL(cfg)
	}
}

// Digest is the same only for configurations that lead to the same places. It reveals no password.
func Digest(configs ...connector.Config) string {
	hash := xxhash.New()
	for _, c := range configs {
		_, _ = fmt.Fprintf(hash, "%q", []string{secret.MaskURL(c.URL), c.Schema, c.Dir})
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}
