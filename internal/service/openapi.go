package service

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
)

type object = map[string]any

// describe answers with an OpenAPI 3.1 description of the services that the caller may use.
func (h *Host) describe(w http.ResponseWriter, r *http.Request, p *hosted) error {
	routes := p.routes
	if slices.ContainsFunc(routes, func(r *route) bool { return !r.public }) || (len(routes) == 0 && !p.Definition.Public) {
		if err := h.config.Authorize(r, p.Definition.Name); err != nil {
			if routes = slices.DeleteFunc(slices.Clone(routes), func(r *route) bool { return !r.public }); len(routes) == 0 {
				return err
			}
		}
	}
	replies, err := p.replies(r.Context(), routes)
	if err != nil {
		return err
	}
	paths := map[string]object{}
	for _, s := range routes {
		if paths[s.path] == nil {
			paths[s.path] = object{}
		}
		paths[s.path][strings.ToLower(s.method)] = s.operation(replies[s])
	}
	w.Header()["Content-Type"] = jsonType
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(object{ // a caller who has gone cannot be told
		"openapi": "3.1.0", "info": object{"title": p.Definition.Name, "version": p.hash[:12]},
		"servers": []object{{"url": Prefix + p.Definition.Name}}, "paths": paths,
		"components": object{
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"schemas":         object{"Problem": problemSchema},
		},
	})
	return nil
}

// replies reads their types from the live tables, so it takes a requestor as any request does. It has none for a service that is broken or paused.
func (p *hosted) replies(ctx context.Context, routes []*route) (map[*route][]mapping.ReplyShape, error) {
	replies := map[*route][]mapping.ReplyShape{}
	if p.Paused {
		return replies, nil
	}
	return replies, p.use(ctx, definition.DefaultTimeout, func(ctx context.Context, requestor *mapping.Requestor) (err error) {
		for _, s := range routes {
			if s.Request == nil {
				continue
			}
			if replies[s], err = requestor.Replies(ctx, s.Service); connector.IsPassing(err) || ctx.Err() != nil {
				return err
			}
		}
		return nil
	})
}

var problemSchema = object{
	"type": "object", "required": []string{"title", "status", "detail"},
	"properties": object{
		"title": typed("string"), "status": typed("integer"), "detail": typed("string"),
		"reference": typed("string"), "field": typed("string"), "package": typed("string"), "maxActive": typed("integer"),
	},
}

func typed(name string) object { return object{"type": name} }

func content(description, mediaType string, schema object) object {
	return object{"description": description, "content": object{mediaType: object{"schema": schema}}}
}

func (s *route) operation(replies []mapping.ReplyShape) object {
	parameters, members, required := []object{}, object{}, []string{}
	for i, field := range s.Fields {
		schema := scalarSchema(field.Type)
		switch {
		case s.inPath[i] >= 0:
			parameters = append(parameters, object{"name": field.Name, "in": "path", "required": true, "schema": schema})
		case s.method == http.MethodGet || s.method == http.MethodDelete:
			parameters = append(parameters, object{"name": field.Name, "in": "query", "required": !field.Optional, "schema": schema})
		case field.Optional:
			members[field.Name] = orNull(schema)
		default:
			members[field.Name], required = schema, append(required, field.Name)
		}
	}
	if s.Message != nil {
		parameters = append(parameters, object{"name": keyHeader, "in": "header", "schema": object{"type": "string", "maxLength": longestKey}})
	}
	operation := object{"operationId": s.Name, "parameters": parameters, "responses": s.responses(replies), "security": []object{}}
	if !s.public {
		operation["security"] = []object{{"token": []string{}}}
	}
	if len(members) > 0 {
		body := content("The fields.", jsonType[0], object{"type": "object", "properties": members, "required": required})
		body["required"], operation["requestBody"] = len(required) > 0, body
	}
	return operation
}

func (s *route) responses(replies []mapping.ReplyShape) object {
	problem := func(description string) object {
		return content(description, "application/problem+json", object{"$ref": "#/components/schemas/Problem"})
	}
	responses := object{
		"400": problem("A field is missing or of the wrong type."), "503": problem("The package is busy or paused. Retry-After says when to come back."),
		"default": problem("The request failed."),
	}
	if s.Message != nil {
		responses["202"] = content("The message is durable.", jsonType[0], object{"type": "object", "properties": object{"id": typed("string")}})
		return responses
	}
	if s.Blocks[len(s.Blocks)-1].Reply == nil {
		responses["204"] = object{"description": "The Blocks ended with no reply."}
	}
	bodies := map[int][]object{}
	for _, reply := range replies {
		status, description := strconv.Itoa(reply.Status), "The service's reply."
		if reply.Body != nil {
			bodies[reply.Status] = append(bodies[reply.Status], valueSchema(*reply.Body))
		}
		switch schemas := bodies[reply.Status]; len(schemas) {
		case 0:
			responses[status] = object{"description": description}
		case 1:
			responses[status] = content(description, jsonType[0], schemas[0])
		default:
			responses[status] = content(description, jsonType[0], object{"anyOf": schemas})
		}
	}
	return responses
}

// valueSchema admits null throughout, since a formula's type does not rule it out.
func valueSchema(t formula.Type) object {
	if fields := t.Fields(); fields != nil {
		properties := object{}
		for _, field := range fields {
			properties[field.Name] = orNull(valueSchema(field.Type))
		}
		return object{"type": "object", "properties": properties}
	}
	if item, _ := t.Element(); t.Kind() == record.JSON && t != formula.Scalar(record.JSON) {
		return object{"type": "array", "items": valueSchema(item)}
	}
	return scalarSchema(record.Type{Kind: t.Kind()})
}

var formats = map[record.Kind]string{record.Date: "date", record.Instant: "date-time", record.UUID: "uuid"}

func scalarSchema(t record.Type) object {
	switch t.Kind {
	case record.Bool:
		return typed("boolean")
	case record.Int:
		return object{"type": "integer", "format": "int64"}
	case record.Decimal, record.Float:
		return typed("number")
	case record.JSON, record.Any, record.Null:
		return object{}
	default:
	}
	schema := typed("string")
	if format := formats[t.Kind]; format != "" {
		schema["format"] = format
	}
	if t.Kind == record.Text && t.Size > 0 {
		schema["maxLength"] = t.Size
	}
	return schema
}

func orNull(schema object) object {
	if name, ok := schema["type"].(string); ok {
		schema["type"] = []string{name, "null"}
	}
	return schema
}
