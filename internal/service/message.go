package service

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
)

const (
	keyHeader  = "Idempotency-Key"
	longestKey = 255
)

var (
	// ErrNotHosted says that this process does not have the package, or not yet.
	ErrNotHosted = errors.New("the package is not hosted here")
	// ErrPaused says that a message must wait until its package is unpaused.
	ErrPaused = errors.New("the package is paused")
	// ErrNoService says that a message's service has left its package.
	ErrNoService = errors.New("the package no longer has a message service of that name")
)

// Message is one that a caller has sent.
type Message struct {
	Package, Service string
	// Key is its Idempotency-Key, if it has one.
	Key  string
	Kept step.Kept
}

func (h *Host) accept(w http.ResponseWriter, r *http.Request, p *hosted, s *route, in mapping.Input) error {
	key := r.Header.Get(keyHeader)
	if len(key) > longestKey {
		return problem.New(http.StatusBadRequest, "The %s is longer than the limit of %d bytes.", keyHeader, longestKey)
	}
	id, err := h.config.Accept(r.Context(), Message{Package: p.Definition.Name, Service: s.Name, Key: key, Kept: s.Keep(in)})
	if errors.Is(err, store.ErrKeyReused) {
		return problem.New(http.StatusUnprocessableEntity, "This %s has come before, with other fields. A new message needs a new key.", keyHeader)
	}
	if err != nil {
		return err
	}
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(http.StatusAccepted)
	_ = json.NewEncoder(w).Encode(map[string]string{"id": id}) // it is durable whether or not its caller hears so
	return nil
}

// Deliver takes a message through one leg, with a requestor for which it waits as a request would.
func (h *Host) Deliver(ctx context.Context, pkg, service string, d mapping.Delivery) error {
	p := h.find(pkg)
	switch {
	case p == nil:
		return ErrNotHosted
	case p.Paused:
		return ErrPaused
	}
	s := p.engine.Service(service)
	if s == nil || s.Message == nil {
		return ErrNoService
	}
	return p.use(ctx, s.TimeLimit(), func(ctx context.Context, r *mapping.Requestor) error { return r.Deliver(ctx, s, d) })
}
