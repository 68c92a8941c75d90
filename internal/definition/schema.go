package definition

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

type object = map[string]any

// Schema returns the JSON Schema (draft-07) of a definition file. Validate checks more than a schema can.
func Schema() []byte {
	root := structSchema(reflect.TypeFor[Solution](), "")
	root["required"] = []string{"name", "type"} // a package may be just a pool, with no connections
	var byType []object
	for _, name := range solutionTypes {
		refused := object{}
		for _, key := range variants[name].refuses {
			refused[key] = false
		}
		byType = append(byType, object{
			"if":   object{"required": []string{"type"}, "properties": object{"type": object{"const": name}}},
			"then": object{"required": append([]string{}, variants[name].needs...), "properties": refused},
		})
	}
	maps.Copy(root, object{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "A Sluice Solution",
		"allOf": byType, "definitions": object{"block": blockSchema()},
	})
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(root) // strings and numbers always encode
	return out.Bytes()
}

func anyOf(choices ...object) object { return object{"anyOf": choices} }

func enum[T any](values ...T) object { return object{"enum": values} }

// scalarSchema admits numbers and booleans, since they are read as the text that spells them.
func scalarSchema() object { return object{"type": []string{"string", "number", "boolean"}} }

func typeSchema(t reflect.Type) object {
	switch t {
	case reflect.TypeFor[Block]():
		return object{"$ref": "#/definitions/block"}
	case reflect.TypeFor[Formula]():
		return object{"minLength": 1}
	case reflect.TypeFor[Assignments]():
		return object{"type": "object", "additionalProperties": typeSchema(reflect.TypeFor[Formula]())}
	case reflect.TypeFor[Duration]():
		return object{"type": "string", "pattern": durationPattern}
	case reflect.TypeFor[Patience]():
		return anyOf(typeSchema(reflect.TypeFor[Duration]()), object{"type": "number", "minimum": 0}, enum(Unlimited))
	case reflect.TypeFor[Count]():
		return object{"type": "integer", "minimum": Unlimited, "maximum": mostRequestors}
	case reflect.TypeFor[Share]():
		return object{"type": []string{"integer", "string"}, "minimum": 0, "pattern": `^(\d+|[\d.]+ *%)$`}
	case reflect.TypeFor[Rate]():
		return object{"type": "string", "pattern": ratePattern}
	case reflect.TypeFor[Audit]():
		return enum(Scribe)
	case reflect.TypeFor[Deletes]():
		return enum(Mirror, Soft, Keep)
	case reflect.TypeFor[Order]():
		return scalarSchema()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeSchema(t.Elem())
	case reflect.Slice:
		return listSchema(t.Elem())
	case reflect.Map:
		return object{"type": "object", "additionalProperties": typeSchema(t.Elem())}
	case reflect.Struct:
		return withShortForm(t, structSchema(t, ""))
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Int:
		return object{"type": "integer", "minimum": 1}
	default:
		return scalarSchema()
	}
}

// listSchema admits one item in place of the list, where longForm does.
func listSchema(item reflect.Type) object {
	list := object{"type": "array", "items": typeSchema(item)}
	switch item {
	case reflect.TypeFor[Map]():
		list["minItems"] = 1
		return list
	case reflect.TypeFor[Service]():
		return list
	case reflect.TypeFor[Formula]():
		return anyOf(list, scalarSchema(), typeSchema(reflect.TypeFor[Assignments]()))
	case reflect.TypeFor[Block]():
		return anyOf(list, typeSchema(item))
	default:
		return anyOf(list, scalarSchema())
	}
}

// withShortForm admits the single value that may stand for a struct, if there is one.
func withShortForm(t reflect.Type, long object) object {
	if at := slices.Index(keysOf(t), shortKeys[t]); at >= 0 {
		return anyOf(long, typeSchema(t.Field(at).Type))
	}
	return long
}

func structSchema(t reflect.Type, variant string) object {
	properties := object{}
	for i, key := range keysOf(t) {
		if !slices.Contains(variants[variant].refuses, key) {
			properties[key] = described(t.Name()+"."+key, keySchema(t.Name()+"."+key, t.Field(i).Type))
		}
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if required := requiredKeys(t, variant); len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func described(key string, schema object) object {
	schema["description"] = descriptions[key]
	return schema
}

// keySchema holds what a key's Go type does not say.
func keySchema(key string, t reflect.Type) object {
	switch key {
	case "Solution.name":
		return object{"type": []string{"string", "integer"}, "pattern": validName.String()}
	case "Solution.type":
		return enum(solutionTypes...)
	case "Solution.lookup_tables":
		return object{"type": "object", "additionalProperties": object{
			"type": "object", "additionalProperties": anyOf(scalarSchema(), object{"type": "null"}),
		}}
	case "Connection.format":
		return enum(fileFormats...)
	case "Connection.merged_numbers":
		return enum(MergedFirst, MergedRepeat)
	case "Connection.quote":
		return enum(QuoteNone, `"`)
	case "Connection.footer_rows":
		return object{"type": "integer", "minimum": 0, "maximum": mostFooterRows}
	case "Execute.method":
		return enum(callMethods...)
	case "Collection.update_method":
		return enum(updateMethods...)
	case "Map.max_waiting":
		return object{"type": "integer", "minimum": 1, "maximum": mostWaiting}
	case "Query.lookback":
		return anyOf(typeSchema(t), enum(0))
	case "Reply.status":
		return object{"type": "integer", "minimum": 200, "maximum": 599}
	case "Block.on_error":
		return enum(Ignore, failOnError)
	case "Block.continue", "Block.break":
		return enum[any](true, nil)
	default:
		return typeSchema(t)
	}
}

func blockSchema() object {
	t := reflect.TypeFor[Block]()
	block := structSchema(t, "")
	keys := block["properties"].(object)
	for i, kind := range keysOf(t) {
		if field := t.Field(i).Type; field.Kind() == reflect.Pointer {
			keys[kind] = described("Block."+kind, kindSchema(field.Elem(), kind, keys["on_error"]))
		}
	}
	block["oneOf"] = eachRequired(blockKinds...)
	block["dependencies"] = object{"then": []string{"if"}, "else": []string{"if"}, "if": anyOf(eachRequired("then", "else")...)}
	var bare []object
	for _, kind := range bareKinds {
		bare = append(bare, described("Block."+kind, object{"const": kind}))
	}
	return anyOf(append(bare, block)...)
}

// kindSchema is the schema of what stands under a Block's kind, with the forms that longBlockKey reads.
func kindSchema(t reflect.Type, kind string, onError any) object {
	schema := structSchema(t, kind)
	keys := schema["properties"].(object)
	keys["on_error"] = onError
	switch kind {
	case "delete":
		keys["from"] = keys["into"]
		schema["required"], schema["oneOf"] = variants[kind].needs, eachRequired("from", "into")
	case "execute":
		schema["oneOf"] = eachRequired("sql", "method")
	case "wait":
		schema["oneOf"] = eachRequired(keysOf(t)...)
	case "exit":
		return anyOf(schema, enum[any](true, nil))
	}
	return withShortForm(t, schema)
}

func eachRequired(keys ...string) []object {
	choices := make([]object, len(keys))
	for i, key := range keys {
		choices[i] = object{"required": []string{key}}
	}
	return choices
}
