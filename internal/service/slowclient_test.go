package service_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

const echoService = `services:
- name: echo
  request: {method: POST, fields: {amount: int, extra: {type: json, optional: true}}}
  blocks: [{reply: {body: request.amount}}]`

func TestAStalledBodyGets408(t *testing.T) {
	w := onSQLite(t)
	w.apply(echoService)
	server := httptest.NewUnstartedServer(w.host)
	server.Config.ReadHeaderTimeout, server.Config.ReadTimeout = time.Minute, 200*time.Millisecond
	server.Start()
	defer server.Close()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	w.must(err)
	defer conn.Close()
	fmt.Fprint(conn, "POST /services/crm/echo HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer good\r\n",
		"Content-Length: 100\r\n\r\n{")
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	w.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestTimeout {
		t.Errorf("got %s, expected 408", response.Status)
	}
}

func TestARepeatedJSONKeyIsRejected(t *testing.T) {
	w := onSQLite(t)
	w.apply(echoService)
	w.expect("POST /echo", `{"amount": 1, "extra": [{"a": 1}, {"a": 2}]}`, 200, "1")
	w.expect("POST /echo", `{"amount": 1, "amount": 1000}`, 400, `/amount\" more than once`)
	w.expect("POST /echo", `{"amount": 1, "\u0061mount": 1000}`, 400, `/amount\" more than once`)
	w.expect("POST /echo", `{"amount": 1, "extra": {"a": 1, "a": 2}}`, 400, `/extra/a\" more than once`)
}
