// Package remote calls Sluice's API and services as any program would.
package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Client sends requests to the paths under URL.
type Client struct {
	URL, Token string
	// HTTP is nil for a client that keeps every connection alive.
	HTTP *http.Client
}

var keeping = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4096}}

// CloseIdle closes the connections that have been kept alive.
func CloseIdle() { keeping.CloseIdleConnections() }

// Answer is a whole response.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Send makes a request such as "GET /agents". Any headers come as name, value.
func (c Client) Send(ctx context.Context, line, body string, headers ...string) (Answer, error) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := cmp.Or(c.HTTP, keeping).Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return Answer{Status: response.StatusCode, Header: response.Header, Body: string(content)}, err
}

// Call is Send for a request that should succeed, with an answer in JSON.
func Call[T any](ctx context.Context, c Client, line, body string) (result T, err error) {
	answer, err := c.Send(ctx, line, body)
	switch {
	case err != nil:
		return result, err
	case answer.Status >= http.StatusMultipleChoices:
		return result, fmt.Errorf("%s: %s", line, strings.TrimSpace(answer.Body))
	}
	return result, json.Unmarshal([]byte(answer.Body), &result)
}
