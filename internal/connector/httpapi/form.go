package httpapi

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// encode returns a request's body, which is JSON, as a form if the headers ask for that.
func (s *Session) encode(r request) ([]byte, error) {
	kind := cmp.Or(r.headers.Get("Content-Type"), s.server.headers.Get("Content-Type"))
	switch {
	case r.body == nil || !strings.HasPrefix(strings.ToLower(kind), "application/x-www-form-urlencoded"):
		return r.body, nil
	case r.body[0] != '{':
		return nil, connector.Rejected(errors.New("the body of a form must be an object"))
	}
	var form []param
	for name, member := range record.JSONMembers(string(r.body)) {
		form = appendField(form, name, member)
	}
	return []byte(joinQuery(form)), nil
}

// appendField names what is nested as items[0][price]. A form has no null, so that is sent as empty.
func appendField(form []param, name, value string) []param {
	switch {
	case value == "null":
		return append(form, newParam(name, ""))
	case value[0] == '"':
		return append(form, newParam(name, record.FromJSON(value).Raw()))
	case value[0] != '{' && value[0] != '[':
		return append(form, newParam(name, value))
	}
	index := 0
	for inner, member := range record.JSONMembers(value) {
		if value[0] == '[' {
			inner, index = strconv.Itoa(index), index+1
		}
		form = appendField(form, name+"["+inner+"]", member)
	}
	return form
}
