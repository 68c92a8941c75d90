package api

import (
	"context"
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// StartRequest is the body of a start.
type StartRequest struct {
	Resume   bool    `json:"resume,omitempty" doc:"Go on from where the last run stopped or failed."`
	LastRun  *string `json:"lastRun,omitempty" doc:"Start only if the last run has this ID; if empty, only if there is none."`
	TakeOver bool    `json:"takeOver,omitempty" doc:"Claim tables that another installation loads from another source."`
}

// StopRequest is the body of a stop.
type StopRequest struct {
	Reason string `json:"reason,omitempty" maxLength:"2000" doc:"Why, for the history and the mail."`
	Force  bool   `json:"force,omitempty" doc:"Cancel the operation under way and roll it back."`
	Run    string `json:"run,omitempty" minLength:"1" doc:"Stop only the run with this ID."`
}

// RunFilter is the parameters of a list of runs.
type RunFilter struct {
	Paging
	Result wire.Result `query:"result" enum:"InProgress,CompletedSuccessfully,CompletedWithErrors,FatalError,Stopped"`
	From   time.Time   `query:"from" doc:"Only runs that started at this time or later."`
	Until  time.Time   `query:"until" doc:"Only runs that started before this time."`
}

// accepted is the answer to a request that a run is yet to carry out.
type accepted struct {
	Location string `header:"Location" doc:"Where to follow the run."`
	Body     wire.Run
}

func accept(run wire.Run, err error) (*accepted, error) {
	return &accepted{Location: Prefix + "/runs/" + run.ID, Body: run}, err
}

func (s server) runRoutes() {
	handle(s, route{method: http.MethodPost, path: "/solutions/{name}/start", id: "startSolution", summary: "Start a run", role: access.Operator, status: http.StatusAccepted},
		func(ctx context.Context, in *struct {
			Named
			Body *StartRequest
		}) (*accepted, error) {
			body := given(in.Body)
			start := wire.Start{Solution: in.Name, Resume: body.Resume, TakeOver: body.TakeOver, By: caller(ctx)}
			if body.LastRun != nil {
				return accept(s.StartAfter(ctx, *body.LastRun, start))
			}
			return accept(s.Start(ctx, start))
		})
	handle(s, route{
		method: http.MethodPost, path: "/solutions/{name}/stop", id: "stopSolution", summary: "Stop the run, and mail the token's owner once it has ended",
		role: access.Operator, status: http.StatusAccepted,
	}, func(ctx context.Context, in *struct {
		Named
		Body *StopRequest
	}) (*accepted, error) {
		body := given(in.Body)
		return accept(s.Stop(ctx, in.Name, body.Run, wire.Stop{By: caller(ctx), Reason: body.Reason, Force: body.Force}))
	})
	handle(s, route{method: http.MethodGet, path: "/solutions/{name}/history", id: "listHistory", summary: "List a Solution's runs, newest first", role: access.Viewer},
		func(ctx context.Context, in *struct {
			Named
			RunFilter
		}) (*page[wire.Run], error) {
			return s.history(ctx, in.Name, in.RunFilter)
		})
	handle(s, route{method: http.MethodGet, path: "/runs", id: "listRuns", summary: "List every Solution's runs, newest first", role: access.Viewer},
		func(ctx context.Context, in *struct{ RunFilter }) (*page[wire.Run], error) {
			return s.history(ctx, "", in.RunFilter)
		})
	handle(s, route{method: http.MethodGet, path: "/runs/{id}", id: "getRun", summary: "Get a run", role: access.Viewer},
		func(ctx context.Context, in *struct {
			ID string `path:"id"`
		}) (*reply[wire.Run], error) {
			return answer(s.Run(ctx, in.ID))
		})
	handle(s, route{method: http.MethodGet, path: "/mail", id: "listMail", summary: "List the mail and webhook events that are still to go", role: access.Operator},
		func(ctx context.Context, _ *struct{}) (*reply[[]store.Mail], error) {
			return answer(s.Store.Unsent(ctx))
		})
}

func (s server) history(ctx context.Context, solution string, f RunFilter) (*page[wire.Run], error) {
	filter := store.RunFilter{Solution: solution, Result: f.Result, From: f.From, Until: f.Until}
	return pageOf(f.Paging, func(p control.Page) (control.List[wire.Run], error) { return s.History(ctx, filter, p) })
}
