package service

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"

	"github.com/sluice/sluice/internal/mapping"
)

// smallReplySize is the size below which the server sets Content-Length itself, and a buffer is reused.
const smallReplySize = 2 << 10

var (
	buffers  = sync.Pool{New: func() any { return new([]byte) }}
	jsonType = []string{"application/json"}
)

// encodedReply is a mapping.Reply as JSON.
type encodedReply struct {
	status int
	// body is from buffers, or nil for a reply without one.
	body *[]byte
}

func encodeReply(reply mapping.Reply) encodedReply {
	encoded := encodedReply{status: cmp.Or(reply.Status, http.StatusNoContent)}
	if reply.HasBody {
		encoded.body = buffers.Get().(*[]byte)
		*encoded.body = append(reply.Body.AppendJSON((*encoded.body)[:0]), '\n')
	}
	return encoded
}

func (e encodedReply) getBodySize() int {
	if e.body == nil {
		return 0
	}
	return len(*e.body)
}

func (e encodedReply) write(w http.ResponseWriter) {
	if e.body == nil {
		w.WriteHeader(e.status)
		return
	}
	w.Header()["Content-Type"] = jsonType
	isSmall := len(*e.body) < smallReplySize
	if !isSmall {
		w.Header().Set("Content-Length", strconv.Itoa(len(*e.body)))
	}
	w.WriteHeader(e.status)
	_, _ = w.Write(*e.body) // the caller may have disconnected
	if isSmall {
		buffers.Put(e.body)
	}
}
