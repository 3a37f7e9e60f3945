package limits_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/protocol"
)

// The limits on speech, and on the answers of the services that the relay calls.
var serviceLimits = []limit{
	{"a call for speech", speechService(hangs, posts(robotDoor, endlessBody(speechCalls+speech.SynthesisPath)+`{"input":"`)), "413"},
	{"a recording's bytes", speechService(hangs, transcribes(3*time.Minute)), "4 MiB"},
	{"a recording's length", speechService(hangs, transcribes(61*time.Second)), "longer than 1m"},
	{"a text to speak", speechService(hangs, speaks("a", text(1001))), "1000 characters"},
	{"one robot's calls for speech", speechService(saysNothing, callsOften(1)), "120 calls a minute"},
	{"all robots' calls for speech", speechService(saysNothing, callsOften(100)), "1200 calls a minute"},
	{"calls for speech at once", callsAtOnce, "32 calls are in progress"},
	{"a service's transcript", speechService(endless("application/json", `{"text":"`), logs(transcribes(time.Second), "failed")), "16 KiB"},
	{"a service's sound", speechService(endless("audio/wav", string(pcm.StreamHeader())), logs(speaks("a", "Hello"), "failed")), "longer than 2m"},
	{"a program's transcript", apart(logs(transcribes(time.Second), "failed"), rig.Settings{"relay.speech.transcription.command": []string{"yes"}}), "16 KiB"},

	{"an MCP server's answer", mcpServer(endless("application/json", `{"result":"`), isDown), "16 MiB"},
	{"an MCP server's event", mcpServer(endless("text/event-stream", "data: "), isDown), "16777216"},
	{"an MCP program's line", mcpProgram(`printf '"'; tr "\0" x </dev/zero`), "maximum line length"},
	{"an MCP server's tools", mcpServer(offering(`"tools":[`+numbered(`{"name":"t%d"},`, 512)+`{"name":"last"}]`, ""), isDown), "512 tools"},
	{"an MCP server's values", mcpServer(offering(`"tools":`+list("{}", 15*mib), ""), isDown), "200000 values"},
	{"an MCP program's values", mcpProgram(`printf '{"jsonrpc":"2.0","id":1,"result":{"capabilities":{"experimental":{"a":['; yes {}, | head -n 3000000; echo "{}]}}}}"; cat`), "200000 values"},
	{"an MCP server's tools of one name", mcpServer(offering(`"nextCursor":"more","tools":[{"name":"t"},{"name":"t"}]`, ""), isDown), "512 tools"},
	{"an MCP server's pages of tools", mcpServer(offering(`"nextCursor":"more","tools":[]`, ""), isDown), "512 pages"},
	{"an MCP tool's schema", mcpServer(offering(`"tools":[{"name":"t","inputSchema":{"title":"`+text(32*kib)+`"}}]`, ""), logs(nil, "left out")), "32768 bytes"},
	{"the tools offered to the model", mcpServer(offering(`"tools":[`+numbered(`{"name":"t%d"},`, 200)+`{"name":"last"}]`, ""), countsTools), "128 tools"},
	{"an MCP tool's text", mcpReturns(`{"type":"text","text":"` + text(mib) + `"}`), "32783 bytes"}, // with the note that it was cut
	{"an MCP tool's picture", mcpReturns(`{"type":"image","mimeType":"image/png","data":"` + text(6*mib) + `"}`), "left out"},

	{"the auth service's answer", authAnswersEndlessly, "1 MiB"},
	{"a gateway's frame", gatewayOverfeeds, "close 1009"},
}

const speechCalls = "/desktop-robot" + protocol.SpeechPath

// endless answers with a start, and then sends letters for as long as they are taken.
func endless(contentType, start string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", contentType)
		_, err := io.WriteString(w, start)
		for i, more := 0, text(16*kib); i < tries && err == nil; i++ {
			_, err = io.WriteString(w, more)
		}
	}
}

// logs makes an attempt, if there is one, and returns the rest of the line of the log that has some text in it.
func logs(try attempt, text string) attempt {
	return func(t *testing.T, w *world) string {
		if try != nil {
			try(t, w)
		}
		w.relay.Stderr.Await(text)
		return w.relay.Stderr.Await("\n")
	}
}

func speechService(service http.HandlerFunc, try attempt) attempt {
	return func(t *testing.T, _ *world) string {
		url := rig.Serve(t, service)
		return apart(try, rig.Settings{"relay.speech.transcription.url": url, "relay.speech.synthesis.url": url})(t, nil)
	}
}

func saysNothing(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(pcm.WAV(make([]int16, 1))) }

func (w *world) speech(caller string) speech.Service {
	return speech.Service{URL: "http://" + robotDoor(w) + speechCalls, Caller: caller}
}

func transcribes(length time.Duration) attempt {
	return func(t *testing.T, w *world) string {
		return fmt.Sprint(w.speech("a").Transcribe(t.Context(), make([]int16, pcm.Count(length)), ""))
	}
}

func speaks(caller, words string) attempt {
	return func(t *testing.T, w *world) string {
		_, err := speech.Collect(t.Context(), w.speech(caller), words, "")
		return fmt.Sprint(err)
	}
}

// callsOften has some robots call in turn. A call with no text counts, and is quick.
func callsOften(robots int) attempt {
	return func(t *testing.T, w *world) string {
		return again(10_000, "429", func(i int) string { return speaks(fmt.Sprint(i%robots), "")(t, w) })
	}
}

func callsAtOnce(t *testing.T, _ *world) string {
	begun := make(chan struct{}, 33)
	return speechService(func(w http.ResponseWriter, r *http.Request) {
		begun <- struct{}{}
		hangs(w, r)
	}, func(t *testing.T, w *world) string {
		for range 32 {
			go speaks("a", "Hello")(t, w)
		}
		w.relay.Eventually("32 calls", func() bool { return len(begun) == 32 })
		return speaks("a", "Hello")(t, w)
	})(t, nil)
}

var isDown = logs(nil, "The MCP server is down")

func mcpServer(server http.HandlerFunc, try attempt) attempt {
	return func(t *testing.T, _ *world) string {
		return apart(try, rig.Settings{"relay.runtime.mcpServers.lib.url": rig.Serve(t, server), rig.RobotChannel + "tools": []string{"lib__*"}})(t, nil)
	}
}

func mcpProgram(script string) attempt {
	return apart(isDown, rig.Settings{"relay.runtime.mcpServers.lib": map[string]any{"command": "sh", "args": []string{"-c", script}}})
}

// offering is an MCP server with the fields of its list of tools, and the content of each call's result.
func offering(tools, content string) http.HandlerFunc {
	results := map[string]string{
		"initialize": `"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"lib","version":"1"}`,
		"tools/list": tools, "tools/call": `"content":[` + content + `]`,
	}
	return func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		err := json.NewDecoder(r.Body).Decode(&request)
		w.Header().Set("Content-Type", "application/json")
		switch result, known := results[request.Method]; {
		case err != nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case request.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		case known:
			_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{%s}}`, request.ID, result)
		default:
			_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"unknown method"}}`, request.ID)
		}
	}
}

func countsTools(t *testing.T, w *world) string {
	w.awaitTools()
	return w.ask(t, func(r *model.Request) model.Reply { return model.Reply{model.Say(fmt.Sprint(len(r.Tools), " tools"))} }).Text
}

func (w *world) awaitTools() { w.relay.Stderr.Await("The MCP server is connected") }

// mcpReturns returns the end of what the model is shown of a result.
func mcpReturns(content string) attempt {
	return mcpServer(offering(`"tools":[{"name":"t"}]`, content), func(t *testing.T, w *world) string {
		w.awaitTools()
		shown := toolSays(1, "lib__t", "{}")(t, w)
		return fmt.Sprintf("%d bytes: …%s", len(shown), shown[max(0, len(shown)-200):])
	})
}

func authAnswersEndlessly(t *testing.T, _ *world) string {
	return apart(logs(func(t *testing.T, w *world) string { return until(dial(t, w.chatURL+"?token=a", nil), "error") }, "Refused a chat client"),
		asking(t, endless("application/json", `{"success":"`)))(t, nil)
}

// switchboard serves WebSockets, and gives a program's next call.
func switchboard(t *testing.T) (url string, answer func(*rig.Process) *websocket.Conn) {
	calls := make(chan *websocket.Conn, 100)
	url = rig.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			calls <- conn
		}
	}))
	return "ws" + strings.TrimPrefix(url, "http"), func(caller *rig.Process) *websocket.Conn {
		caller.Eventually("a call", func() bool { return len(calls) > 0 })
		conn := <-calls
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
}

func gatewayOverfeeds(t *testing.T, _ *world) string {
	url, answer := switchboard(t)
	w := newWorld(t, rig.Settings{"relay.runtime.kind": "openclaw", "relay.runtime.url": url, "relay.runtime.model": nil})
	defer answer(w.relay.Process) // it dials again
	return overfeed(t, answer(w.relay.Process), 25*mib, false)
}
