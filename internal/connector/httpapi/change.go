package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// Call implements connector.API.
func (s *Session) Call(ctx context.Context, c connector.Call) (string, error) {
	return s.call(ctx, c, false)
}

// call is Call. isRecordResponse means that the response is a record of an entity, whose errors recordIn finds.
func (s *Session) call(ctx context.Context, c connector.Call, isRecordResponse bool) (string, error) {
	u, err := s.locate(c.Path, c.Args)
	if err != nil {
		return "", err
	}
	r := request{method: c.Method, url: u, shown: c.Path, body: c.Body, headers: http.Header{}}
	r.repeatable = isRecordResponse && c.Method == http.MethodGet
	if s.isAtMostOnce(c.Method) {
		r.guard = c.Guard
	}
	if c.Method != http.MethodGet {
		// One Change may come to two requests, and an API may refuse a key that it has had with another.
		r.headers.Set("Idempotency-Key", uuid.NewSHA1(uuid.Nil, []byte(c.Key+c.Method+c.Path)).String())
	}
	for _, h := range c.Headers {
		if err := checkHeader(h.Name, spell(h.Value)); err != nil {
			return "", connector.Rejected(err)
		}
		if !h.Value.IsNull() {
			r.headers.Set(h.Name, spell(h.Value))
		}
	}
	if r.body, err = s.encode(r); err != nil {
		return "", err
	}
	a, err := s.do(ctx, r)
	if err != nil {
		return "", err
	}
	body, err := s.json(r, a)
	switch {
	case err != nil && !a.isPage():
		return string(record.NewText(string(a.body)).AppendJSON(nil)), nil
	case a.status == http.StatusMultiStatus && !c.Inspected && len(findErrors(body)) > 0,
		!c.Inspected && !isRecordResponse && reportsError(body) && !hasID(body):
		return "", connector.Rejected(s.quoting(r, a, "the answer reports an error"))
	default:
		return body, err
	}
}

// hasID tells a record that has a field named error from an answer that reports one.
func hasID(body string) bool {
	id, _ := document.At(body, "id")
	return !isBlank(id)
}

// Change implements connector.API.
func (s *Session) Change(ctx context.Context, change connector.Change) (string, connector.Outcome, error) {
	c, err := s.collection(change.Entity.Name)
	if err != nil {
		return "", 0, err
	}
	if change.Op != connector.Create {
		body, outcome, err := s.changeExisting(ctx, c, change)
		if err != nil || outcome != connector.Missed || change.Op != connector.Upsert {
			return body, outcome, err
		}
	}
	fields := slices.Concat(change.Match, change.Set, change.OnCreate)
	body, err := s.write(ctx, c, connector.Call{
		Method: http.MethodPost, Path: c.Path, Args: placed(c.Path, fields), Body: objectOf(fields),
		Key: change.Key, Guard: change.Guard,
	})
	return body, connector.Created, err
}

func (s *Session) changeExisting(ctx context.Context, c *collection, change connector.Change) (string, connector.Outcome, error) {
	call := connector.Call{
		Method: cmp.Or(c.UpdateMethod, http.MethodPatch), Path: c.RecordPath, Args: change.Match,
		Key: change.Key, Guard: change.Guard,
	}
	idle := change.Op != connector.Delete && len(change.Set) == 0
	if idle || !c.isLocatedBy(change.Match) {
		found, err := s.findOne(ctx, c, change.Match)
		switch {
		case err != nil || found == "":
			return "", connector.Missed, err
		case idle:
			return found, connector.Unchanged, nil
		case c.RecordPath == "":
			return "", 0, fmt.Errorf("the key of %s has several fields: set record_path on the entity", c.name)
		}
		call.Args = placed(c.RecordPath, change.Match)
		for _, name := range c.places {
			if member, has := document.At(found, name); has && !slices.ContainsFunc(call.Args, func(f connector.Named) bool { return f.Name == name }) {
				call.Args = append(call.Args, connector.Named{Name: name, Value: record.FromJSON(member)})
			}
		}
	}
	outcome := connector.Updated
	switch {
	case change.Op == connector.Delete:
		call.Method, outcome = http.MethodDelete, connector.Deleted
	case call.Method == http.MethodPut: // it replaces the record
		call.Body = objectOf(slices.Concat(change.Match, change.Set))
	default:
		call.Body = objectOf(change.Set)
	}
	body, err := s.write(ctx, c, call)
	if isMissing(err) {
		return "", connector.Missed, s.confirmWriteNotFound(ctx, c, call)
	}
	if err == nil {
		s.server.markVerified(existingRecordPath(c.RecordPath))
	}
	if err == nil && call.Method == http.MethodPatch {
		s.server.markVerified(patchableRecordPath(c.RecordPath))
	}
	return body, outcome, err
}

// findOne returns the record that a write is for, or "". It takes the API's word for nothing.
func (s *Session) findOne(ctx context.Context, c *collection, match []connector.Named) (_ string, err error) {
	var found []string
	if c.isLocatedBy(match) {
		found, err = s.get(ctx, c, match)
	} else {
		found, err = s.search(ctx, c, match, 2)
	}
	switch {
	case err != nil || len(found) == 0:
		return "", err
	case len(found) > 1:
		return "", connector.Rejected(errors.New("several records match: match more fields"))
	case !isConsistent(found[0], match): // a placeholder in path is a filter that the API may have applied loosely
		return "", nil
	default:
		return found[0], nil
	}
}

func (s *Session) write(ctx context.Context, c *collection, call connector.Call) (string, error) {
	body, err := s.call(ctx, call, true)
	if err != nil {
		return "", err
	}
	return s.recordIn(c, request{method: call.Method, shown: call.Path}, body)
}

// placed returns the fields that a path has places for.
func placed(path string, fields []connector.Named) []connector.Named {
	names := definition.Placeholders(path)
	return slices.DeleteFunc(slices.Clone(fields), func(f connector.Named) bool { return !slices.Contains(names, f.Name) })
}

// objectOf returns the fields as JSON. Of two with one name, the later counts.
func objectOf(fields []connector.Named) []byte {
	b := []byte{'{'}
	for i, f := range fields {
		if slices.ContainsFunc(fields[i+1:], func(later connector.Named) bool { return later.Name == f.Name }) {
			continue
		}
		if len(b) > 1 {
			b = append(b, ',')
		}
		b = f.Value.AppendExportedJSON(append(record.NewText(f.Name).AppendJSON(b), ':'))
	}
	return append(b, '}')
}
