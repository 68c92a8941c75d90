package httplimit

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// replyChunkSize is the size that is written without a reservation, and the unit of progress of a larger write.
const replyChunkSize = 64 << 10

// ReserveReply waits until a Write of size bytes to w fits the budget, which that Write would otherwise wait for.
// A handler calls it while it holds a concurrency limit, so that no more replies are built than can be sent.
// It has no effect unless w comes from Wrap.
func ReserveReply(w http.ResponseWriter, size int) {
	if writer, ok := w.(*replyWriter); ok && size > replyChunkSize {
		_ = writer.reserve(size) // the Write returns the same error
	}
}

type replyWriter struct {
	http.ResponseWriter
	ctx         context.Context
	budget      *budget
	timeout     time.Duration
	reservation *reservation
	hasWritten  bool
	// hasHandlerDeadline is atomic, because a handler may cancel a Write from another goroutine.
	hasHandlerDeadline atomic.Bool
}

// Unwrap is for http.ResponseController.
func (w *replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// SetWriteDeadline replaces Limits.WriteTimeout for this reply.
func (w *replyWriter) SetWriteDeadline(deadline time.Time) error {
	w.hasHandlerDeadline.Store(true)
	return http.NewResponseController(w.ResponseWriter).SetWriteDeadline(deadline)
}

func (w *replyWriter) setDeadline(timeout time.Duration) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(timeout)) // fails only if closed
}

func (w *replyWriter) extendDeadline() {
	if !w.hasHandlerDeadline.Load() {
		w.setDeadline(w.timeout)
	}
}

func (w *replyWriter) Write(p []byte) (int, error) {
	w.hasWritten = true
	if len(p) > replyChunkSize {
		return w.writeChunks(p)
	}
	w.extendDeadline()
	return w.ResponseWriter.Write(p)
}

func (w *replyWriter) writeChunks(p []byte) (written int, err error) {
	err = w.reserve(len(p))
	if err != nil {
		return 0, err
	}
	defer w.release()
	w.reservation.abortOnStall(func() { w.setDeadline(0) })
	for chunk := range slices.Chunk(p, replyChunkSize) {
		w.extendDeadline()
		isActive := w.reservation.recordProgress()
		if !isActive { // extendDeadline may have overwritten the abort's deadline
			w.setDeadline(0)
		}
		n, err := w.ResponseWriter.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w *replyWriter) reserve(size int) (err error) {
	if w.reservation == nil {
		w.reservation, err = w.budget.reserve(w.ctx, int64(size))
	}
	return err
}

func (w *replyWriter) release() {
	if w.reservation != nil {
		w.reservation.release()
		w.reservation = nil
	}
}

// finish runs after the handler. The server then writes the headers of a reply without a body.
func (w *replyWriter) finish() {
	w.release()
	if !w.hasWritten {
		w.extendDeadline()
	}
}
