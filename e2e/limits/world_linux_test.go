package limits_test

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

// memoryCap is in MiB. It counts what is set aside and never touched, which for a relay is nearly half of it.
const memoryCap = 256

// tries bounds an attempt that goes on until it is refused.
const tries = 200_000

// An attempt goes past one limit, and returns the answer.
type attempt func(*testing.T, *world) string

// A world is one relay, which must outlive all the attempts.
type world struct {
	relay          *rig.Relay
	chatURL, token string
	scripts        sync.Map // of model.Script, by the user's text
}

func newWorld(t *testing.T, settings ...rig.Settings) *world {
	w := &world{}
	door, url := rig.ChatDoor(t)
	w.relay, w.chatURL = rig.NewRelay(t, door, rig.OpenAI(t, model.Unrecorded(w.script)), rig.Settings{
		rig.RobotChannel + "session.maxSessions": 200, "relay.releases": "releases",
	}), url
	w.relay.Configure(settings...)
	w.token = w.relay.AddOperator("tester", "--role", "admin")
	w.relay.CapMemory(memoryCap)
	w.relay.Start()
	w.relay.Eventually("the chat door", func() bool { return strings.Contains(w.relay.Stderr.String(), "Listening for chat") })
	listener := rig.Connect(t, w.relay.URL, "listener")
	go until(listener.Conn, "close") // which answers pings
	return w
}

func (w *world) mustRun(t *testing.T) {
	if _, crash, ok := strings.Cut(w.relay.Stderr.String(), "fatal error"); ok || !w.relay.Running() {
		t.Fatalf("the relay ended%.500s", crash)
	}
}

// mustServe allows the relay the time to notice that a crowd has left.
func (w *world) mustServe(t *testing.T) {
	w.relay.Eventually("room for a robot", func() bool {
		conn, _, err := websocket.DefaultDialer.Dial(w.relay.URL, nil)
		if err != nil {
			return false
		}
		defer conn.Close()
		_ = conn.WriteMessage(websocket.TextMessage, protocol.Encode(protocol.Hello{SessionID: "listener"}))
		return strings.Contains(until(conn, "welcome"), "welcome")
	})
	if run := rig.Connect(t, w.relay.URL, "listener").Say("Still there?"); run.Text == "" {
		t.Errorf("afterwards the relay answered %+v", run)
	}
}

// apart gives an attempt a relay of its own, for other settings or for a limit that stays reached.
func apart(try attempt, settings ...rig.Settings) attempt {
	return func(t *testing.T, _ *world) string {
		w := newWorld(t, settings...)
		defer w.mustRun(t)
		answer := try(t, w)
		w.mustServe(t)
		return answer
	}
}

func chatLimits(key string, value int) rig.Settings {
	return rig.Settings{rig.ChatChannel + "limits." + key: value}
}

// again repeats a try until its answer has some text in it, and tells which try that was.
func again(most int, refusal string, try func(i int) string) string {
	var answer string
	for i := 1; i <= most; i++ {
		if answer = try(i); strings.Contains(answer, refusal) {
			return fmt.Sprintf("try %d: %s", i, answer)
		}
	}
	return "never refused"
}

func (w *world) script(r *model.Request) model.Reply {
	if script, ok := w.scripts.Load(r.UserText()); ok {
		return script.(model.Script)(r)
	}
	return model.Cues{"wait": {{model.Stall()}}}.Script(r)
}

// A client opens a socket.
type client func(*testing.T, *world) *websocket.Conn

func stranger(t *testing.T, w *world) *websocket.Conn { return rig.Dial(t, w.relay.URL).Conn }
func robot(t *testing.T, w *world) *websocket.Conn    { return rig.Connect(t, w.relay.URL, "").Conn }
func chatter(t *testing.T, w *world) *websocket.Conn  { return rig.JoinChat(t, w.chatURL).Conn }

func operator(route string) client {
	return func(t *testing.T, w *world) *websocket.Conn { return w.watch(t, "listener", route) }
}

func (w *world) watch(t *testing.T, robot, route string) *websocket.Conn {
	return dial(t, "ws://"+console(w)+"/api/robots/"+robot+"/"+route, http.Header{"Authorization": {"Bearer " + w.token}})
}

func dial(t *testing.T, url string, header http.Header) *websocket.Conn {
	conn, _, err := websocket.DefaultDialer.Dial(url, header)
	rig.Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func send(t *testing.T, conn *websocket.Conn, frame protocol.Frame) {
	rig.Check(t, conn.WriteMessage(websocket.TextMessage, protocol.Encode(frame)))
}

// until returns the first frame that has some text in it, or else how the socket ended.
func until(conn *websocket.Conn, text string) string {
	for {
		_ = conn.SetReadDeadline(time.Now().Add(rig.Patience))
		if _, data, err := conn.ReadMessage(); err != nil {
			return err.Error()
		} else if strings.Contains(string(data), text) {
			return string(data)
		}
	}
}

func sends(as client, frame string) attempt {
	return func(t *testing.T, w *world) string {
		conn := as(t, w)
		rig.Check(t, conn.WriteMessage(websocket.TextMessage, []byte(frame)))
		return until(conn, "error")
	}
}

func frameOver(as client, limit int) attempt {
	return func(t *testing.T, w *world) string { return overfeed(t, as(t, w), limit, true) }
}

// overfeed sends a fragment as large as a whole frame may be, and announces one more.
func overfeed(t *testing.T, conn *websocket.Conn, limit int, masked bool) string {
	header := func(opcode byte, size int) []byte {
		if masked {
			return append(binary.BigEndian.AppendUint64([]byte{opcode, 0x80 | 127}, uint64(size)), 0, 0, 0, 0)
		}
		return binary.BigEndian.AppendUint64([]byte{opcode, 127}, uint64(size))
	}
	conn.SetPingHandler(func(string) error { return nil }) // a pong would pass for a part of the fragment
	_, err := conn.NetConn().Write(slices.Concat(header(websocket.TextMessage, limit), make([]byte, limit), header(0, 64*kib)))
	rig.Check(t, err)
	return until(conn, "never")
}

// repeat writes until it cannot, or the test ends and closes the socket.
func repeat(conn *websocket.Conn, frame func(i int) protocol.Frame) {
	for i := range tries {
		if conn.WriteMessage(websocket.TextMessage, protocol.Encode(frame(i))) != nil {
			return
		}
	}
}

func floods(as client, frame protocol.Frame, refusal string) attempt {
	return func(t *testing.T, w *world) string {
		conn := as(t, w)
		go repeat(conn, func(int) protocol.Frame { return frame })
		return until(conn, refusal)
	}
}

func robotDoor(w *world) string { return rig.Loopback(w.relay.Port) }
func console(w *world) string   { return strings.TrimPrefix(w.relay.Console, "http://") }

func endlessBody(path string) string {
	return path + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer TOKEN\r\nContent-Type: application/json\r\n" +
		"Accept: application/json, text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\nffffffffff\r\n"
}

// posts sends the start of a request, and then letters for as long as they are taken.
func posts(door func(*world) string, start string) attempt {
	return func(t *testing.T, w *world) string {
		conn, err := net.Dial("tcp", door(w))
		rig.Check(t, err)
		defer conn.Close()
		rig.Check(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
		go func() {
			_, err := io.WriteString(conn, "POST "+strings.Replace(start, "TOKEN", w.token, 1))
			for i, more := 0, text(16*kib); i < tries && err == nil; i++ {
				_, err = io.WriteString(conn, more)
			}
		}()
		status, err := bufio.NewReader(conn).ReadString('\n')
		return fmt.Sprint(status, err)
	}
}

func call(t *testing.T, method, url, token, body string) string {
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	rig.Check(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	answer, err := http.DefaultClient.Do(request)
	rig.Check(t, err)
	defer answer.Body.Close()
	said, err := io.ReadAll(answer.Body)
	rig.Check(t, err)
	return answer.Status + " " + string(said)
}

func calls(method, path, body string) attempt {
	return func(t *testing.T, w *world) string { return call(t, method, w.relay.Console+path, w.token, body) }
}

func mcpCall(tool, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, args)
}

// forever repeats a step, far past the memory cap unless the relay hangs up.
func forever(step model.Step) model.Step { return model.Repeat(tries, step) }

func (w *world) ask(t *testing.T, script model.Script) rig.Run {
	w.scripts.Store(t.Name(), script)
	return rig.Connect(t, w.relay.URL, "").Say(t.Name())
}

func answers(reply ...model.Step) attempt {
	return func(t *testing.T, w *world) string {
		return w.ask(t, func(*model.Request) model.Reply { return reply }).Abort
	}
}

// calling calls a tool so many times, and says the last result.
func calling(times int, tool, args string) model.Script {
	return func(r *model.Request) model.Reply {
		results := r.Results()
		if left := times - len(results); left > 0 {
			return model.Reply{model.Repeat(min(left, 32), model.Call(tool, args))}
		}
		return model.Reply{model.Say(results[times-1])}
	}
}

func toolSays(times int, tool, args string) attempt {
	return func(t *testing.T, w *world) string { return w.ask(t, calling(times, tool, args)).Text }
}

// returns has a robot answer a command, and returns what the model is shown.
func returns(result string) attempt {
	return func(t *testing.T, w *world) string {
		w.scripts.Store(t.Name(), calling(1, "reachy_move_head", `{"yaw":1,"duration":30}`)) // for which the relay waits longest
		r := rig.Connect(t, w.relay.URL, "")
		r.Act = func(protocol.RobotCommand) any { return json.RawMessage(result) }
		return r.Say(t.Name()).Text
	}
}

func chatsEndlessly(t *testing.T, w *world) string {
	p := rig.NewProcess(t, "chat", "sh", "-c", `exec "$0" chat --url "$1" </dev/zero`, rig.RelayProgram.Path(t), w.chatURL)
	p.CapMemory(memoryCap)
	return fails(t, p)
}

func write(t *testing.T, path, content string) {
	rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
}

// fails runs a command that must end with an error, and no crash.
func fails(t *testing.T, p *rig.Process) string {
	t.Helper()
	output, status := p.Run()
	if status != 1 {
		t.Errorf("%s ended with %d: %.500s", p.Name, status, output)
	}
	return strings.ReplaceAll(output, p.Home, "~") // whose name has digits
}

func capped(t *testing.T, program rig.Program, args ...string) *rig.Process {
	p := rig.NewProcess(t, args[0], append([]string{program.Path(t)}, args...)...)
	p.CapMemory(memoryCap)
	return p
}

// runs runs a command beside a file named input.
func runs(program rig.Program, input string, args ...string) attempt {
	return func(t *testing.T, _ *world) string {
		p := capped(t, program, args...)
		write(t, filepath.Join(p.Home, "input"), input)
		return fails(t, p)
	}
}

func skills(file string) attempt {
	return func(t *testing.T, w *world) string {
		path := filepath.Join(t.TempDir(), "SKILL.md")
		write(t, path, file)
		return strings.ReplaceAll(runs(rig.RelayProgram, fmt.Sprintf(`{relay:{skillFile:%q}}`, path), "serve", "--config", "input")(t, w), path, "")
	}
}
