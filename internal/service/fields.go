package service

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/record"
)

const maxBody = 1 << 20

var errBodyTimeout = problem.New(http.StatusRequestTimeout, "The body did not arrive in time.")

// read returns the fields of a request. It passes over what the service does not declare.
func (s *route) read(w http.ResponseWriter, r *http.Request, segments []string) (in mapping.Input, err error) {
	var query url.Values
	if r.URL.RawQuery != "" {
		if query, err = url.ParseQuery(r.URL.RawQuery); err != nil {
			return nil, problem.New(http.StatusBadRequest, "The query is malformed: percent-encode any ; or %% in it.")
		}
	}
	var body map[string]json.RawMessage
	if r.ContentLength != 0 {
		if body, err = readBody(w, r); err != nil {
			return nil, err
		}
	}
	in = make(mapping.Input, len(s.Fields))
	for i := range s.Fields {
		field := &s.Fields[i]
		switch texts, member := query[field.Name], body[field.Name]; {
		case s.inPath[i] >= 0:
			in[i], err = fromText(field, segments[s.inPath[i]])
		case len(texts) > 1, len(texts) == 1 && member != nil:
			err = fieldProblem(field, "is given more than once")
		case len(texts) == 1:
			in[i], err = fromText(field, texts[0])
		case member != nil:
			in[i], err = fromJSON(field, member)
		case field.Optional:
			in[i] = formula.Missing()
		default:
			err = fieldProblem(field, "is missing")
		}
		if err != nil {
			return nil, err
		}
	}
	return in, nil
}

func readBody(w http.ResponseWriter, r *http.Request) (members map[string]json.RawMessage, err error) {
	tooLarge := func() error {
		return problem.New(http.StatusRequestEntityTooLarge, "The body is larger than the limit of %d MiB.", maxBody>>20)
	}
	if r.ContentLength > maxBody {
		return nil, tooLarge()
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	switch _, isLarge := errors.AsType[*http.MaxBytesError](err); {
	case isLarge:
		return nil, tooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, errBodyTimeout
	case err != nil:
		return nil, problem.New(http.StatusBadRequest, "The body was cut short.")
	case len(bytes.TrimSpace(body)) == 0:
		return members, nil
	case !utf8.Valid(body):
		return nil, problem.New(http.StatusBadRequest, "The body is not UTF-8.")
	}
	err = jsonv2.Unmarshal(body, &members, jsontext.AllowInvalidUTF8(true)) // fromJSON reports a lone surrogate by its field
	switch syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); {
	case isSyntax && errors.Is(err, jsontext.ErrDuplicateName):
		return nil, problem.New(http.StatusBadRequest, "The body has the key %.200q more than once.", syntax.JSONPointer)
	case isSyntax:
		return nil, problem.New(http.StatusBadRequest, "The body is not valid JSON, from byte %d on.", syntax.ByteOffset+1)
	case err != nil, members == nil:
		return nil, problem.New(http.StatusBadRequest, "The body must be a JSON object.")
	}
	return members, nil
}

// fromJSON takes any type from a string, which is how many callers keep a number exact. Other values must be of the field's kind.
func fromJSON(field *mapping.Field, member json.RawMessage) (formula.Value, error) {
	text, kind := string(member), field.Type.Kind
	switch first := member[0]; {
	case first == 'n' && field.Optional:
		return formula.Value{}, nil
	case first == 'n':
		return formula.Value{}, fieldProblem(field, "cannot be null")
	case kind == record.JSON:
	case first == '"':
		_ = json.Unmarshal(member, &text) // it is a valid string
		if strings.ContainsRune(text, utf8.RuneError) && !bytes.ContainsRune(member, utf8.RuneError) && !bytes.Contains(bytes.ToLower(member), []byte(`\ufffd`)) {
			return formula.Value{}, fieldProblem(field, "holds half of a surrogate pair")
		}
	case first == '{', first == '[', (first == 't' || first == 'f') != (kind == record.Bool), kind != record.Bool && !isNumber(kind):
		return formula.Value{}, fieldProblem(field, "must be "+expectation(field.Type))
	}
	return fromText(field, text)
}

func isNumber(kind record.Kind) bool {
	return kind == record.Int || kind == record.Decimal || kind == record.Float
}

func fromText(field *mapping.Field, text string) (formula.Value, error) {
	value, err := record.Convert(record.NewText(text), &field.Type, record.Notation{})
	switch kind := field.Type.Kind; {
	// NaN and infinity would pass a service's checks of a range.
	case err != nil, (isNumber(kind) || kind == record.Date || kind == record.Timestamp || kind == record.Instant) && strings.ContainsAny(text, "nN"):
		return formula.Value{}, fieldProblem(field, "must be "+expectation(field.Type))
	case kind != record.Bytes && (!utf8.ValidString(text) || strings.Contains(text, "\x00")):
		return formula.Value{}, fieldProblem(field, "must be UTF-8 text with no NUL")
	default:
		return formula.Of(value), nil
	}
}

var expectations = map[record.Kind]string{
	record.Bool: "true or false", record.Int: "a whole number that fits 64 bits", record.Decimal: "a number",
	record.Float: "a number that a float holds exactly", record.Text: "text", record.Bytes: `text, or \x and hex digits`,
	record.Date: "a date like 2027-01-31", record.Time: "a time like 09:30:00", record.JSON: "JSON", record.UUID: "a UUID",
	record.Timestamp: "a time with no zone, like 2027-01-31T09:30:00", record.Instant: "a time with a zone, like 2027-01-31T09:30:00Z",
}

func expectation(t record.Type) string {
	switch {
	case t.Kind == record.Decimal && t.Size > 0:
		return fmt.Sprintf("a number with at most %d digits before the point and %d after it", t.Size-t.Scale, t.Scale)
	case t.Kind == record.Text && t.Size > 0:
		return fmt.Sprintf("text of at most %d characters", t.Size)
	case t.Kind == record.Int && t.Size > 0:
		return fmt.Sprintf("a whole number that fits %d bits", t.Size)
	case t.Kind.IsClock():
		return fmt.Sprintf("%s, with at most %d digits after the seconds", expectations[t.Kind], t.Scale)
	default:
		return expectations[t.Kind]
	}
}

func fieldProblem(field *mapping.Field, what string) *problem.Details {
	details := problem.New(http.StatusBadRequest, "The field %s %s.", field.Name, what)
	details.Field = field.Name
	return details
}
