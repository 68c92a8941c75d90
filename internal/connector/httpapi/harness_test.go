package httpapi_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/httpapi"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

// world is an API, and a session with it whose entity is items.
type world struct {
	*testing.T
	*webapi.API
	session *httpapi.Session
}

func newWorld(t *testing.T, keys string) *world {
	t.Helper()
	t.Parallel()
	w := &world{T: t, API: webapi.Start(t)}
	w.connect(keys)
	return w
}

// connect opens a session with further keys of its connection, in which $URL is the API's.
func (w *world) connect(keys string) {
	w.Helper()
	// Sessions share what they know of an address, and another test may be given this port later.
	text := fmt.Sprintf("name: t\ntype: package\nconnections: {api: {url: $URL, headers: {X-Test: '%p'}, %s}}", w, keys)
	file, err := definition.Parse("t.yaml", []byte(strings.ReplaceAll(text, "$URL", w.URL)))
	w.must(err)
	spec := file.Connections["api"]
	w.session, err = httpapi.Open(connector.Config{URL: spec.URL, API: &spec, UnexpandedAPI: spec})
	w.must(err)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) entity() *connector.Entity {
	w.Helper()
	e, err := w.session.Describe(w.Context(), "items")
	w.must(err)
	return e
}

// scan reads at most so many records from a position, or with 0 all that are left.
func (w *world) scan(after connector.Position, most int) (records []string, at connector.Position, err error) {
	w.Helper()
	e := w.entity()
	cursor, err := w.session.Scan(w.Context(), connector.Query{Entity: e, Columns: e.Columns, After: after})
	w.must(err)
	defer cursor.Close()
	for {
		page, err := cursor.Next(w.Context(), connector.Limit{Rows: 7, Bytes: 1 << 20})
		for row := range page.Rows.Len() {
			if records = append(records, page.Rows.Cell(row, 0).Raw()); len(records) == most {
				return records, page.After(row), nil
			}
		}
		if err != nil || page.Last {
			return records, nil, err
		}
	}
}

func (w *world) expectRest(after connector.Position, want []string) {
	w.Helper()
	got, _, err := w.scan(after, 0)
	w.must(err)
	w.expect("the records", got, want...)
}

func (w *world) expect(what string, got []string, want ...string) {
	w.Helper()
	if !slices.Equal(got, want) {
		w.Errorf("%s are %d: %.600s\nwant %d: %.600s", what, len(got), strings.Join(got, " "), len(want), strings.Join(want, " "))
	}
}

func (w *world) expectError(err error, words ...string) {
	w.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			w.Errorf("the error is %v, want %q in it", err, word)
		}
	}
}

func (w *world) post(ctx context.Context) error {
	_, err := w.session.Call(ctx, connector.Call{Method: "POST", Path: "/items", Body: []byte("{}"), Key: "k"})
	return err
}

func text(name, value string) []connector.Named {
	return []connector.Named{{Name: name, Value: record.NewText(value)}}
}
