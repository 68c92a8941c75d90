// Package liveness detects a database connection that has stopped carrying data without being closed.
//
// A read timeout cannot do that, because a lock wait or a slow query is just as silent. So when a read or write
// stalls, a Monitor asks the server, over a new connection, what the session is doing.
package liveness

import (
	"cmp"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// defaultInterval is the period of the checks for progress, and of the probes during a stall.
	defaultInterval = 5 * time.Second
	// firstProbeInterval is the length of a stall, in intervals, at its first probe. It lets socket buffers drain.
	firstProbeInterval = 3
	// deadProbes is how many consecutive probes must agree, since one may race with the server's reply.
	deadProbes = 2
	// maxWriteSize splits a large write, so that a slow link shows progress.
	maxWriteSize = 256 << 10
)

// unresponsiveError is the error of all I/O on a connection that its Monitor has closed.
type unresponsiveError struct{}

func (unresponsiveError) Error() string {
	return "the connection was lost: it carries no data, and the server is unreachable or has no statement to run"
}

func (unresponsiveError) Unwrap() error { return net.ErrClosed }

// Options configures a Monitor.
type Options struct {
	// Interval overrides defaultInterval if it is not 0.
	Interval time.Duration
	// ReportWait, if not nil, is told why the server has not replied. The wait ends with a call of endWait.
	ReportWait func(reason string) (endWait func())
}

// Status is the result of a probe. The zero value is inconclusive, and leaves the connection open.
type Status struct {
	// IsDead means that the server is unreachable, has no such session, or is itself waiting for the client.
	IsDead bool
	// WaitReason describes a session that is at work, such as "a slow query". It holds no row data.
	WaitReason string
}

// Target is the connection that a Monitor watches. Its functions run concurrently with the connection's I/O.
type Target struct {
	Probe func() Status
	// Abort closes the socket, which fails the stalled call.
	Abort func()
}

// Monitor watches the I/O of one connection. It runs a timer only while there is I/O, so it needs no Close.
type Monitor struct {
	// pending counts the calls in progress, and completed those that have returned.
	pending, completed atomic.Int64
	isArmed, isDead    atomic.Bool
	endWait            atomic.Pointer[func()]

	mu      sync.Mutex // guards options and target
	options Options
	target  Target
}

// Start begins the probing of target. Until then the caller bounds each call with a timeout.
func (m *Monitor) Start(target Target) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.target = target
}

// SetOptions must precede the first I/O, and may be repeated for each new user of the connection.
func (m *Monitor) SetOptions(options Options) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.options = options
}

func (m *Monitor) getSettings() (Target, Options) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.target, m.options
}

// Read is r.Read under the Monitor.
func (m *Monitor) Read(r io.Reader, buffer []byte) (int, error) {
	m.beginCall()
	n, err := r.Read(buffer)
	return n, m.endCall(err)
}

// Write is w.Write under the Monitor.
func (m *Monitor) Write(w io.Writer, data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		m.beginCall()
		n, writeErr := w.Write(data[written:min(len(data), written+maxWriteSize)])
		written, err = written+n, m.endCall(writeErr)
	}
	return written, err
}

func (m *Monitor) beginCall() {
	m.pending.Add(1)
	m.arm()
}

func (m *Monitor) endCall(err error) error {
	m.completed.Add(1)
	m.pending.Add(-1)
	if m.endWait.Load() != nil {
		m.replaceWait(nil)
	}
	if err != nil && m.isDead.Load() {
		return unresponsiveError{}
	}
	return err
}

func (m *Monitor) replaceWait(endWait *func()) {
	if previous := m.endWait.Swap(endWait); previous != nil {
		(*previous)()
	}
}

// stall is the state that one check passes to the next.
type stall struct {
	// completed is the value of Monitor.completed throughout the stall.
	completed             int64
	intervals, deadProbes int
}

func (m *Monitor) arm() {
	if !m.isArmed.Load() && m.isArmed.CompareAndSwap(false, true) {
		m.scheduleCheck(stall{completed: m.completed.Load()})
	}
}

func (m *Monitor) scheduleCheck(s stall) {
	_, options := m.getSettings()
	time.AfterFunc(cmp.Or(options.Interval, defaultInterval), func() { m.checkProgress(s) })
}

func (m *Monitor) checkProgress(s stall) {
	target, options := m.getSettings()
	if m.completed.Load() != s.completed || target.Probe == nil {
		m.isArmed.Store(false)
		if m.pending.Load() > 0 {
			m.arm()
		}
		return
	}
	s.intervals++
	if s.intervals < firstProbeInterval {
		m.scheduleCheck(s)
		return
	}
	status := target.Probe()
	s.deadProbes++
	if !status.IsDead {
		s.deadProbes = 0
	}
	if status.WaitReason != "" && options.ReportWait != nil {
		m.replaceWait(new(options.ReportWait(status.WaitReason)))
	}
	switch {
	case m.completed.Load() != s.completed: // the reply came during the probe
		m.replaceWait(nil)
	case s.deadProbes >= deadProbes:
		m.isDead.Store(true)
		target.Abort()
		return
	}
	m.scheduleCheck(s)
}
