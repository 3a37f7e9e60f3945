package access_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
)

// A row is a method and a path, or a kind of socket and a frame, with what each caller gets.
type row struct {
	verb, object, body string
	cells              map[string]string
}

// want reads a cell, in which what follows a slash is for a browser.
func (r row) want(c *caller) string {
	usual, inBrowser, differs := strings.Cut(r.cells[c.column], "/")
	if differs && c.browser {
		return inBrowser
	}
	return usual
}

type table []row

// readTable makes a row of each object on a line. A body starts with a brace.
func readTable(t *testing.T, file string) (rows table) {
	text, err := os.ReadFile(file)
	rig.Check(t, err)
	var columns []string
	for line := range strings.Lines(string(text)) {
		head, body, hasBody := strings.Cut(line, " {")
		if hasBody {
			body = "{" + body
		}
		switch words := strings.Fields(head); {
		case len(words) == 0 || words[0] == "#":
		case columns == nil:
			columns = words
		default:
			cells := map[string]string{}
			for i, column := range columns {
				cells[column] = words[i]
			}
			for _, object := range words[len(columns)+1:] {
				rows = append(rows, row{words[len(columns)], object, body, cells})
			}
		}
	}
	return rows
}

// requireAll wants a row whose "verb object" ends with each name.
func (rows table) requireAll(t *testing.T, names []string) {
	for _, name := range names {
		if !slices.ContainsFunc(rows, func(r row) bool { return strings.HasSuffix(r.verb+" "+r.object, name) }) {
			t.Errorf("the tables in e2e/access have no row for %s", name)
		}
	}
}

// inSource returns the pattern's group wherever the files have it.
func inSource(t *testing.T, files, pattern string) (found []string) {
	names, err := filepath.Glob("../../" + files)
	rig.Check(t, err)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		text, err := os.ReadFile(name)
		rig.Check(t, err)
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			found = append(found, string(match[1]))
		}
	}
	if len(found) == 0 {
		t.Fatalf("%s no longer matches %s", files, pattern)
	}
	return found
}

// described is the part of the OpenAPI document that names routes and media orders.
type described struct {
	Paths      map[string]map[string]struct{ Responses map[string]any }
	Components struct {
		Schemas map[string]struct{ Properties map[string]any }
	}
}

func describe(t *testing.T, admin *caller) (api described) {
	rig.Check(t, json.Unmarshal([]byte(admin.call("console", "GET", "/api/openapi.json", "").body), &api))
	return api
}

// knownRoutes asks the relay for those that it describes, and reads the others from the source.
func knownRoutes(t *testing.T, admin *caller) (routes []string) {
	for path, methods := range describe(t, admin).Paths {
		for method, operation := range methods {
			if operation.Responses["101"] != nil {
				method = "WS"
			}
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	tools := admin.call("console", "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).body
	for _, tool := range regexp.MustCompile(`"name":"(\w+)"`).FindAllStringSubmatch(tools, -1) {
		routes = append(routes, "MCP "+tool[1])
	}
	const constant = `Path += "(/.*)"`
	return slices.Concat(routes,
		inSource(t, "protocol/*.go", constant), inSource(t, "protocol/*/*.go", constant), inSource(t, "internal/speech/*.go", constant),
		inSource(t, "relay/*.go", `mux\.Handle(?:Func)?\("([^"]*)"`))
}

func knownFrames(t *testing.T, admin *caller) (frames []string) {
	for _, frame := range inSource(t, "protocol/*.go", `Type\(\) string \{\s+return "(.*)"`) {
		frames = append(frames, "early "+frame, "plain "+frame, "full "+frame)
	}
	for _, frame := range inSource(t, "protocol/chat/*.go", `Type\w+ += "(.*)"`) {
		frames = append(frames, "chat "+frame)
	}
	for _, order := range inSource(t, "relay/door/api/feed.go", `case "(\w+)":`) {
		frames = append(frames, "feed "+order)
	}
	for order := range describe(t, admin).Components.Schemas["MediaOrder"].Properties {
		frames = append(frames, "media "+order)
	}
	return frames
}
