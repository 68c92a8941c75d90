package api

import (
	"context"
	"net/http"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
)

// Named is the Solution in a path.
type Named struct {
	Name string `path:"name" doc:"The Solution's name."`
}

func (s server) solutionRoutes() {
	handle(s, route{method: http.MethodGet, path: "/solutions", id: "listSolutions", summary: "List the Solutions, with their status", role: access.Viewer},
		func(ctx context.Context, in *struct{ Paging }) (*page[control.Solution], error) {
			return pageOf(in.Paging, func(p control.Page) (control.List[control.Solution], error) { return s.Solutions(ctx, p) })
		})
	handle(s, route{method: http.MethodGet, path: "/solutions/{name}", id: "getSolution", summary: "Get a Solution's status", role: access.Viewer},
		func(ctx context.Context, in *Named) (*reply[control.Solution], error) {
			return answer(s.Solution(ctx, in.Name))
		})
	handle(s, route{
		method: http.MethodPut, path: "/solutions/{name}", id: "applySolution", summary: "Apply a definition", role: access.Admin,
		largestBody: definition.MaxFileSize + 1, // the library refuses a body that reaches its limit
	}, s.apply)
	handle(s, route{method: http.MethodDelete, path: "/solutions/{name}", id: "removeSolution", summary: "Remove a Solution", role: access.Admin},
		func(ctx context.Context, in *Named) (*reply[control.Removed], error) {
			return answer(s.Remove(ctx, in.Name))
		})
	for verb, paused := range map[string]bool{"pause": true, "unpause": false} {
		handle(s, route{method: http.MethodPost, path: "/solutions/{name}/" + verb, id: verb + "Solution", summary: "A schedule or a package's services: " + verb, role: access.Operator},
			func(ctx context.Context, in *Named) (*reply[control.Solution], error) {
				return answer(s.SetPaused(ctx, in.Name, paused))
			})
	}
	handle(s, route{method: http.MethodGet, path: "/solutions/{name}/revisions", id: "listRevisions", summary: "List a Solution's revisions, newest first", role: access.Viewer},
		func(ctx context.Context, in *struct {
			Named
			Paging
		}) (*page[control.Revision], error) {
			return pageOf(in.Paging, func(p control.Page) (control.List[control.Revision], error) { return s.Revisions(ctx, in.Name, p) })
		})
	handle(s, route{method: http.MethodGet, path: "/solutions/{name}/revisions/{revision}", id: "getRevision", summary: "Get a revision's text", role: access.Viewer},
		func(ctx context.Context, in *struct {
			Named
			Revision int64 `path:"revision"`
		}) (*reply[control.Revision], error) {
			return answer(s.Revision(ctx, in.Name, in.Revision))
		})
	handle(s, route{method: http.MethodGet, path: "/agents", id: "listAgents", summary: "List the Agents, with when each was last seen", role: access.Viewer},
		func(ctx context.Context, _ *struct{}) (*reply[[]control.Agent], error) { return answer(s.Agents(ctx)) })
}

type applyRequest struct {
	Named
	RawBody []byte `contentType:"application/yaml"`
}

type applyReply struct {
	Status int
	Body   control.Applied
}

func (s server) apply(ctx context.Context, in *applyRequest) (*applyReply, error) {
	file, err := definition.Parse("definition", in.RawBody)
	if err == nil && file.Name != in.Name {
		err = file.Errorf("name", "the name is %s, and the path says %.120q", file.Name, in.Name)
	}
	if err != nil {
		return nil, err
	}
	applied, err := s.Apply(ctx, caller(ctx), file)
	if err != nil {
		return nil, err
	}
	if applied[0].Change == control.Created {
		return &applyReply{Status: http.StatusCreated, Body: applied[0]}, nil
	}
	return &applyReply{Status: http.StatusOK, Body: applied[0]}, nil
}
