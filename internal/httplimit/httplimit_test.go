package httplimit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

const (
	bodySize = 1 << 20
	// replySize exceeds the socket buffers.
	replySize   = 32 << 20
	clientCount = 6
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startServer(t *testing.T, limits Limits, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(Wrap(handler, limits))
	t.Cleanup(server.Close)
	return server
}

// sendRaw writes request in the background, and reads nothing.
func sendRaw(t *testing.T, server *httptest.Server, request string) net.Conn {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	go func() { _, _ = io.WriteString(conn, request) }()
	return conn
}

func readResponse(t *testing.T, conn net.Conn) (size int64) {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer response.Body.Close()
	size, err = io.Copy(io.Discard, response.Body)
	must(t, err)
	return size
}

func TestStalledBodiesAreAbortedToMakeRoomForOthers(t *testing.T) {
	for name, header := range map[string]string{
		"with a length": fmt.Sprintf("Content-Length: %d\r\n\r\n", bodySize),
		"chunked":       fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n", bodySize),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limits := Default
			limits.BodyBytes, limits.BodyStallTimeout = 2*bodySize, 300*time.Millisecond
			results := make(chan error, clientCount+1)
			server := startServer(t, limits, func(_ http.ResponseWriter, r *http.Request) {
				_, err := io.ReadAll(r.Body)
				results <- err
			})
			for range clientCount {
				sendRaw(t, server, "POST / HTTP/1.1\r\nHost: test\r\n"+header+strings.Repeat("x", bodySize-1))
			}
			for range clientCount - 2 { // two fit the budget
				if err := <-results; !errors.Is(err, os.ErrDeadlineExceeded) {
					t.Fatalf("a stalled body gave %v", err)
				}
			}
			request := fmt.Sprintf("POST / HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n", bodySize)
			readResponse(t, sendRaw(t, server, request+strings.Repeat("x", bodySize)))
			for err := <-results; err != nil; err = <-results {
				if !errors.Is(err, os.ErrDeadlineExceeded) {
					t.Fatalf("a body gave %v", err)
				}
			}
		})
	}
}

func TestUnreadRepliesStayWithinTheBudget(t *testing.T) {
	t.Parallel()
	limits := Default
	limits.ReplyBytes, limits.ReplyStallTimeout = 2*replySize, 300*time.Millisecond
	reply := bytes.Repeat([]byte("x"), replySize)
	results := make(chan error, clientCount+1)
	server := startServer(t, limits, func(w http.ResponseWriter, _ *http.Request) {
		ReserveReply(w, len(reply))
		_, err := w.Write(reply)
		results <- err
	})
	began := time.Now()
	for range clientCount {
		sendRaw(t, server, "GET / HTTP/1.1\r\nHost: test\r\n\r\n")
	}
	for range clientCount - 2 {
		if err := <-results; !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("an unread reply gave %v", err)
		}
	}
	// With room for two at a time, four aborts take two stall timeouts.
	if elapsed := time.Since(began); elapsed < 2*limits.ReplyStallTimeout || elapsed >= limits.WriteTimeout {
		t.Errorf("the aborts took %s", elapsed)
	}
	if size := readResponse(t, sendRaw(t, server, "GET / HTTP/1.1\r\nHost: test\r\n\r\n")); size != replySize {
		t.Errorf("a client that reads got %d bytes, expected %d", size, replySize)
	}
}

func TestAReplyThatIsNeverReadTimesOut(t *testing.T) {
	t.Parallel()
	limits := Default
	limits.WriteTimeout = 100 * time.Millisecond
	for _, writeSize := range []int{1 << 10, replySize} {
		result := make(chan error, 1)
		server := startServer(t, limits, func(w http.ResponseWriter, _ *http.Request) {
			var err error
			for content := make([]byte, writeSize); err == nil; {
				_, err = w.Write(content)
			}
			result <- err
		})
		sendRaw(t, server, "GET / HTTP/1.1\r\nHost: test\r\n\r\n")
		if err := <-result; !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("writes of %d bytes gave %v", writeSize, err)
		}
	}
}
