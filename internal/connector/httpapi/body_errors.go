package httpapi

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/record"
)

var errorStatus = regexp.MustCompile(`^"?[45]\d\d\b`)

// reportsError reports whether an answer says that the request failed, whatever its status.
func reportsError(body string) bool {
	if !strings.HasPrefix(body, "{") {
		return false
	}
	for name, member := range record.JSONMembers(body) {
		if isErrorMember(name, member) || isFailureFlag(name, member) {
			return true
		}
	}
	return false
}

func isErrorMember(name, value string) bool {
	return slices.Contains([]string{"error", "errors", "odata.error"}, strings.ToLower(name)) && !isBlank(value)
}

func isFailureFlag(name, value string) bool {
	switch strings.ToLower(name) {
	case "ok", "success":
		return value == "false"
	case "status":
		return strings.EqualFold(value, `"error"`)
	default:
		return false
	}
}

// findErrors returns the parts of a JSON value that describe errors, such as the failed items of a batch.
func findErrors(value string) []string { return appendErrors(nil, value, 0) }

func appendErrors(found []string, value string, depth int) []string {
	const maxDepth = 5
	if value == "" || value[0] != '{' && value[0] != '[' || depth > maxDepth {
		return found
	}
	initialCount, hasFailed := len(found), false
	for name, member := range record.JSONMembers(value) {
		isStatus := slices.Contains([]string{"status", "statuscode"}, punctuation.Replace(strings.ToLower(name)))
		switch {
		case isErrorMember(name, member) && member != "true":
			found = append(found, name+": "+member)
		case isErrorMember(name, member), isFailureFlag(name, member), isStatus && errorStatus.MatchString(member):
			hasFailed = true
		default:
			found = appendErrors(found, member, depth+1)
		}
	}
	if hasFailed && len(found) == initialCount {
		return append(found, joinScalarMembers(value))
	}
	return found
}

// joinScalarMembers returns the members of object that are not arrays or objects, among which is its message.
func joinScalarMembers(object string) string {
	var members []string
	for name, member := range record.JSONMembers(object) {
		if member[0] != '{' && member[0] != '[' {
			members = append(members, name+": "+member)
		}
	}
	return strings.Join(members, ", ")
}

// extractErrors returns the errors in a JSON body, or the body itself if it has none or is not JSON.
func extractErrors(body []byte) []byte {
	parsed, err := document.Parse(body)
	if err != nil {
		return body
	}
	found := findErrors(parsed)
	if len(found) == 0 {
		return body
	}
	return []byte(strings.Join(found, "; "))
}
