package document

import (
	"testing"

	"github.com/sluice/sluice/internal/record"
)

func TestRemovePathsKeepsAllOtherText(t *testing.T) {
	paths := []string{"email", "owner.home_phone", "@meta.user.id"}
	for input, expected := range map[string]string{
		`{"email":"x"}`: `{}`,
		`{"email": "x", "n": 1.50, "\u00e9": [1]}`:  `{"n": 1.50, "\u00e9": [1]}`,
		`{"n": 1, "Email": null, "e\u006dail": {}}`: `{"n": 1}`,
		`[{"email":1,"a":2},[{"email":3}],4]`:       `[{"a":2},[{}],4]`,
		`{"owner":[{"homePhone":1,"email":2}]}`:     `{"owner":[{"email":2}]}`,
		`{"@meta.user":{"id":1,"b":2}}`:             `{"@meta.user":{"b":2}}`,
		`{"owner":"home_phone","a":{"email":1}}`:    `{"owner":"home_phone","a":{"email":1}}`,
		`{"a":`:                                     `{"a":`,
		`"email"`:                                   `"email"`,
	} {
		actual, removed := RemovePaths(record.NewJSON(input), paths)
		if actual.Raw() != expected || removed != (input != expected) {
			t.Errorf("%s gave %s, %t; expected %s", input, actual.Raw(), removed, expected)
		}
	}
}
