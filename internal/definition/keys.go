package definition

import (
	"reflect"
	"slices"
	"strings"
)

var solutionTypes = []string{TypeReplication, TypeIntegration, TypePackage}

// blockKinds are the keys of which a Block has exactly one.
var blockKinds = slices.DeleteFunc(keysOf(reflect.TypeFor[Block]()), func(key string) bool {
	return key == "then" || key == "else" || key == "on_error"
})

// variants say how the keys differ where one struct serves several types of Solution, or several kinds of Block.
var variants = map[string]struct{ needs, refuses []string }{
	TypeReplication: {needs: []string{"connections", "source", "target"}, refuses: []string{"maps", "lookup_tables", "pool", "public", "services"}},
	TypeIntegration: {needs: []string{"connections", "maps"}, refuses: []string{"source", "target", "entities", "deletes", "audit_columns", "parallel", "pool", "public", "services"}},
	TypePackage: {refuses: []string{
		"source", "target", "entities", "deletes", "max_deletes", "audit_columns", "parallel", "maps", "max_failed", "records_per_activity", "service_package", "max_wait",
	}},
	"create": {needs: []string{"set"}, refuses: []string{"match", "set_on_create"}},
	"update": {needs: []string{"match", "set"}, refuses: []string{"set_on_create"}},
	"upsert": {needs: []string{"match"}},
	"delete": {needs: []string{"match"}, refuses: []string{"set", "set_on_create"}},
}

// keysOf returns the keys of a struct of the model, in the order of its fields.
func keysOf(t reflect.Type) []string {
	keys := make([]string, t.NumField())
	for i := range keys {
		keys[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	return keys
}

// requiredKeys are those that the stored form never omits, and those that the variant needs.
func requiredKeys(t reflect.Type, variant string) []string {
	var required []string
	for i, key := range keysOf(t) {
		if t.Field(i).Tag.Get("json") == key {
			required = append(required, key)
		}
	}
	return append(required, variants[variant].needs...)
}

// givenKeys returns the keys that have a value in a struct of the model.
func givenKeys(part any) []string {
	var given []string
	value := reflect.ValueOf(part)
	for i, key := range keysOf(value.Type()) {
		if !value.Field(i).IsZero() {
			given = append(given, key)
		}
	}
	return given
}
