// Package proxy carries TCP connections to a local server, and breaks them on request.
package proxy

import (
	"context"
	"maps"
	"net"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
)

// Proxy is safe for concurrent use.
type Proxy struct {
	// Address is the host and port that stand for the server's.
	Address  string
	listener net.Listener
	to       string
	// flowing is locked while no bytes may pass.
	flowing  sync.RWMutex
	refusals atomic.Int32
	trap     atomic.Pointer[trap]

	mu    sync.Mutex
	links map[*link]struct{} // guarded by mu
}

type link struct {
	client, server net.Conn
	// deaf ends the link in place of the server's next bytes. silent has it take the client's, and give nothing.
	deaf, silent atomic.Bool
	// frozen blocks both directions until closed is closed.
	frozen    atomic.Bool
	closed    chan struct{}
	closeOnce sync.Once
}

func (l *link) close() {
	l.closeOnce.Do(func() { close(l.closed) })
	_ = l.client.Close()
	_ = l.server.Close()
}

type trap struct {
	request *regexp.Regexp
	sprung  chan struct{}
}

// Start listens on a free port of the loopback address.
func Start(ctx context.Context, to string) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{Address: listener.Addr().String(), listener: listener, to: to, links: map[*link]struct{}{}}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.carry(ctx, client)
		}
	}()
	return p, nil
}

// Close ends the Proxy and its connections.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Cut()
}

func (p *Proxy) carry(ctx context.Context, client net.Conn) {
	defer client.Close()
	if p.refusals.Load() > 0 {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.to)
	if err != nil {
		return
	}
	l := &link{client: client, server: server, closed: make(chan struct{})}
	p.mu.Lock()
	p.links[l] = struct{}{}
	p.mu.Unlock()
	go func() {
		if p.pump(l, server, func(answer []byte) bool { return !l.deaf.Load() && send(client, answer) }); !l.silent.Load() {
			l.close()
		}
	}()
	p.pump(l, client, func(request []byte) bool {
		if t := p.trap.Load(); t != nil && t.request.Match(request) && p.trap.CompareAndSwap(t, nil) {
			l.deaf.Store(true)
			close(t.sprung)
		}
		return send(server, request) || l.silent.Load()
	})
	l.close()
	p.mu.Lock()
	delete(p.links, l)
	p.mu.Unlock()
}

func (p *Proxy) pump(l *link, from net.Conn, pass func([]byte) bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if l.frozen.Load() {
			<-l.closed
		}
		p.flowing.RLock()
		p.flowing.RUnlock() //nolint:staticcheck // it only waits for a stall to end
		if err != nil || !pass(buffer[:n]) {
			return
		}
	}
}

func send(to net.Conn, data []byte) bool {
	_, err := to.Write(data)
	return err == nil
}

func (p *Proxy) each(do func(*link)) int {
	p.mu.Lock()
	links := slices.Collect(maps.Keys(p.links))
	p.mu.Unlock()
	for _, l := range links {
		do(l)
	}
	return len(links)
}

// Cut closes every connection, and returns how many there were.
func (p *Proxy) Cut() int { return p.each((*link).close) }

// Refuse is Cut, and closes each new connection too until restore.
func (p *Proxy) Refuse() (cut int, restore func()) {
	p.refusals.Add(1)
	return p.Cut(), func() { p.refusals.Add(-1) }
}

// Stall holds all bytes back until restore, and then delivers them late. It waits for any earlier stall to end.
func (p *Proxy) Stall() (stalled int, restore func()) {
	p.flowing.Lock()
	return p.each(func(*link) {}), p.flowing.Unlock
}

// Freeze stops forwarding on every open connection, and passes on no close from either side. New ones work.
func (p *Proxy) Freeze() { p.each(func(l *link) { l.frozen.Store(true) }) }

// StopListening refuses new connections, and leaves the open ones alone.
func (p *Proxy) StopListening() { _ = p.listener.Close() }

// Silence closes the server's side of every connection and never tells the client, as a fail-over may. New ones work.
// restore closes the client's side too, as its system would in the end.
func (p *Proxy) Silence() (silenced int, restore func()) {
	silenced = p.each(func(l *link) {
		l.silent.Store(true)
		_ = l.server.Close()
	})
	return silenced, func() {
		p.each(func(l *link) {
			if l.silent.Load() {
				l.close()
			}
		})
	}
}

// LoseAnswer lets the next matching request reach the server, and cuts its connection in place of the answer.
// It reports whether one came before ctx ended. One call waits at a time, and any other fails at once.
func (p *Proxy) LoseAnswer(ctx context.Context, request *regexp.Regexp) bool {
	t := &trap{request: request, sprung: make(chan struct{})}
	if !p.trap.CompareAndSwap(nil, t) {
		return false
	}
	select {
	case <-t.sprung:
		return true
	case <-ctx.Done():
		return !p.trap.CompareAndSwap(t, nil)
	}
}
