package definition

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// TypePackage is the type of a Service package.
const TypePackage = "package"

// DefaultTimeout is the time limit of a service that sets none.
const DefaultTimeout = 15 * time.Second

// DescriptionPath is where a package describes itself, so no service may answer there.
const DescriptionPath = "/openapi.json"

// Service takes one request or message through its Blocks. It has either Request or Message.
type Service struct {
	Name    string    `json:"name"`
	Request *Endpoint `json:"request,omitempty"`
	Message *Endpoint `json:"message,omitempty"`
	Blocks  []Block   `json:"blocks"`
	// Public overrides the package's.
	Public *bool `json:"public,omitempty"`
	// Timeout limits the time that it holds a requestor. 0 means DefaultTimeout.
	Timeout Duration `json:"timeout,omitempty"`
}

// Endpoint is where a service answers, and what it takes.
type Endpoint struct {
	Method string `json:"method,omitempty"`
	// Path follows /services/PACKAGE. A segment such as {id} is a field.
	Path   string           `json:"path,omitempty"`
	Fields map[string]Field `json:"fields,omitempty"`
}

// Field is one value that a caller gives.
type Field struct {
	Type     string `json:"type"`
	Optional bool   `json:"optional,omitempty"`
}

// Reply answers a request, and ends it.
type Reply struct {
	Status int     `json:"status,omitempty"`
	Body   Formula `json:"body,omitempty"`
}

// Code returns the status, which by default says whether there is a body.
func (r Reply) Code() int {
	if r.Body == "" {
		return cmp.Or(r.Status, http.StatusNoContent)
	}
	return cmp.Or(r.Status, http.StatusOK)
}

// Endpoint returns the service's Request or Message with its defaults, and with the path's fields among the rest.
func (s Service) Endpoint() Endpoint {
	given, method := s.Request, http.MethodGet
	if s.Message != nil {
		given, method = s.Message, http.MethodPost
	}
	e := Endpoint{Method: cmp.Or(strings.ToUpper(given.Method), method), Path: cmp.Or(given.Path, "/"+s.Name), Fields: map[string]Field{}}
	for _, segment := range e.Segments() {
		if name, isField := FieldIn(segment); isField {
			e.Fields[name] = Field{Type: "text"}
		}
	}
	maps.Copy(e.Fields, given.Fields)
	return e
}

// Segments returns the parts of the path between its slashes.
func (e Endpoint) Segments() []string { return strings.Split(strings.TrimPrefix(e.Path, "/"), "/") }

// Names returns those of the fields, sorted.
func (e Endpoint) Names() []string { return slices.Sorted(maps.Keys(e.Fields)) }

// FieldIn returns the field that a segment of a path stands for, if it does.
func FieldIn(segment string) (name string, isField bool) {
	name, opens := strings.CutPrefix(segment, "{")
	name, closes := strings.CutSuffix(name, "}")
	return name, opens && closes
}

// TimeLimit returns Timeout or its default.
func (s Service) TimeLimit() time.Duration { return cmp.Or(time.Duration(s.Timeout), DefaultTimeout) }

// Walk visits every Block, as Map.Walk does.
func (s Service) Walk(visit func(Block)) { walk(s.Blocks, visit) }

// IsPublic reports whether one of the package's services answers without a token.
func (s Solution) IsPublic(service Service) bool { return *cmp.Or(service.Public, &s.Public) }
