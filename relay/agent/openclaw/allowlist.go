package openclaw

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
)

// reminderTool is the relay's cron tool, under a name that is free at the gateway.
// The gateway's own is never granted for "cron": it offers the model schedules that
// run a command on the host, and delivery to any session or address.
const reminderTool = "relay_cron"

// harmless are the gateway's tools that reach neither its host nor another
// conversation. A sub-agent has no tool that its parent lacks.
var harmless = []string{
	agent.ToolSpawn, "sessions_yield", "web_search", "web_fetch", "x_search", "group:web",
	"memory_search", "memory_get", "group:memory",
}

// powerful are tools that no wildcard grants. The owner must name each.
var powerful = []string{
	"exec", "bash", "process", "code_execution", "terminal", "computer", "nodes", "browser", "screen",
	"read", "write", "edit", "apply_patch", "view_image", "pdf", "skill_workshop",
	"gateway", "openclaw", "plugins", "secrets", "automations", agent.ToolCron,
	"message", "sessions", "sessions_send", "sessions_history", "sessions_search", "conversations_send", "conversations_turn",
}

// grant turns a profile's allowlist into the gateway's.
func grant(allow agent.Allowlist) []string {
	var granted []string
	barred := allow.Barred()
	if slices.Contains(barred, agent.ToolCron) {
		barred = append(barred, reminderTool, "automations")
	}
	for _, entry := range allow {
		matches := agent.Allowlist{entry}.Allows
		if matches(agent.ToolCron) {
			granted = append(granted, reminderTool)
		}
		switch {
		case entry == agent.ToolCron, strings.TrimSpace(entry) == "", strings.HasPrefix(entry, agent.Except):
		case len(barred) > 0 && strings.HasPrefix(entry, "group:") && !slices.Contains(harmless, entry): // it may hold a barred tool
		case strings.Contains(entry, "*") && (slices.ContainsFunc(powerful, matches) || slices.ContainsFunc(barred, matches)):
			for _, safe := range append([]string{skill.Prefix + "*"}, harmless...) {
				if matches(safe) && !strings.HasPrefix(safe, "group:") {
					granted = append(granted, safe)
				}
			}
		default:
			granted = append(granted, entry)
		}
	}
	granted = slices.DeleteFunc(granted, func(tool string) bool { return slices.Contains(barred, tool) })
	slices.Sort(granted)
	return slices.Compact(granted)
}

// A ToolPolicy is a tools block of the gateway's settings.
type ToolPolicy struct {
	// Allow restricts nothing when it is empty.
	Allow     []string
	AlsoAllow []string
	Deny      []string
	// Exec also governs the shell of a model that runs in a coding program, which Allow does not.
	Exec struct{ Mode, Security string }
	// CodeMode and ToolSearch are each absent, a boolean, a word or a block.
	CodeMode   any
	ToolSearch any
}

// grants reports whether p allows exactly these tools.
func (p ToolPolicy) grants(tools []string) bool {
	if len(tools) == 0 {
		return p.deniesAll()
	}
	return slices.Equal(p.Allow, tools) && len(p.AlsoAllow) == 0 && !p.deniesAll()
}

func (p ToolPolicy) deniesShell() bool { return cmp.Or(p.Exec.Mode, p.Exec.Security) == "deny" }

// grantsShell reports whether the owner asked for a shell by name.
func grantsShell(allow agent.Allowlist) bool {
	return slices.ContainsFunc(grant(allow), func(tool string) bool { return tool == "exec" || tool == "bash" || tool == "group:runtime" })
}

func (p ToolPolicy) deniesAll() bool { return slices.Contains(p.Deny, "*") }

// excess says how p hands out more than is safe for a profile that allows these
// tools, or returns "". An unknown tool is taken to be unsafe.
func (p ToolPolicy) excess(allow agent.Allowlist) string {
	if p.deniesAll() {
		return ""
	}
	if !slices.ContainsFunc(p.Allow, func(entry string) bool { return strings.TrimSpace(entry) != "" }) {
		return "has no tool allowlist, so anyone who talks to it could get a shell"
	}
	granted := agent.Allowlist(grant(allow))
	extra := slices.DeleteFunc(slices.Concat(p.Allow, p.AlsoAllow), func(entry string) bool {
		entry = strings.ToLower(strings.TrimSpace(entry))
		checkedAtTheCall := strings.HasPrefix(entry, skill.Prefix) || entry == reminderTool
		tolerated := slices.Contains(harmless, entry) && !slices.Contains(allow.Barred(), entry)
		return entry == "" || checkedAtTheCall || tolerated || granted.Allows(entry)
	})
	if len(extra) > 0 {
		return fmt.Sprintf("allows %q, which the channel's tools do not", extra)
	}
	return ""
}

// switchedOn reads a setting such as CodeMode.
func switchedOn(setting any, byDefault bool) bool {
	if block, ok := setting.(map[string]any); ok {
		setting = block["enabled"]
	}
	if setting == nil {
		return byDefault
	}
	return setting != false
}
