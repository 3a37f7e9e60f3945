package limits_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/release"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/chat"
)

// Each crowd is of the size that the docs state, except that chat's 50,000 connections are set lower.
var crowdLimits = []limit{
	{"sessions", apart(crowds, rig.Settings{rig.RobotChannel + "session.maxSessions": nil}), "try 5: websocket: close 4002"},
	{"sockets before hello", apart(neverGreets), "close 1013"},
	{"connections that are no sockets", apart(stalls(robotDoor, 4096)), closedAtOnce},
	{"connections to the media port", apart(stalls(mediaPort, 2000)), closedAtOnce},
	{"chat connections", apart(crowdsChat, chatLimits("maxConnections", 100)), "try 101:"},
	{"calls to the auth service", awaitsAuth, "service_unavailable"},
	{"chat messages of one connection", apart(chatsInManyGroups, chatLimits("inboundRateLimit.burst", 100)), "on this connection"},
	{"chat messages in all", apart(overloadsChat), "the relay has too many messages"},
	{"large chat messages in all", overfillsChat(chat.Send{Content: "wait" + text(2*mib-kib)}), "try 16:"},
	{"quoted chat messages in all", overfillsChat(chat.Send{Content: "wait", ReplyToBody: strings.Repeat("<", 256*kib)}), "try 22:"},
	{"tasks in all", apart(spawnsEverywhere), "try 17:"},
	{"pairing codes", apart(asksToPair, rig.Settings{rig.ChatChannel + "dmPolicy": "pairing"}), "try 4:"},
	{"commands for one robot", overworksRobot, "32 commands"},
	{"feeds of one robot", overwatches("feed", 1, "100 viewers"), "try 101:"},
	{"viewers of one robot", overwatches("media", 1, "50 for a robot"), "try 51:"},
	{"viewers in all", apart(overwatches("media", 11, "500 in all")), "try 501:"},
	{"robots in one MCP list", listsACrowd, `"more":1`},
	{"downloads", downloads, "try 33: HTTP/1.1 429"},
	{"sessions of one operator", signsInOften, "try 64: 401"},
	{"a viewer's entries in the audit log", readsOften, "2000 entries"},
	{"wrong tokens", apart(guesses(console, "/api/session", `{"secret":"wrong"}`)), "429"},
	{"wrong join codes", apart(guesses(robotDoor, "/desktop-robot/join", `{"secret":"wrong","token":"rlr_a_`+strings.Repeat("0", 64)+`"}`)), "429"},
	{"wrong shared tokens", guessesTheSharedToken, "close 1013"},
}

// crowds finds the listener in one of the five places.
func crowds(t *testing.T, w *world) string {
	return again(5, "close", func(int) string {
		r := rig.Dial(t, w.relay.URL)
		r.Send(protocol.Hello{})
		return until(r.Conn, "welcome")
	})
}

// throng adds guests until the wait of one ends with a refusal, which must not come while there are places.
// It goes on past their number, since on a slow machine the first guests run out of time meanwhile.
func throng(places int, refusal string, arrive func() (guest io.Closer, wait func() string)) string {
	refused := make(chan string, 4*places)
	for count := 1; count <= cap(refused); count++ {
		guest, wait := arrive()
		defer guest.Close()
		go func() {
			defer guest.Close()
			if answer := wait(); strings.Contains(answer, refusal) {
				refused <- answer
			}
		}()
		if count > places {
			time.Sleep(time.Millisecond) // for the relay to catch up
		}
		if len(refused) > 0 && count <= places {
			return fmt.Sprint("one was refused among only ", count)
		} else if len(refused) > 0 {
			return <-refused
		}
	}
	return "never refused"
}

// neverGreets speaks WebSocket by hand, which is quick enough for all to be in within their 10 s.
func neverGreets(t *testing.T, w *world) string {
	return throng(4096, "close 1013", func() (io.Closer, func() string) {
		conn := connect(t, robotDoor(w))
		_, _ = io.WriteString(conn, "GET /desktop-robot HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"+
			"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n")
		return conn, func() string {
			const closeFrame = 0x88
			answer, sizeAndCode := bufio.NewReaderSize(conn, 256), make([]byte, 3)
			_, _ = answer.ReadSlice(closeFrame)
			_, _ = io.ReadFull(answer, sizeAndCode) // a failure leaves the code 0
			return fmt.Sprint("close ", binary.BigEndian.Uint16(sizeAndCode[1:]))
		}
	})
}

const closedAtOnce = "closed before its 10 s were up"

func connect(t *testing.T, address string) net.Conn {
	conn, err := net.Dial("tcp", address)
	rig.Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	rig.Check(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
	return conn
}

func stalls(door func(*world) string, places int) attempt {
	return func(t *testing.T, w *world) string {
		return throng(places, closedAtOnce, func() (io.Closer, func() string) {
			start, conn := time.Now(), connect(t, door(w))
			return conn, func() string {
				if _, _ = conn.Read(make([]byte, 1)); time.Since(start) < 10*time.Second {
					return closedAtOnce
				}
				return "timed out"
			}
		})
	}
}

func crowdsChat(t *testing.T, w *world) string {
	return again(101, "error", func(int) string { return until(dial(t, w.chatURL, nil), "") })
}

// asking returns the settings of a chat door that asks a service who its clients are.
func asking(t *testing.T, service http.HandlerFunc) rig.Settings {
	const auth = rig.ChatChannel + "auth."
	return rig.Settings{auth + "enabled": true, auth + "endpoint": rig.Serve(t, service), auth + "timeout": rig.Patience.Milliseconds()}
}

func hangs(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func awaitsAuth(t *testing.T, _ *world) string {
	return apart(func(t *testing.T, w *world) string {
		return throng(2048, "error", func() (io.Closer, func() string) {
			conn := dial(t, w.chatURL+"?token=a", nil)
			return conn, func() string { return until(conn, "error") }
		})
	}, asking(t, hangs))(t, nil)
}

func chatsInManyGroups(t *testing.T, w *world) string {
	conn := chatter(t, w)
	for i := range 65 {
		send(t, conn, chat.Send{Content: "wait", ChatType: chat.Group, GroupID: chat.ID{Text: fmt.Sprint(i)}})
	}
	return until(conn, "chat.error")
}

// overloadsChat leaves 32 messages waiting on each of many sockets. An empty one after them is refused in any case.
func overloadsChat(t *testing.T, w *world) string {
	return again(256, "Not accepted", func(int) string {
		conn := chatter(t, w)
		defer conn.Close()
		for range 32 {
			send(t, conn, chat.Send{Content: "wait"})
		}
		send(t, conn, chat.Send{})
		return until(conn, "chat.error")
	})
}

// overfillsChat leaves a large message running on each of many sockets. The limit is as large as the usual cap, so this relay has both.
func overfillsChat(message chat.Send) attempt {
	frame := bytes.ReplaceAll(protocol.Encode(message), []byte(`\u003c`), []byte("<"))
	return func(t *testing.T, _ *world) string {
		door, url := rig.ChatDoor(t)
		relay := rig.NewRelay(t, door, rig.OpenAI(t, http.HandlerFunc(hangs)))
		relay.CapMemory(2 * memoryCap)
		relay.Start()
		defer relay.Kill()
		return again(32, "Not accepted", func(int) string {
			conn := rig.JoinChat(t, url).Conn
			rig.Check(t, conn.WriteMessage(websocket.TextMessage, frame))
			send(t, conn, chat.Send{})
			return until(conn, "chat.error")
		})
	}
}

func spawnsEverywhere(t *testing.T, w *world) string {
	return again(17, "too many tasks", func(int) string { return toolSays(4, "sessions_spawn", `{"task":"wait"}`)(t, w) })
}

func asksToPair(t *testing.T, w *world) string {
	return again(4, "chat.error", func(int) string {
		conn := chatter(t, w)
		send(t, conn, chat.Send{Content: "Hello"})
		return until(conn, "")
	})
}

func overworksRobot(t *testing.T, w *world) string {
	r := rig.Connect(t, w.relay.URL, "slow")
	const order = `{"action":"move_head","params":{"yaw":1,"duration":30}}`
	for range 32 {
		_, err := fmt.Fprintf(connect(t, console(w)), "POST /api/robots/slow/commands HTTP/1.1\r\nHost: localhost\r\n"+
			"Authorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", w.token, len(order), order)
		rig.Check(t, err)
		rig.Await[protocol.RobotCommand](r)
	}
	return calls(http.MethodPost, "/api/robots/slow/commands", order)(t, w)
}

// overwatches opens a route of some robots in turn.
func overwatches(route string, robots int, refusal string) attempt {
	return func(t *testing.T, w *world) string {
		name := func(i int) string { return fmt.Sprint(route, i%robots) }
		for i := range robots {
			go until(rig.Connect(t, w.relay.URL, name(i)).Conn, "close")
		}
		return again(501, refusal, func(i int) string {
			conn := w.watch(t, name(i), route)
			defer func() { go until(conn, "never") }() // which answers pings
			return until(conn, "")
		})
	}
}

func listsACrowd(t *testing.T, w *world) string {
	for i := range 51 {
		rig.Connect(t, w.relay.URL, fmt.Sprint("crowd-", i))
	}
	return calls(http.MethodPost, "/mcp", mcpCall("list_robots", `{"search":"crowd-"}`))(t, w)
}

// downloads reads only the status of each. They come as from a web page, which is a stranger even on this machine.
func downloads(t *testing.T, w *world) string {
	w.shelve(t, 64*mib)
	return again(33, "429", func(int) string {
		conn := connect(t, robotDoor(w))
		_, _ = io.WriteString(conn, "GET /desktop-robot/releases/"+release.RobotBinary+" HTTP/1.1\r\nHost: localhost\r\nOrigin: http://example.com\r\n\r\n")
		status, _ := bufio.NewReader(conn).ReadString('\n')
		return status
	})
}

// signsInOften goes on until its first session has ended.
func signsInOften(t *testing.T, w *world) string {
	request := func(method, body string, cookies ...*http.Cookie) *http.Response {
		r, err := http.NewRequestWithContext(t.Context(), method, w.relay.Console+"/api/session", strings.NewReader(body))
		rig.Check(t, err)
		for _, cookie := range cookies {
			r.AddCookie(cookie)
		}
		answer, err := http.DefaultClient.Do(r)
		rig.Check(t, err)
		rig.Check(t, answer.Body.Close())
		return answer
	}
	secret := `{"secret":"` + w.token + `"}`
	first := request(http.MethodPost, secret).Cookies()
	return again(64, "401", func(int) string {
		request(http.MethodPost, secret)
		return request(http.MethodGet, "", first...).Status
	})
}

// readsOften has many readers at once, whose entries share their writes to the disk.
func readsOften(t *testing.T, w *world) string {
	token := regexp.MustCompile(`rlt_\w+`).FindString(calls(http.MethodPost, "/api/operators", `{"name":"reader","role":"viewer"}`)(t, w))
	var readers sync.WaitGroup
	answers := make([]string, 32)
	for i := range answers {
		readers.Go(func() {
			answers[i] = again(2100, "429", func(int) string {
				return call(t, http.MethodGet, w.relay.Console+"/api/robots/listener/transcript", token, "")
			})
		})
	}
	readers.Wait()
	return answers[0]
}

func guesses(door func(*world) string, path, body string) attempt {
	return func(t *testing.T, w *world) string {
		return again(100, "429", func(int) string { return call(t, http.MethodPost, "http://"+door(w)+path, "", body) })
	}
}

func guessesTheSharedToken(t *testing.T, _ *world) string {
	relay := rig.NewRelay(t, rig.Settings{rig.RobotChannel + "auth.token": "the robots' own"})
	relay.CapMemory(memoryCap)
	relay.Start()
	return again(100, "1013", func(i int) string { return until(dial(t, fmt.Sprint(relay.URL, "?token=", i), nil), "never") })
}
