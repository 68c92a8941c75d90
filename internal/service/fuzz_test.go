package service

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/record"
)

func FuzzFields(f *testing.F) {
	for declared, member := range map[string]string{
		"int": "1e3", "decimal(4,2)": `"12.5"`, "float": "0.1", "boolean": "true", "text": `"\ud83d\ude00"`, "json": `{"a": [1.10]}`,
		"timestamptz": `"2027-01-31T10:30:00.5+01:00"`, "bytes": `"\\x00"`, "uuid": "null",
	} {
		f.Add(declared, "", `{"x": `+member+"}")
		f.Add(declared, "x="+strings.Trim(member, `"`), "")
	}
	f.Fuzz(func(t *testing.T, declared, query, body string) {
		typ, err := record.ParseType(declared)
		if err != nil {
			return
		}
		r := &route{Service: &mapping.Service{Fields: []mapping.Field{{Name: "x", Type: typ}}}, inPath: []int{-1}}
		read := func(query, body string) (formula.Value, error) {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body))
			request.URL.RawQuery = query
			in, err := r.read(httptest.NewRecorder(), request, nil)
			if err != nil {
				return formula.Value{}, err
			}
			return in[0], nil
		}
		v, err := read(query, body)
		if err != nil {
			if details, ok := errors.AsType[*problem.Details](err); !ok || details.Status/100 != 4 {
				t.Fatalf("the caller is not told what is wrong: %v", err)
			}
			return
		}
		echo := `{"x": ` + string(v.AppendJSON(nil)) + "}"
		if again, err := read("", echo); err != nil || (typ.Kind != record.JSON && again.String() != v.String()) {
			t.Fatalf("%s is replied as %s, which reads back as %s, %v", v, echo, again, err)
		}
	})
}
