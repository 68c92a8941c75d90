package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/sluice/sluice/internal/problem"
)

const (
	healthLimit = 2 * time.Second
	// drainLimit is how long a stopping process lets the requests under way finish.
	drainLimit = time.Minute
)

func (p *Process) startHTTP() (err error) {
	if p.Listener == nil {
		return nil
	}
	p.mux.HandleFunc("GET /healthz", p.health)
	p.mux.Handle("GET /metrics", p.guard.Protect(p.metrics.Handler()))
	others := p.guard.Protect(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		problem.Write(w, http.StatusNotFound, "There is no such path.")
	}))
	closing, beginClosing := context.WithCancel(context.Background())
	if p.Cloud {
		if others, err = p.withConsole(closing, others); err != nil {
			beginClosing()
			return err
		}
	}
	p.mux.Handle("/", others)
	server := &http.Server{
		Handler: p.withServices(p.mux), ErrorLog: zap.NewStdLog(p.Log), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, ConnState: closeUnused(closing),
	}
	go func() {
		if err := server.Serve(p.Listener); !errors.Is(err, http.ErrServerClosed) {
			p.warn(fmt.Errorf("serve HTTP: %w", err))
		}
	}()
	p.onStop(func() {
		beginClosing()
		ctx, cancel := context.WithTimeout(context.Background(), drainLimit)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	})
	return nil
}

// closeUnused ends the connections that have yet to carry a request. Browsers open them ahead of need, and Shutdown would wait for them.
func closeUnused(closing context.Context) func(net.Conn, http.ConnState) {
	var spare sync.Map // of each new connection, the function that spares it
	return func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			spare.Store(conn, context.AfterFunc(closing, func() { _ = conn.Close() }))
		} else if stop, isNew := spare.LoadAndDelete(conn); isNew {
			stop.(func() bool)()
		}
	}
}

// health needs no token, so it names what does not answer, and not why.
func (p *Process) health(w http.ResponseWriter, r *http.Request) {
	if p.homeFails.Load() {
		problem.Write(w, http.StatusServiceUnavailable, "The state folder cannot be written.")
	} else if _, err := p.reachTemporal(r.Context(), healthLimit); err != nil {
		problem.Write(w, http.StatusServiceUnavailable, "Temporal does not answer.")
	} else if err := p.reachStore(r.Context()); err != nil {
		problem.Write(w, http.StatusServiceUnavailable, "The store does not answer.")
	} else {
		_, _ = io.WriteString(w, "ok\n")
	}
}

func (p *Process) reachStore(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, healthLimit)
	defer cancel()
	return p.Store.Ping(ctx)
}
