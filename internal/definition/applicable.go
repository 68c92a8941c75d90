package definition

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/secret"
)

// DefaultAgent is the Agent inside the Cloud, which runs the Solutions that name no other.
const DefaultAgent = "default"

// AgentName returns the Agent that runs the Solution once it is applied.
func (s Solution) AgentName() string { return cmp.Or(s.Agent, DefaultAgent) }

// CheckAgentName says why an Agent cannot have a name.
func CheckAgentName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the Agent's name %.120q must be at most 100 lower-case letters, digits and hyphens", name)
	}
	return nil
}

// IsOwnVariable reports whether an environment variable is Sluice's own, which no applied Solution may read.
func IsOwnVariable(name string) bool {
	return slices.ContainsFunc([]string{"SLUICE_", "SENDGRID_", "TEMPORAL_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// CheckApplicable is what Validate adds for a file that is to be stored whole, shown to viewers and run on an Agent.
func (f *File) CheckApplicable() error {
	if err := CheckAgentName(f.AgentName()); err != nil {
		return f.Errorf("agent", "%v", err)
	}
	const instead = "put it in a variable of the Agent's environment, and write ${NAME} in its place"
	quotes := secret.QuotesPassword // with no API, a link with ?key= is only data
	for _, name := range slices.Sorted(maps.Keys(f.Connections)) {
		connection, at := f.Connections[name], "connections/"+name+"/url"
		if IsAPI(connection.URL) || connection.hasAPIKeys() {
			quotes = secret.QuotesKey
		}
		switch key := connection.outright(); key {
		case "":
		case "url":
			return f.Errorf(at, "connection %s has a password in its URL, or a value that may be a key, "+
				"which would be stored (shown as %s in %s): %s",
				name, secret.Hidden, secret.RedactURL(connection.URL), instead)
		default:
			return f.Errorf("connections/"+name+"/"+key,
				"connection %s has a secret in %s, or a value that may be one, which would be stored: %s",
				name, nameOf(key), instead)
		}
		var own string
		_, _ = connection.Expand(func(variable string) (string, bool) {
			if IsOwnVariable(variable) {
				own = variable
			}
			return "", true
		})
		if own != "" {
			return f.Errorf(at, "connection %s reads %s, and an applied Solution may not read Sluice's own variables: use another name", name, own)
		}
	}
	for i, line := range strings.Split(f.Text, "\n") { // a comment, or a value that another overrides
		if quotes(line) || hasURLSettingWithKey(line) {
			return &Error{File: f.Path, Line: i + 1, Message: "this line has a URL with a password, which would be stored: remove it, or " + instead}
		}
	}
	return nil
}

var urlSetting = regexp.MustCompile(`\burl:\s*["']?(https?://[^\s"',]*[^\s"',}])`)

// hasURLSettingWithKey reports whether line sets url to an HTTP URL that may hold a key, as a disabled setting does.
func hasURLSettingWithKey(line string) bool {
	match := urlSetting.FindStringSubmatch(variable.ReplaceAllString(line, ""))
	return match != nil && len(secret.FindKeys(match[1])) > 0
}
