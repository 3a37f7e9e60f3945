package api

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reachylink/reachy-link/relay/auth"
)

type object = map[string]any

var (
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
	notWord       = regexp.MustCompile(`\W+`)
	meanings      = map[string]string{
		"robot":   "A robot's id, or its name if no other has it.",
		"group":   `A group's name, or "all".`,
		"persona": "A persona's name.",
	}
	schemaOptions = &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[auth.Role]():       {Type: "string", Enum: []any{auth.RoleViewer, auth.RoleOperator, auth.RoleAdmin}},
	}}
)

// describe makes the OpenAPI document from the routes.
func (a *API) describe() (object, error) {
	d := &describer{schemas: object{}}
	paths := map[string]object{}
	for _, r := range a.routes {
		method, path, _ := strings.Cut(r.Pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = d.operation(r, method, path)
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Reachy Link", "version": "1", "description": "x-role is the least role that may call an operation."},
		"security": []object{{"token": []string{}}},
		"paths":    paths,
		"components": object{
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"responses":       object{"Refusal": object{"description": "Why not.", "content": d.json(reflect.TypeFor[Error]())}},
			"schemas":         d.schemas,
		},
	}, d.err
}

type describer struct {
	schemas object
	err     error
}

func (d *describer) operation(r route, method, path string) object {
	responses := object{"default": object{"$ref": "#/components/responses/Refusal"}}
	id := strings.ToLower(method) + strings.TrimSuffix(notWord.ReplaceAllString(strings.TrimPrefix(path, "/api"), "_"), "_")
	op := object{"operationId": id, "summary": r.Summary, "responses": responses}
	if r.Role == Anyone {
		op["security"] = []object{}
	} else {
		op["x-role"] = r.Role
	}
	if parameters := parametersOf(r, path); len(parameters) > 0 {
		op["parameters"] = parameters
	}
	if r.in != nil && r.in != reflect.TypeFor[None]() {
		op["requestBody"] = object{"required": true, "content": d.json(r.in)}
	}
	switch r.Produces {
	case "":
		responses["200"] = object{"description": "Done.", "content": d.json(r.out)}
	case Socket:
		responses["101"] = object{"description": "A WebSocket. The relay's messages are x-receives, and the client's x-sends."}
		for name, messages := range map[string]reflect.Type{"x-sends": r.Sends, "x-receives": r.Receives} {
			if messages != nil {
				op[name] = d.schema(messages)
			}
		}
	default:
		responses["200"] = object{"description": "Done.", "content": object{r.Produces: object{}}}
	}
	return op
}

func parametersOf(r route, path string) (all []object) {
	add := func(name, in, meaning string) {
		parameter := object{"name": name, "in": in, "required": in == "path", "schema": object{"type": "string"}}
		if meaning != "" {
			parameter["description"] = meaning
		}
		all = append(all, parameter)
	}
	for name, meaning := range r.Query {
		add(name, "query", meaning)
	}
	slices.SortFunc(all, func(a, b object) int { return strings.Compare(a["name"].(string), b["name"].(string)) })
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		add(match[1], "path", meanings[match[1]])
	}
	return all
}

func (d *describer) json(t reflect.Type) object {
	return object{"application/json": object{"schema": d.schema(t)}}
}

// schema refers to a struct by its name.
func (d *describer) schema(t reflect.Type) object {
	switch t.Kind() {
	case reflect.Slice:
		return object{"type": "array", "items": d.schema(t.Elem())}
	case reflect.Map:
		return object{"type": "object"}
	}
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	schema, err := jsonschema.ForType(t, schemaOptions)
	d.schemas[name], d.err = schema, errors.Join(d.err, err)
	return object{"$ref": "#/components/schemas/" + name}
}
