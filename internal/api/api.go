// Package api is the HTTP face of package control.
package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/workflows/wire"
)

// Prefix begins every path.
const Prefix = "/api/v1"

const (
	timeLimit = 30 * time.Second
	// largestBody is for all but a definition.
	largestBody = 64 << 10
)

type server struct {
	*control.Control
	api huma.API
	// queryParameters holds the parameter names of each route, by its ServeMux pattern.
	queryParameters map[string][]string
}

// New returns the API. Its requests must have passed an access.Guard.
func New(c *control.Control, version string) http.Handler {
	config := huma.DefaultConfig("Sluice", version)
	// The library's page of documentation loads scripts from another host, and its links to schemas would change every answer.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Servers = []*huma.Server{{URL: Prefix}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[wire.Time](), reflect.TypeFor[nullableTime]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[record.Value](), reflect.TypeFor[any]())
	mux := http.NewServeMux()
	s := server{Control: c, api: humago.NewWithPrefix(mux, Prefix, config), queryParameters: map[string][]string{}}
	s.api.OpenAPI().OnAddOperation = append(s.api.OpenAPI().OnAddOperation, func(_ *huma.OpenAPI, added *huma.Operation) {
		s.queryParameters[added.Method+" "+Prefix+added.Path] = listQueryParameters(added)
	})
	s.solutionRoutes()
	s.runRoutes()
	s.registerTickRoutes()
	s.recordRoutes()
	s.poolRoutes()
	s.userRoutes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, pattern := mux.Handler(r)
		if pattern == "" {
			unrouted(mux, w, r)
			return
		}
		if err := validateQuery(r.URL.RawQuery, s.queryParameters[pattern]); err != nil {
			problem.Write(w, http.StatusBadRequest, err.Error())
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), timeLimit)
		defer cancel()
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(2 * timeLimit)) // a test's recorder has none
		mux.ServeHTTP(w, r.WithContext(ctx))
	})
}

// unrouted gives the 404 or 405 that the mux would, as problem details.
func unrouted(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL}); pattern != "" {
			w.Header().Add("Allow", method)
		}
	}
	if w.Header().Get("Allow") != "" {
		problem.Write(w, http.StatusMethodNotAllowed, "This path takes only the methods in the header Allow.")
		return
	}
	problem.Write(w, http.StatusNotFound, "The API has no such path. "+Prefix+"/openapi.json lists them.")
}

type nullableTime time.Time

func (nullableTime) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true}
}

// route is one operation.
type route struct {
	method, path, id, summary string
	role                      access.Role
	// status is that of success, if it is not 200 or 204.
	status int
	// largestBody is 0 for the usual limit.
	largestBody int64
}

// handle adds a route, which checks the role before it reads the request.
func handle[In, Out any](s server, r route, do func(ctx context.Context, in *In) (*Out, error)) {
	needs := fmt.Sprintf("This needs the role %s.", r.role)
	authorize := func(ctx huma.Context, next func(huma.Context)) {
		if role := access.CallerOf(ctx.Context()).Role; !role.Includes(r.role) {
			_ = huma.WriteErr(s.api, ctx, http.StatusForbidden, fmt.Sprintf("%s Yours is %s.", needs, role)) // the caller may have gone
			return
		}
		next(ctx)
	}
	huma.Register(s.api, huma.Operation{
		Method: r.method, Path: r.path, OperationID: r.id, Summary: r.summary, Description: needs, DefaultStatus: r.status,
		MaxBodyBytes: cmp.Or(r.largestBody, largestBody), Middlewares: huma.Middlewares{authorize},
	}, func(ctx context.Context, in *In) (*Out, error) {
		out, err := do(ctx, in)
		if err != nil {
			return nil, s.refusal(ctx, r, err)
		}
		return out, nil
	})
}

// refusal keeps the words of a failure for the log, since they may name what is behind the Cloud.
func (s server) refusal(ctx context.Context, r route, err error) error {
	status := control.StatusOf(ctx, err)
	if status < http.StatusInternalServerError {
		return huma.NewError(status, err.Error())
	}
	s.Warn(fmt.Errorf("%s %s: %w", r.method, r.path, err))
	if status == http.StatusServiceUnavailable {
		return huma.Error503ServiceUnavailable(fmt.Sprintf("Temporal or the store did not answer within the limit of %s. The request may still take effect.", timeLimit))
	}
	return huma.Error500InternalServerError("The request failed. The Cloud's log has the cause.")
}

// reply is an answer that is only a body.
type reply[T any] struct{ Body T }

func answer[T any](body T, err error) (*reply[T], error) { return &reply[T]{Body: body}, err }

// given returns a body that may have been left out.
func given[T any](body *T) T { return *cmp.Or(body, new(T)) }

func caller(ctx context.Context) string { return access.CallerOf(ctx).Email }
