// Package limits_test gives the built programs more than they take, a full disk and damaged state.
package limits_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/chat"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

func text(bytes int) string { return strings.Repeat("x", bytes) }

// numbered repeats a format that takes a number.
func numbered(format string, n int) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

func list(item string, bytes int) string {
	return "[" + strings.Repeat(item+",", bytes/(len(item)+1)) + item + "]"
}

// Where it can, an input never ends, so a program that reads before it refuses meets its cap.
// Limits that take time, a large crowd, sound or an MCP server to reach are tested beside their code.
var limits = []struct {
	name string
	try  attempt
	want string
}{
	{"a frame before hello", frameOver(stranger, 64*kib), "close 1009"},
	{"a frame", frameOver(robot, 8*mib), "close 1009"},
	{"a frame's depth", sends(robot, strings.Repeat("[", 7*mib)), "invalid JSON"},
	{"a second hello's lists", sends(robot, `{"type":"hello","features":`+list(`""`, 7*mib)+`}`), "the limit is 65536"},
	{"the lists of vitals", sends(robot, `{"type":"vitals","faults":`+list(`{}`, 7*mib)+`}`), "the limit is 65536"},
	{"the stages of a turn", sends(robot, `{"type":"turn_timing","stages":`+list(`{}`, 7*mib)+`}`), "the limit is 65536"},
	{"a result's fields", returns(`{` + numbered(`"%d":0,`, 600_000) + `"status":"success"}`), "limit of 16384"},
	{"a session id", sends(stranger, `{"type":"hello","sessionId":"`+text(129)+`"}`), "at most 128 bytes"},
	{"a message", sends(robot, `{"type":"message","text":"`+text(32*kib+1)+`"}`), "the limit is 32768"},
	{"messages a minute", floods(robot, protocol.Message{Text: "wait"}, "rate_limited"), "600 a minute"},
	{"frames a second", floods(robot, protocol.Interrupt{}, "close"), "close 1008"},
	{"frames left unread", leavesUnread, "not reading"},
	{"sessions", crowds, "close 4002"},
	{"a request's headers", posts(robotDoor, "/ HTTP/1.1\r\nCookie: "), "431"},
	{"a join", posts(robotDoor, endlessBody("/desktop-robot/join")+`{"secret":"`), "400"},
	{"a call for speech", posts(robotDoor, endlessBody("/desktop-robot/v1/audio/speech")+`{"input":"`), "413"},

	{"a chat frame", frameOver(chatter, 2*mib), "close 1009"},
	{"a chat frame's depth", sends(chatter, `{"type":"chat.send","content":"a","customData":`+strings.Repeat("[", mib)), "Failed to parse"},
	{"a chat id", sends(chatter, `{"type":"chat.send","content":"a","sessionKey":"`+text(257)+`"}`), "256 bytes"},
	{"chat messages that wait", floods(chatter, chat.Send{Content: "wait"}, "chat.error"), "32 messages"},
	{"chat bytes that wait", floods(chatter, chat.Send{Content: "wait" + text(mib)}, "chat.error"), "Too many messages"},
	{"chat frames a second", floods(chatter, chat.Send{}, "close"), "close 1008"},

	{"an API body", posts(console, endlessBody("/api/robots/listener/say")), "413"},
	{"an MCP body", posts(console, endlessBody("/mcp")), "413"},
	{"a text to say", calls(http.MethodPost, "/api/robots/listener/say", `{"text":"`+text(32*kib+1)+`"}`), "32768"},
	{"groups", calls(http.MethodPut, "/api/robots/listener/groups", `{"groups":[`+numbered(`"g%d",`, 16)+`"last"]}`), "16 groups"},
	{"a group's name", calls(http.MethodPut, "/api/robots/listener/groups", `{"groups":["`+text(33)+`"]}`), "up to 32"},
	{"a robot's name", calls(http.MethodPost, "/api/robots", `{"name":"`+text(33)+`"}`), "up to 32"},
	{"a command's arguments", calls(http.MethodPost, "/api/robots/listener/commands", `{"action":"dance","params":{"dance_name":"`+text(64*kib)+`"}}`), "65536"},
	{"a feed's frame", frameOver(operator("feed"), kib), "close 1009"},
	{"a feed's frames a second", floods(operator("feed"), protocol.Release{}, "close"), "close 1008"},
	{"a viewer's frame", frameOver(operator("media"), 64*kib), "close 1009"},
	{"feeds of one robot", overwatches, "100 viewers"},
	{"robots in one MCP list", listsACrowd, `"more":1`},
	{"wrong tokens", guesses, "429"},

	{"a line of the model's", answers(model.Raw("data: "), forever(model.Raw(text(64*kib)))), "too long"},
	{"the model's text", answers(forever(model.Say(text(kib)))), "too long"},
	{"the model's reasoning", answers(forever(model.Think(text(16 * kib)))), "too long"},
	{"the model's calls", answers(forever(model.Call("reachy_status", "{}"))), "too long"},
	{"rounds of calls", answers(model.Call("reachy_status", "{}")), "too many steps"},
	{"a reminder's text", toolSays(1, "cron", `{"action":"add","in":"1h","text":"`+text(501)+`"}`), "500 characters"},
	{"a reminder's delay", toolSays(1, "cron", `{"action":"add","in":"2000d","text":"a"}`), "five years"},
	{"reminders", toolSays(51, "cron", `{"action":"add","in":"1h","text":"a"}`), "already 50"},
	{"tasks", toolSays(5, "sessions_spawn", `{"task":"wait"}`), "4 tasks"},

	{"the relay's settings", runs(rig.RelayProgram, "", "serve", "--config", "/dev/zero"), "1048576 bytes"},
	{"their depth", runs(rig.RelayProgram, "{a:"+strings.Repeat("[", 100)+strings.Repeat("]", 100)+"}", "serve", "--config", "input"), "more than 100"},
	{"SKILL.md", runs(rig.RelayProgram, `{relay:{skillFile:"/dev/zero"}}`, "serve", "--config", "input"), "262144"},
	{"tools", skills(numbered("### `reachy_t%d`\nDoes.\n", 129)), "128 tools"},
	{"parameters", skills("### `reachy_t`\nDoes.\n" + numbered("- `p%d` (float): Is.\n", 33)), "32 parameters"},
	{"a description", skills("### `reachy_t`\n" + text(1025) + "\n"), "1024"},
	{"a line for the chat command", chatsEndlessly, "8 MiB"},
	{"a backup", runs(rig.RelayProgram, "", "restore", "/dev/zero"), "not made by"},

	{"the edge's settings", runs(rig.EdgeProgram, "", "run", "--backend", "sim", "--config", "/dev/zero"), "1048576 bytes"},
	{"a join code", runs(rig.EdgeProgram, "", "join", text(4*kib)), "join code"},
	{"a gesture's file", dances(`{steps:[` + strings.Repeat(" ", mib) + `]}`), "1048576 bytes"},
	{"a gesture's length", dances(`{steps:[{repeat:100,steps:[{seconds:1,yaw:1}]}]}`), "longer than 30s"},
	{"a gesture's repeats", dances(`{steps:[{repeat:1e9,steps:[{seconds:1,yaw:1}]}]}`), "1 to 100"},
	{"a camera command's picture", runs(rig.EdgeProgram, "", "do", "capture_image", "--backend", "sim", "--camera-command", "cat /dev/zero"), "16 MiB"},
	{"a frame for the edge", overfeedsEdge, "close 1009"},
	{"the edge's commands", overworksEdge, "64 commands"},
	{"a typed line", overtypesEdge, "over 32768"},
}

func TestInputPastEachLimitIsRefused(t *testing.T) {
	w := newWorld(t)
	for _, limit := range limits {
		passed := t.Run(limit.name, func(t *testing.T) {
			if got := limit.try(t, w); !strings.Contains(got, limit.want) {
				t.Errorf("got %.400q, want %q", got, limit.want)
			}
		})
		if !passed {
			if _, crash, ok := strings.Cut(w.relay.Stderr.String(), "fatal error"); ok {
				t.Fatalf("the relay crashed%.500s", crash)
			}
			call(t, http.MethodGet, w.relay.Console+"/healthz", "", "") // which ends the test if the relay has gone
		}
	}
	if run := rig.Connect(t, w.relay.URL, "last").Say("Still there?"); run.Text != "OK." {
		t.Errorf("afterwards the relay answered %+v", run)
	}
}
