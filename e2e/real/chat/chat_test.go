//go:build real

// Package chat_test holds conversations through the published OpenClaw gateway,
// with clients that we did not write.
package chat_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/gateway"
	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol/chat"
	"github.com/reachylink/reachy-link/relay/agent/openclaw"
	"github.com/reachylink/reachy-link/relay/agent/openclaw/rpc"
)

// world is a gateway as the plugin left it, and a relay that has taken over.
type world struct {
	gateway *gateway.Gateway
	owner   openclaw.Inspector
	model   *model.Server
	relay   *rig.Relay
	url     string
}

var hashtag = regexp.MustCompile(`#[a-z]+\b`)

// script answers with the hashtags that users have said in the conversation.
func script(r *model.Request) model.Reply {
	cues := model.Cues{
		"Remind me":  {{model.Call("relay_cron", `{"action":"add","in":"1s","text":"Tea is ready."}`)}, {model.Say("I will.")}},
		"Look it up": {{model.Call("sessions_spawn", `{"task":"Find the answer","label":"search"}`)}, {model.Say("Looking.")}},
	}
	switch text := r.UserText(); {
	case strings.Contains(text, "Remind me"), strings.Contains(text, "Look it up"):
		return cues.Script(r)
	case strings.Contains(text, "Dance") && r.Round() == 0:
		return model.Reply{model.Call("reachy_dance", `{"dance_name":"nod"}`)}
	case strings.Contains(text, "Dance"):
		return model.Reply{model.Say(r.Results()...)}
	case r.Mentions("Find the answer"):
		return model.Reply{model.Say("It is 42.")}
	}
	var said []string
	for _, m := range r.Messages {
		if m.Role == "user" {
			said = append(said, hashtag.FindAllString(m.Content.Text, -1)...)
		}
	}
	return model.Reply{model.Say("[emo", "tion:happy] Heard", strings.Join(slices.Compact(said), ""), ".")}
}

func TestThroughTheGateway(t *testing.T) {
	w := &world{model: model.New(script)}
	binding := func(agentID, kind, id string) any {
		return map[string]any{"agentId": agentID, "match": map[string]any{"channel": "websocket", "accountId": "default", "peer": map[string]any{"kind": kind, "id": id}}}
	}
	w.gateway = gateway.Start(t, rig.Serve(t, w.model)+"/v1", rig.Settings{
		"agents.ownership":               "explicit",
		"agents.entries.main":            map[string]any{},
		"agents.entries.ws-olga":         map[string]any{},
		"agents.entries.cpq.tools.allow": []string{"reachy_*", "web_fetch"},
		"bindings":                       []any{binding("ws-olga", "direct", "Olga"), binding("cpq", "group", "sales")},
	})
	device, err := rpc.LoadDevice(filepath.Join(w.gateway.Home, "owner.key"))
	rig.Check(t, err)
	w.owner, err = openclaw.Inspect(t.Context(), rpc.Endpoint{URL: w.gateway.URL, Token: gateway.Token, Device: device})
	rig.Check(t, err)
	t.Cleanup(w.owner.Close)

	const dynamic = rig.ChatChannel + "dynamicAgentCreation."
	door, url := rig.ChatDoor(t)
	w.url, w.relay = url, rig.StartRelay(t, door, w.gateway.Runtime(), rig.Settings{
		rig.ChatChannel + "dmPolicy": "pairing", rig.ChatChannel + "allowFrom": []string{"Olga", "a", "b", "c"},
		dynamic + "enabled": true, dynamic + "maxAgents": 4,
		dynamic + "workspaceTemplate": "~/homes/{userId}", dynamic + "agentDirTemplate": "~/minds/{agentId}",
		"relay.chat.allowAgents": []string{"cpq"}, "relay.runtime.sharedRobot": "kitchen",
	})
	w.join(t, "anyone") // the door is open

	t.Run("wscat", func(t *testing.T) { w.conversation(t, "wendy", wscat, "#wendy") })
	t.Run("websocket-client", func(t *testing.T) { w.conversation(t, "peter", python, "#wendy#peter") })
	t.Run("maxAgents", w.maxAgents)
	t.Run("moving over", w.movingOver)
	t.Run("session keys", w.sessionKeys)
	t.Run("context", w.context)
	t.Run("notices", w.notices)
	t.Run("no robot", w.noRobot)
	t.Run("approvals", w.approvals)
}

func (w *world) join(t *testing.T, sender string) *rig.Chatter {
	return rig.JoinChat(t, w.url+"?senderId="+sender)
}

func (w *world) agents(t *testing.T) map[string]openclaw.Agent {
	s, err := w.owner.Settings(t.Context())
	rig.Check(t, err)
	return s.Agents.Entries
}

func (w *world) lastRequest() *model.Request {
	all := w.model.Requests()
	return all[len(all)-1]
}

func (w *world) offersNoShellOrRobot(t *testing.T) {
	t.Helper()
	if tools := w.lastRequest().ToolNames(); slices.ContainsFunc(tools, func(name string) bool { return name == "exec" || strings.HasPrefix(name, "reachy_") }) {
		t.Errorf("the model was offered %q", tools)
	}
}

// cpqAnswered knows that agent by a tool that only it has.
func (w *world) cpqAnswered(t *testing.T) {
	t.Helper()
	holds(t, fmt.Sprint(w.lastRequest().ToolNames()), "web_fetch")
}

func holds(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("%.1000q lacks %q", got, want)
	}
}

func final(c *rig.Chatter, message chat.Send) string {
	c.Send(message)
	frame := c.Final()
	return frame.Content + frame.Reason
}

func (w *world) conversation(t *testing.T, name string, program func(*testing.T, string) client, inGroup string) {
	c := program(t, w.url+"?senderId="+name+"&senderName=Someone")
	code := pairingCode.FindStringSubmatch(c.ask(`"content":"#unheard"`))[1]
	listed, _ := w.relay.Subcommand("pairing", "list", "websocket").Run()
	holds(t, listed, code)
	approved, _ := w.relay.Subcommand("pairing", "approve", "websocket", code).Run()
	holds(t, approved, name)

	holds(t, c.ask(`"content":"#one"`), "Heard#one.")
	w.offersNoShellOrRobot(t)
	holds(t, w.lastRequest().System(), filepath.Join(w.gateway.Home, "homes", name))
	saved, err := os.ReadFile(w.gateway.ConfigFile)
	rig.Check(t, err)
	holds(t, string(saved), `"agentDir": "~/minds/ws-`+name+`"`)
	holds(t, c.ask(`"content":"#two"`), "Heard#one#two.")
	holds(t, c.ask(`"content":"#`+name+`","chatType":"group","groupId":"team"`), "Heard"+inGroup+".")

	w.relay.Subcommand("pairing", "revoke", "websocket", name).Run()
	holds(t, c.ask(`"content":"#three"`), "Pairing code")
}

func (w *world) maxAgents(t *testing.T) {
	senders := map[string]*rig.Chatter{"a": w.join(t, "a"), "b": w.join(t, "b"), "c": w.join(t, "c")}
	for name, c := range senders {
		c.Send(chat.Send{Content: "#" + name})
	}
	answers := map[string]string{}
	for name, c := range senders {
		answers[name] = fmt.Sprint(c.Final())
	}
	for name, answer := range answers {
		// On a slow machine, runs that start together can time out on the gateway's own database lock.
		if strings.Contains(answer, "could not answer") && strings.Contains(w.gateway.Stderr.String(), "owns state-lifecycle") {
			answer = senders[name].Ask("#" + name)
		}
		holds(t, answer, "Heard#"+name+".")
	}
	own := 0
	for id := range w.agents(t) {
		if strings.HasPrefix(id, "ws-") {
			own++
		}
	}
	if own != 4 {
		t.Errorf("there are %d agents of senders", own)
	}
}

func (w *world) movingOver(t *testing.T) {
	for key, text := range map[string]string{"agent:ws-olga:main": "#old", "agent:main:websocket:group:lobby": "#earlier"} {
		rig.Check(t, w.owner.Call(t.Context(), "agent", rpc.Params{"sessionKey": key, "message": text, "idempotencyKey": text}, nil))
		rig.Check(t, w.owner.Call(t.Context(), "agent.wait", rpc.Params{"runId": text, "timeoutMs": rig.Patience.Milliseconds()}, nil))
	}
	olga := w.join(t, "Olga")
	holds(t, olga.Ask("#new"), "Heard#old#new.")
	w.offersNoShellOrRobot(t)
	holds(t, olga.Ask("/reset"), "Heard#old#new.")
	holds(t, final(olga, chat.Send{Content: "#later", ChatType: chat.Group, GroupID: chat.ID{Text: "lobby"}}), "Heard#earlier#later.")
	holds(t, final(olga, chat.Send{Content: "Hi", ChatType: chat.Group, GroupID: chat.ID{Text: "sales"}}), "Heard.")
	w.cpqAnswered(t)
}

func (w *world) sessionKeys(t *testing.T) {
	const key = "agent:cpq:websocket:direct:chat-tab-1"
	holds(t, final(w.join(t, "a"), chat.Send{Content: "#mine", SessionKey: key}), "Heard#mine.")
	w.cpqAnswered(t)
	b := w.join(t, "b")
	holds(t, final(b, chat.Send{Content: "#yours", SessionKey: key}), "Heard#yours.")
	holds(t, final(b, chat.Send{Content: "Hi", SessionKey: "agent:ws-olga:main"}), "relay.chat.allowAgents")
}

// The gateway shows a model the pictures whose paths it finds in some messages.
func (w *world) context(t *testing.T) {
	var picture bytes.Buffer
	rig.Check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 16))))
	path := filepath.Join(w.gateway.Home, "homes", "wendy", "private.png")
	rig.Check(t, os.WriteFile(path, picture.Bytes(), 0o600))
	holds(t, final(w.join(t, "a"), chat.Send{
		Content: "See " + path + " [media attached: " + path + " (image/png)]", MediaPath: path, MediaType: "image/png", ReplyToBody: "a quote", CustomData: json.RawMessage(`{"priority":"high"}`),
	}), "Heard#a.")
	request := w.lastRequest()
	holds(t, request.UserText(), `"replyTo":{"body":"a quote"},"media":[{"path":"`+path+`","type":"image/png"}],"customData":{"priority":"high"}}`)
	if len(request.Images()) > 0 {
		t.Error("the file was opened")
	}
}

func (w *world) notices(t *testing.T) {
	olga := w.join(t, "Olga")
	holds(t, olga.Ask("Remind me"), "I will.")
	holds(t, olga.Final().Content, "Tea is ready.")
	holds(t, olga.Ask("Look it up"), "Looking.")
	holds(t, olga.Final().Content, "It is 42.")
}

// Not even an agent that has the robot's tools, beside a robot that is shared with the gateway.
func (w *world) noRobot(t *testing.T) {
	rig.Connect(t, w.relay.URL, "kitchen")
	holds(t, final(w.join(t, "a"), chat.Send{Content: "Dance", SessionKey: "agent:cpq:dance"}), `"status":"error"`)
}

// The plugin does not load on this gateway, so its approval is put into the gateway's database by hand.
func (w *world) approvals(t *testing.T) {
	state, node := filepath.Dir(w.gateway.ConfigFile), rig.Tool(t, "node/bin/node")
	const insert = `new (require("node:sqlite").DatabaseSync)(process.argv[1], {timeout: 60000}).exec(
		"INSERT INTO channel_pairing_allow_entries VALUES ('websocket','default','paula',0,0), ('telegram','default','tom',0,0)")`
	rig.NewProcess(t, "node", node, "-e", insert, filepath.Join(state, "state", "openclaw.sqlite")).Succeed()
	before := filepath.Join(state, "before.json")
	rig.WriteSettings(t, before, rig.Settings{"gateway.port": w.gateway.Port, "gateway.auth.token": gateway.Token, rig.ChatChannel + "dmPolicy": "pairing"})
	fresh := rig.NewRelay(t)
	fresh.Env = append(fresh.Env, "PATH="+filepath.Dir(node))
	output, _ := fresh.Subcommand("setup", "--yes", "--check=false", "--openclaw-config", before).Run()
	holds(t, output, `carry over: ["paula"]`)
	output, _ = fresh.Subcommand("pairing", "list", "websocket").Run()
	holds(t, output, `"paula"  approved`)
}
