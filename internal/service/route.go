package service

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping"
)

// route is where one service answers.
type route struct {
	*mapping.Service
	method, path string
	public       bool
	segments     []string
	// inPath holds, for each of the Fields, the place of its segment, or -1.
	inPath []int
}

// anySegment stands in a route's segments for a field. It sorts after every word.
const anySegment = "\xff"

// routesOf puts a word before a field, so that /customers/new is tried before /customers/{id}.
func routesOf(def definition.Solution, engine *mapping.Package) []*route {
	var routes []*route
	for _, s := range engine.Services {
		e := s.Endpoint()
		r := &route{Service: s, method: e.Method, path: e.Path, public: def.IsPublic(s.Service), segments: e.Segments()}
		for _, field := range s.Fields {
			at := slices.Index(r.segments, "{"+field.Name+"}")
			if r.inPath = append(r.inPath, at); at >= 0 {
				r.segments[at] = anySegment
			}
		}
		routes = append(routes, r)
	}
	slices.SortStableFunc(routes, func(a, b *route) int { return slices.Compare(a.segments, b.segments) })
	return routes
}

func (r *route) matches(segments []string) bool {
	return slices.EqualFunc(r.segments, segments, func(want, got string) bool { return want == got || (want == anySegment && got != "") })
}

// split returns the package that a URL names, and appends the segments of the rest. An escaped slash stays within its segment.
func split(u *url.URL, segments []string) (pkg string, _ []string) {
	path := u.Path
	if u.RawPath != "" {
		path = u.EscapedPath()
	}
	pkg, rest, _ := strings.Cut(strings.TrimPrefix(path, Prefix), "/")
	for segment := range strings.SplitSeq(rest, "/") {
		if u.RawPath != "" {
			segment, _ = url.PathUnescape(segment) // EscapedPath is well formed
		}
		segments = append(segments, segment)
	}
	return pkg, segments
}

// route returns the one for a request, or else those that have its path and another method.
func (p *hosted) route(method string, segments []string) (found *route, others []*route) {
	if method == http.MethodHead {
		method = http.MethodGet
	}
	for _, r := range p.routes {
		switch {
		case !r.matches(segments):
		case r.method == method:
			return r, nil
		default:
			others = append(others, r)
		}
	}
	return nil, others
}

func isPublic(r *route) bool { return r.public }

func methodsOf(routes []*route) string {
	var methods []string
	for _, r := range routes {
		if methods = append(methods, r.method); r.method == http.MethodGet {
			methods = append(methods, http.MethodHead)
		}
	}
	slices.Sort(methods)
	return strings.Join(slices.Compact(methods), ", ")
}
