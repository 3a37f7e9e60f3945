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

// A limit is passed by try, whose answer must have want in it. Where it can, an input never ends, so
// a program that reads before it refuses meets its cap. Limits on time are tested beside their code.
type limit struct {
	name string
	try  attempt
	want string
}

var relayLimits = []limit{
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
	{"frames kept for a resumption", apart(missesTooMuch), "a fresh start"},
	{"a request's headers", posts(robotDoor, "/ HTTP/1.1\r\nCookie: "), "431"},
	{"a join", posts(robotDoor, endlessBody("/desktop-robot/join")+`{"secret":"`), "400"},

	{"a chat frame", frameOver(chatter, 2*mib), "close 1009"},
	{"a chat frame's depth", sends(chatter, `{"type":"chat.send","content":"a","customData":`+strings.Repeat("[", mib)), "Failed to parse"},
	{"a chat id", sends(chatter, `{"type":"chat.send","content":"a","sessionKey":"`+text(257)+`"}`), "256 bytes"},
	{"chat messages that wait", floods(chatter, chat.Send{Content: "wait"}, "chat.error"), "32 messages"},
	{"chat bytes that wait", floods(chatter, chat.Send{Content: "wait" + text(mib)}, "chat.error"), "Too many messages"},
	{"chat messages a minute", floods(chatter, chat.Send{}, "Rate limit"), "600 messages a minute"},
	{"a chat message", apart(sends(chatter, text(kib+1)), chatLimits("maxInboundMessageBytes", kib)), "the limit is 1024"},
	{"chat frames left unread", apart(leavesChatUnread, chatLimits("inboundRateLimit.burst", tries), rig.Settings{"relay.logLevel": "debug"}), "not reading"},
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
	{"a text to say through MCP", calls(http.MethodPost, "/mcp", mcpCall("say", `{"robot":"listener","text":"`+text(32*kib+1)+`"}`)), "32768"},
	{"an entry of a transcript", talksAtLength, "8000 characters"},
	{"the entries that start a feed", worksAtLength, "the last 300 entries"},
	{"the fleet's pictures", apart(overfillsAlbum), "404 200 200 200 200"},
	{"robots named for a rollout", calls(http.MethodPost, "/api/rollout", `{"robots":`+list(`"a"`, 400)+`}`), "1 to 100"},
	{"a binary to roll out", rollsOutAGiant, "64 MiB"},

	{"a prompt", sets(`"prompt":"` + text(32*kib+1) + `"`), "the limit is 32768"},
	{"notes", sets(`"notes":"` + text(32*kib+1) + `"`), "the limit is 32768"},
	{"a line of the settings", sets(`"budgetLine":"` + text(2001) + `"`), "2000 bytes"},
	{"a greeting", sets(`"greeting":"` + text(301) + `"`), "300 characters"},
	{"a wake word", sets(`"wakeWord":"` + text(65) + `"`), "64 characters"},
	{"a voice's name", sets(`"voice":"` + text(65) + `"`), "up to 64"},
	{"spans of hours", sets(`"timeZone":"UTC","quietHours":"` + numbered("1:%02d-2:00,", 32) + `3:00-4:00"`), "the limit is 32"},
	{"allowed actions", sets(`"actions":[` + numbered(`"a%d",`, 128) + `"last"]`), "the limit is 128"},
	{"allowed tools", sets(`"tools":[` + numbered(`"t%d",`, 128) + `"last"]`), "128 names"},
	{"a day's turns", sets(`"timeZone":"UTC","dailyTurns":1000001`), "1 to 1000000"},
	{"all the settings", apart(overfillsSettings), "4 MiB"},

	{"a line of the model's", answers(model.Raw("data: "), forever(model.Raw(text(64*kib)))), "too long"},
	{"the model's text", answers(forever(model.Say(text(kib)))), "too long"},
	{"the model's reasoning", answers(forever(model.Think(text(16 * kib)))), "too long"},
	{"the model's calls", answers(forever(model.Call("reachy_status", "{}"))), "too long"},
	{"rounds of calls", answers(model.Call("reachy_status", "{}")), "too many steps"},
	{"pictures for the model", showsFivePictures, "4 pictures"},
	{"a reply", answers(model.Repeat(120, model.Say(text(kib))), model.Call("reachy_status", "{}")), "too long"},
	{"a message for the offline runtime", offline(text(1001)), "too long for me"},
	{"its commands", offline(strings.Repeat("nod and ", 12) + "nod"), "12"},
	{"a reminder's interval", toolSays(1, "cron", `{"action":"add","every":"59s","text":"a"}`), "at least one minute"},
	{"a reminder's text", toolSays(1, "cron", `{"action":"add","in":"1h","text":"`+text(501)+`"}`), "500 characters"},
	{"a reminder's delay", toolSays(1, "cron", `{"action":"add","in":"2000d","text":"a"}`), "five years"},
	{"reminders", toolSays(51, "cron", `{"action":"add","in":"1h","text":"a"}`), "already 50"},
	{"tasks", toolSays(5, "sessions_spawn", `{"task":"wait"}`), "4 tasks"},

	{"the relay's settings", runs(rig.RelayProgram, "", "serve", "--config", "/dev/zero"), "1048576 bytes"},
	{"their depth", runs(rig.RelayProgram, "{a:"+strings.Repeat("[", 100)+strings.Repeat("]", 100)+"}", "serve", "--config", "input"), "more than 100"},
	{"the days of a transcript", runs(rig.RelayProgram, "{relay:{console:{transcriptDays:3651}}}", "serve", "--config", "input"), "0 to 3650"},
	{"the history in a request", runs(rig.RelayProgram, `{relay:{runtime:{kind:"openai",historyBytes:4194305}}}`, "serve", "--config", "input"), "to 4194304"},
	{"SKILL.md", runs(rig.RelayProgram, `{relay:{skillFile:"/dev/zero"}}`, "serve", "--config", "input"), "262144"},
	{"tools", skills(numbered("### `reachy_t%d`\nDoes.\n", 129)), "128 tools"},
	{"parameters", skills("### `reachy_t`\nDoes.\n" + numbered("- `p%d` (float): Is.\n", 33)), "32 parameters"},
	{"a description", skills("### `reachy_t`\n" + text(1025) + "\n"), "1024"},
	{"a line for the chat command", chatsEndlessly, "8 MiB"},
	{"a backup", runs(rig.RelayProgram, "", "restore", "/dev/zero"), "not made by"},
}

func TestInputPastEachLimitIsRefused(t *testing.T) {
	for name, limits := range map[string][]limit{
		"relay": relayLimits, "crowds": crowdLimits, "media": mediaLimits, "services": serviceLimits, "edge": edgeLimits,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			for _, limit := range limits {
				t.Run(limit.name, func(t *testing.T) {
					defer w.mustRun(t)
					if got := limit.try(t, w); !strings.Contains(got, limit.want) {
						t.Errorf("got %.400q, want %q", got, limit.want)
					}
				})
				if !w.relay.Running() {
					t.FailNow()
				}
			}
			w.mustServe(t)
		})
	}
}
