package definition

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/record"

	"github.com/sluice/sluice/pool/limits"
)

// longestTimeout bounds a service's time limit, which has to end inside a lease on the pool.
const longestTimeout = Duration(10 * time.Minute)

var (
	methods          = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	validServiceName = regexp.MustCompile(`^\w[\w-]{0,99}$`)
	validSegment     = regexp.MustCompile(`^[\w.~:@-]*[\w~:@-][\w.~:@-]*$`)
)

// IsName reports whether a Solution or a package could have the name.
func IsName(name string) bool { return validName.MatchString(name) }

// validatePoolUse checks the keys by which a Solution's runs go through a package's pool.
func (f *File) validatePoolUse() error {
	switch {
	case f.ServicePackage == "" && f.MaxWait != nil:
		return f.Errorf("max_wait", "max_wait needs service_package: it is how long a run waits for a place in that pool")
	case f.ServicePackage != "" && (!validName.MatchString(f.ServicePackage) || f.ServicePackage == f.Name):
		return f.Errorf("service_package", "service_package must be the name of a package, not %q", f.ServicePackage)
	default:
		return nil
	}
}

func (f *File) validatePackage() error {
	if broken, is := errors.AsType[*limits.Error](f.Limits().Validate()); is {
		return f.Errorf("pool/"+broken.Key, "%v", broken)
	}
	named, routes := map[string]bool{}, map[string]string{}
	for i, s := range f.Services {
		at := fmt.Sprintf("services/%d", i)
		if err := f.validateService(at, s); err != nil {
			return err
		}
		route := s.Endpoint().route()
		switch other := routes[route]; {
		case named[s.Name]:
			return f.Errorf(at+"/name", "two services are named %q", s.Name)
		case other != "":
			return f.Errorf(at+"/"+s.kind(), "%s and %s would both answer %s", other, s.Name, route)
		}
		named[s.Name], routes[route] = true, s.Name
	}
	return nil
}

func (s Service) kind() string {
	if s.Message != nil {
		return "message"
	}
	return "request"
}

// route is the same for endpoints that no request could tell apart.
func (e Endpoint) route() string {
	segments := e.Segments()
	for i, segment := range segments {
		if _, isField := FieldIn(segment); isField {
			segments[i] = "{…}"
		}
	}
	return e.Method + " /" + strings.Join(segments, "/")
}

func (f *File) validateService(at string, s Service) error {
	switch err := f.validateKeys(at, "a service", s); {
	case err != nil:
		return err
	case !validServiceName.MatchString(s.Name):
		return f.Errorf(at+"/name", "a service's name must be at most 100 letters, digits, hyphens and _, not %.120q", s.Name)
	case (s.Request == nil) == (s.Message == nil):
		return f.Errorf(at, "a service needs either request or message, such as request: {method: GET, path: /%s}", s.Name)
	case s.Timeout > longestTimeout, s.Timeout == 0 && f.lines[at+"/timeout"] > 0:
		return f.Errorf(at+"/timeout", "timeout must be more than 0 and at most %s", longestTimeout)
	}
	return cmp.Or(f.validateEndpoint(at+"/"+s.kind(), s), f.validateBlocks(at+"/blocks", s.Blocks, setting{service: s.kind()}))
}

func (f *File) validateEndpoint(at string, s Service) error {
	e := s.Endpoint()
	switch {
	case !slices.Contains(methods, e.Method):
		return f.Errorf(at+"/method", "method must be one of %s, not %q", strings.Join(methods, ", "), e.Method)
	case s.Message != nil && e.Method == http.MethodGet:
		return f.Errorf(at+"/method", "a message cannot come by GET, which callers take to change nothing")
	case !strings.HasPrefix(e.Path, "/"):
		return f.Errorf(at+"/path", "path must start with /")
	case e.Path == DescriptionPath:
		return f.Errorf(at+"/path", "%s is where the package describes itself: choose another path", e.Path)
	}
	inPath := map[string]bool{}
	for _, segment := range e.Segments() {
		name, isField := FieldIn(segment)
		switch {
		case e.Path == "/":
		case !isField && !validSegment.MatchString(segment), isField && name == "":
			return f.Errorf(at+"/path", "between its slashes, a path takes a word or one {field}, not %q", segment)
		case isField && inPath[name]:
			return f.Errorf(at+"/path", "the path has the field %s twice", name)
		case isField && e.Fields[name].Optional:
			return f.Errorf(at+"/fields/"+name, "%s is in the path, so it cannot be optional", name)
		}
		inPath[name] = inPath[name] || isField
	}
	for _, name := range e.Names() {
		if _, err := record.ParseType(e.Fields[name].Type); err != nil {
			return f.Errorf(at+"/fields/"+name, "%s: %v", name, err)
		}
	}
	return nil
}

// setting is what surrounds a Block.
type setting struct {
	inLoop bool
	// service is "request" or "message", or empty in a Map.
	service string
}

func (s setting) looping() setting { return setting{inLoop: true, service: s.service} }

func (f *File) validateReply(at string, r Reply, in setting) error {
	switch code := r.Code(); {
	case in.service == "":
		return f.Errorf(at, "reply belongs in a service: a Map has nobody to answer")
	case in.service == "message":
		return f.Errorf(at, "a message has been answered with 202 before its Blocks run: to reply, write request in place of message")
	case code < http.StatusOK || code > 599:
		return f.Errorf(at+"/status", "status must be from 200 to 599")
	case r.Body != "" && (code == http.StatusNoContent || code == http.StatusResetContent || code == http.StatusNotModified):
		return f.Errorf(at+"/body", "a reply with status %d has no body", code)
	default:
		return nil
	}
}
