package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/store"
)

// SequenceBound keeps a request to the failed records that its sender has listed.
type SequenceBound struct {
	UpTo *int64 `json:"upTo,omitempty" minimum:"0" doc:"Only the records whose sequence is at most this."`
}

func (b SequenceBound) getUpTo() int64 { return *cmp.Or(b.UpTo, new(store.Unbounded)) }

var errIDsWithFilter = control.Refuse(control.Invalid, "ids cannot be combined with step, outdated or upTo")

// DismissRequest is the body of a dismiss.
type DismissRequest struct {
	Step     string   `json:"step,omitempty" doc:"Only those of this Map or entity."`
	IDs      []string `json:"ids,omitempty" doc:"Only the records with these IDs, up to 1,000."`
	Outdated bool     `json:"outdated,omitempty" doc:"The outdated records instead of the others."`
	SequenceBound
}

// ReprocessRequest is the body of a reprocess.
type ReprocessRequest struct {
	IDs []string `json:"ids,omitempty" doc:"Only the records with these IDs, up to 1,000. A Replication copies their whole entities."`
	SequenceBound
}

// largestChoice has room for as many IDs as a page of failed records has.
const largestChoice = 1 << 20

// RewindRequest is the body of a rewind.
type RewindRequest struct {
	Step string `json:"step,omitempty" doc:"Only this Map."`
	To   string `json:"to,omitempty" doc:"A time such as 2027-01-31T09:00:00Z, or a counter's value. Default: the start."`
}

func (s server) recordRoutes() {
	handle(s, route{method: http.MethodGet, path: "/solutions/{name}/failed", id: "listFailed", summary: "List the failed records, with their reasons", role: access.Operator},
		func(ctx context.Context, in *struct {
			Named
			Paging
			All bool `query:"all" doc:"Include those that a later run has dealt with."`
		}) (*page[control.FailedRecord], error) {
			return pageOf(in.Paging, func(p control.Page) (control.List[control.FailedRecord], error) {
				list, err := s.Failed(ctx, in.Name, in.All, p)
				if err != nil {
					return list, err
				}
				return list, s.LoadValues(ctx, list.Items)
			})
		})
	handle(s, route{
		method: http.MethodPost, path: "/solutions/{name}/reprocess", id: "reprocessFailed", summary: "Start a run that takes the failed records again",
		role: access.Operator, status: http.StatusAccepted, largestBody: largestChoice,
	}, func(ctx context.Context, in *struct {
		Named
		Body *ReprocessRequest
	}) (*accepted, error) {
		switch body := given(in.Body); {
		case body.IDs == nil:
			return accept(s.ReprocessUpTo(ctx, in.Name, caller(ctx), body.getUpTo()))
		case body.UpTo == nil:
			return accept(s.ReprocessSome(ctx, in.Name, caller(ctx), body.IDs))
		default:
			return nil, errIDsWithFilter
		}
	})
	handle(s, route{
		method: http.MethodPost, path: "/packages/{name}/reprocess", id: "reprocessMessages", summary: "Take a package's failed messages again",
		role: access.Operator, status: http.StatusAccepted, largestBody: largestChoice,
	}, func(ctx context.Context, in *struct {
		Named
		Body *ReprocessRequest
	}) (*reply[control.Reopened], error) {
		switch body := given(in.Body); {
		case body.IDs == nil:
			return answer(s.ReprocessMessages(ctx, in.Name, body.getUpTo()))
		case body.UpTo == nil:
			return answer(s.ReprocessSomeMessages(ctx, in.Name, body.IDs))
		default:
			return nil, errIDsWithFilter
		}
	})
	handle(s, route{method: http.MethodPost, path: "/solutions/{name}/dismiss", id: "dismissFailed", summary: "Drop the failed records", role: access.Operator, largestBody: largestChoice},
		func(ctx context.Context, in *struct {
			Named
			Body *DismissRequest
		}) (*reply[control.Dismissed], error) {
			switch only := given(in.Body); {
			case only.IDs == nil:
				filter := store.FailedFilter{Step: only.Step, Outdated: only.Outdated, UpTo: only.getUpTo()}
				return answer(s.Dismiss(ctx, in.Name, filter))
			case only.Step == "" && !only.Outdated && only.UpTo == nil:
				return answer(s.DismissSome(ctx, in.Name, only.IDs))
			default:
				return nil, errIDsWithFilter
			}
		})
	handle(s, route{method: http.MethodPost, path: "/solutions/{name}/rewind", id: "rewindSolution", summary: "Move net change back", role: access.Operator},
		func(ctx context.Context, in *struct {
			Named
			Body *RewindRequest
		}) (*reply[control.Rewound], error) {
			return answer(s.Rewind(ctx, in.Name, given(in.Body).Step, given(in.Body).To))
		})
}
