package api

import (
	"context"
	"net/http"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/workflows/wire"
)

func (s server) registerTickRoutes() {
	handle(s, route{
		method: http.MethodGet, path: "/solutions/{name}/skipped-ticks", id: "listSkippedTicks",
		summary: "List the ticks of a Solution's schedule that started no run, newest first", role: access.Viewer,
	}, func(ctx context.Context, in *struct {
		Named
		Paging
	}) (*page[wire.SkippedTicks], error) {
		return pageOf(in.Paging, func(p control.Page) (control.List[wire.SkippedTicks], error) {
			return s.ListSkippedTicks(ctx, in.Name, p)
		})
	})
}
