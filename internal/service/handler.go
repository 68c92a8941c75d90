package service

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/httplimit"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/problem"
)

// pausedRetry is what a caller of a paused package is told to wait.
const pausedRetry = 30 * time.Second

// ServeHTTP implements http.Handler.
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	var room [8]string
	name, segments := split(r.URL, room[:0])
	p := h.find(name)
	if p == nil {
		h.refuse(w, r, name, "", h.explainMissing(r, name))
		return
	}
	found, others := p.route(r.Method, segments)
	if found == nil || (len(segments) == 1 && segments[0] == definition.DescriptionPath[1:] && found.method == http.MethodGet) {
		if err := h.serveOther(w, r, p, others); err != nil {
			h.refuse(w, r, name, "", err)
		}
		return
	}
	status, err := h.serve(w, r, p, found, segments)
	if err != nil {
		status = h.refuse(w, r, name, found.Name, err)
	}
	if h.config.Observe != nil {
		h.config.Observe(name, found.Name, status, time.Since(began))
	}
}

// explainMissing tells only a caller who has a right to a package why it is not here.
func (h *Host) explainMissing(r *http.Request, name string) error {
	err := h.config.Authorize(r, name)
	if err == nil && h.config.Elsewhere != nil {
		err = h.config.Elsewhere(name)
	}
	if err != nil {
		return err
	}
	return problem.New(http.StatusNotFound, "There is no package named %.100q.", name)
}

// serveOther answers a request that is for none of a package's services.
func (h *Host) serveOther(w http.ResponseWriter, r *http.Request, p *hosted, others []*route) error {
	name := p.Definition.Name
	describes := r.URL.Path == Prefix+name+definition.DescriptionPath && (r.Method == http.MethodGet || r.Method == http.MethodHead)
	if describes {
		return h.describe(w, r, p)
	}
	if !p.Definition.Public && !slices.ContainsFunc(others, isPublic) {
		if err := h.config.Authorize(r, name); err != nil {
			return err
		}
	}
	if len(others) == 0 {
		return problem.New(http.StatusNotFound, "The package %s has no service at this path. %s%[1]s%[3]s lists its services.", name, Prefix, definition.DescriptionPath)
	}
	w.Header().Set("Allow", methodsOf(others))
	return problem.New(http.StatusMethodNotAllowed, "This path takes %s.", methodsOf(others))
}

func (h *Host) serve(w http.ResponseWriter, r *http.Request, p *hosted, s *route, segments []string) (status int, err error) {
	if !s.public {
		if err := h.config.Authorize(r, p.Definition.Name); err != nil {
			return 0, err
		}
	}
	if p.Paused {
		details := problem.New(http.StatusServiceUnavailable, "The package %s is paused.", p.Definition.Name)
		details.Package, details.RetryAfter = p.Definition.Name, pausedRetry
		return 0, details
	}
	in, err := s.read(w, r, segments)
	if err != nil {
		return 0, err
	}
	if s.Message != nil {
		return http.StatusAccepted, h.accept(w, r, p, s, in)
	}
	var encoded encodedReply
	err = p.use(r.Context(), s.TimeLimit(), func(ctx context.Context, requestor *mapping.Requestor) error {
		reply, err := requestor.Serve(ctx, s.Service, in)
		if err != nil {
			return err
		}
		encoded = encodeReply(reply)
		httplimit.ReserveReply(w, encoded.getBodySize()) // with the requestor held, so max_active bounds those that wait
		return nil
	})
	if err != nil {
		return 0, err
	}
	encoded.write(w)
	return encoded.status, nil
}

// TimeLimitError is work that was cancelled at its service's time limit, with nothing written.
type TimeLimitError time.Duration

func (e TimeLimitError) Error() string {
	return "it took longer than the service's timeout of " + definition.Duration(e).String()
}

// use gives the requestor back before it returns, so that a caller who is slow to read holds no place.
func (p *hosted) use(ctx context.Context, limit time.Duration, do func(context.Context, *mapping.Requestor) error) error {
	lease, err := p.pool.Acquire(ctx, limit)
	if err != nil {
		return err
	}
	defer lease.Discard()
	limited := watch(ctx, lease.Deadline())
	defer limited.stop()
	err = do(limited.ctx, lease.Requestor())
	_, failed := errors.AsType[*mapping.Failure](err)
	switch {
	case err == nil || failed:
		lease.Release()
	case limited.ctx.Err() != nil && ctx.Err() == nil && !errors.Is(err, mapping.ErrUnconfirmed) && !errors.Is(err, mapping.ErrNotBegun):
		return TimeLimitError(limit)
	}
	return err
}
