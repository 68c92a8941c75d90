package definition

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "rewrite docs/sluice.schema.json")

func TestTheCommittedSchemaIsCurrent(t *testing.T) {
	const path = "../../docs/sluice.schema.json"
	if *update {
		if err := os.WriteFile(path, Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if committed, err := os.ReadFile(path); err != nil || !bytes.Equal(committed, Schema()) {
		t.Errorf("%s is stale (%v): run go test ./internal/definition -update", path, err)
	}
}

func TestEveryKeyHasADescriptionAndEveryDescriptionAKey(t *testing.T) {
	keys := map[string]bool{}
	var collect func(reflect.Type)
	collect = func(part reflect.Type) {
		switch kind := part.Kind(); {
		case part == reflect.TypeFor[Assignments](), isText(part):
		case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
			collect(part.Elem())
		case kind == reflect.Struct:
			for i, key := range keysOf(part) {
				if key = part.Name() + "." + key; !keys[key] {
					keys[key] = true
					collect(part.Field(i).Type)
				}
			}
		}
	}
	collect(reflect.TypeFor[Solution]())
	for key := range keys {
		if descriptions[key] == "" {
			t.Errorf("%s has no description", key)
		}
	}
	for key := range descriptions {
		if !keys[key] {
			t.Errorf("%s is not a key", key)
		}
	}
}

// schemaCheck returns a function that validates YAML as an editor does.
func schemaCheck(t *testing.T) func(content string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("sluice.schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("sluice.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(content string) error {
		var value any
		if err := yaml.Unmarshal([]byte(content), &value); err != nil {
			t.Fatalf("%v in:\n%s", err, content)
		}
		return schema.Validate(asJSON(value))
	}
}

// asJSON makes text of the dates and keys that JSON has no other way to hold.
func asJSON(value any) any {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Map:
		converted := object{}
		for key, element := range v.Seq2() {
			converted[fmt.Sprint(key)] = asJSON(element.Interface())
		}
		return converted
	case reflect.Slice:
		converted := []any{}
		for _, element := range v.Seq2() {
			converted = append(converted, asJSON(element.Interface()))
		}
		return converted
	case reflect.Struct:
		return fmt.Sprint(value)
	default:
		return value
	}
}

func TestTheSchemaAdmitsEveryKeyAndShortForm(t *testing.T) {
	valid := []string{base, everyKey, everyBlock, base + "entities: orders", base + `entities: [a, "!b", {name: c, key: id}]`}
	for short, long := range shortBlocks {
		valid = append(valid, blocks(short), blocks(long))
	}
	for written := range spellings {
		valid = append(valid, letX(written))
	}
	for _, keys := range validQueries {
		valid = append(valid, query(keys))
	}
	check := schemaCheck(t)
	for _, content := range valid {
		if err := check(content); err != nil {
			t.Errorf("%v in:\n%s", err, content)
		}
	}
}

func TestTheSchemaRefusesMisspeltAndMisplacedKeys(t *testing.T) {
	invalid := []string{
		base + "entites: [a]", base + "entities: [{name: a, kye: id}]", base + "lookup_tables: {}", everyBlock + "source: shop", withMaps, letX(`""`),
		blocks("- contineu"), blocks("- wait: 2"), blocks("- wait: {}"), blocks("- if: a"), blocks("- {wait: 1s, fail: a}"),
		blocks("- {wait: 1s, then: exit}"), blocks("- create: {into: erp.a, set: {a: 1}, match: {a: 1}}"), blocks("- delete: {match: {a: 1}}"),
	}
	for _, key := range []string{"max_waiting", "net_change", "optional", "limit", "set_on_create", "args", "on_error", "until", "else"} {
		invalid = append(invalid, strings.Replace(everyBlock, key+":", key+"x:", 1))
	}
	check := schemaCheck(t)
	for _, content := range invalid {
		if _, err := Parse("shop.yaml", []byte(content)); err == nil || check(content) == nil {
			t.Errorf("the schema gives %v and Parse %v for:\n%s", check(content), err, content)
		}
	}
}

func TestEveryExampleIsValid(t *testing.T) {
	check, found := schemaCheck(t), 0
	err := filepath.WalkDir("../../examples", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		found++
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if _, err := Parse(path, content); err != nil {
			t.Error(err)
		}
		if err := check(string(content)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		return nil
	})
	if err != nil || found == 0 {
		t.Errorf("found %d examples, %v", found, err)
	}
}
