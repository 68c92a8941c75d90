package httplimit

import (
	"context"
	"io"
	"net/http"
	"time"
)

const (
	// bodyChunkSize is the size that is read without a reservation, and the unit of progress after that.
	bodyChunkSize = 16 << 10
	// unknownBodySize is reserved for a body without Content-Length. It is the limit for a service's body.
	unknownBodySize = 1 << 20
)

// bodyReader reserves a body's size after its first chunk, so a client that sends only headers reserves nothing.
// The Read of an aborted body returns os.ErrDeadlineExceeded.
type bodyReader struct {
	io.ReadCloser
	ctx         context.Context
	controller  *http.ResponseController
	budget      *budget
	size        int64
	reservation *reservation
	// chunkBytes counts the bytes that have been read of the current chunk.
	chunkBytes int
}

func newBodyReader(w http.ResponseWriter, r *http.Request, budget *budget) *bodyReader {
	size := r.ContentLength
	if size < 0 {
		size = unknownBodySize
	}
	controller := http.NewResponseController(w)
	return &bodyReader{ReadCloser: r.Body, ctx: r.Context(), controller: controller, budget: budget, size: size}
}

func (b *bodyReader) Read(p []byte) (int, error) {
	if b.chunkBytes >= bodyChunkSize {
		err := b.startChunk()
		if err != nil {
			return 0, err
		}
	}
	n, err := b.ReadCloser.Read(p)
	b.chunkBytes += n
	if err != nil {
		b.release()
	}
	return n, err
}

func (b *bodyReader) startChunk() (err error) {
	b.chunkBytes = 0
	if b.reservation != nil {
		b.reservation.recordProgress()
		return nil
	}
	b.reservation, err = b.budget.reserve(b.ctx, b.size)
	if err == nil {
		b.reservation.abortOnStall(func() { _ = b.controller.SetReadDeadline(time.Now()) }) // fails only if closed
	}
	return err
}

func (b *bodyReader) release() {
	if b.reservation != nil {
		b.reservation.release()
	}
	b.reservation, b.chunkBytes = nil, 0
}
