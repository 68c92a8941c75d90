package api

import (
	"context"
	"net/http"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
)

type namedPool struct {
	Name string `path:"name" doc:"The Service package's name."`
}

func (s server) poolRoutes() {
	handle(s, route{method: http.MethodGet, path: "/pools", id: "listPools", summary: "List the packages' pools, with their figures", role: access.Viewer},
		func(ctx context.Context, _ *struct{}) (*reply[[]control.Pool], error) { return answer(s.Pools(ctx)) })
	handle(s, route{method: http.MethodGet, path: "/pools/{name}", id: "getPool", summary: "Get a pool's limits and figures", role: access.Viewer},
		func(ctx context.Context, in *namedPool) (*reply[control.Pool], error) {
			return answer(s.FreshPool(ctx, in.Name))
		})
	handle(s, route{method: http.MethodPost, path: "/pools/{name}/clear", id: "clearPool", summary: "Discard a pool's requestors", role: access.Operator},
		func(ctx context.Context, in *namedPool) (*reply[control.Pool], error) {
			return answer(s.ClearPool(ctx, in.Name))
		})
}
