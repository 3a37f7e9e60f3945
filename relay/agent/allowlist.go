package agent

import (
	"path"
	"slices"
	"strings"
)

// The tools that a runtime provides itself.
const (
	ToolSpawn = "sessions_spawn"
	ToolCron  = "cron"
)

// Except starts an entry of an Allowlist that names a tool which no other entry allows.
const Except = "!"

// An Allowlist holds tool names, in which * stands for any text. An empty one
// allows nothing.
type Allowlist []string

// Allows reports whether the tool may be offered and called.
func (a Allowlist) Allows(tool string) (allowed bool) {
	for _, entry := range a {
		if barred, ok := strings.CutPrefix(entry, Except); ok {
			if barred == tool {
				return false
			}
		} else if !allowed {
			allowed, _ = path.Match(entry, tool) // a malformed pattern matches nothing
		}
	}
	return allowed
}

// Without returns a list that allows none of tools, whatever its wildcards.
func (a Allowlist) Without(tools ...string) Allowlist {
	a = slices.Clone(a)
	for _, tool := range tools {
		a = append(a, Except+tool)
	}
	return a
}

// Barred returns the tools that were given to Without.
func (a Allowlist) Barred() (tools []string) {
	for _, entry := range a {
		if tool, ok := strings.CutPrefix(entry, Except); ok {
			tools = append(tools, tool)
		}
	}
	return tools
}
