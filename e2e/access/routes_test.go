package access_test

import (
	"strconv"
	"strings"
)

var subjects = strings.NewReplacer("{robot}/credential", "ghost/credential", "{robot}", "attic", "{group}", "all", "{name}", "ghost", "{channel}", "websocket")

// home returns the port that serves a path, besides the public one.
func home(path string) string {
	switch {
	case strings.HasPrefix(path, "/desktop-robot"):
		return "robot"
	case path == "/ws":
		return "chat"
	}
	return "console"
}

func (c *caller) tryRoute(r row) {
	method, path, body := r.verb, subjects.Replace(r.object), strings.ReplaceAll(r.body, "SECRET", c.secret)
	if method == "MCP" {
		method, path = "POST", "/mcp"
		body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + r.object + `","arguments":{}}}`
	}
	for port := range c.ports {
		got := c.call(port, method, path, body)
		if port != home(path) && port != "public" {
			if stray := c.call(port, method, "/no-such-path", body); got != stray {
				c.t.Errorf("%s %s on the %s port gave %v, and an unknown path %v", r.verb, r.object, port, got, stray)
			}
			continue
		}
		result := strconv.Itoa(got.status)
		if strings.Contains(got.body, "unknown tool") {
			result = "none"
		}
		if result != r.want(c) {
			c.t.Errorf("%s %s on the %s port gave %s, want %s: %.200s", r.verb, r.object, port, result, r.want(c), got.body)
		}
	}
}
