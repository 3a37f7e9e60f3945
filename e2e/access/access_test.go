// Package access_test tries every route and frame of the built relay as each kind of
// caller, on each port. The results are the tables in this folder.
package access_test

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol/enrol"
)

const sharedToken, chatToken = "token-of-the-robots", "token-of-a-chat-user"

// A site is a relay with every door open.
type site struct {
	*rig.Relay
	ports map[string]string // the URLs of the robot, chat, console and public ports
}

func newSite(t *testing.T, settings rig.Settings) *site {
	chat, chatURL := rig.ChatDoor(t)
	public := rig.Loopback(rig.FreePort(t))
	relay := rig.StartRelay(t, chat, settings, rig.Settings{
		"relay.public.address": public, "relay.public.listen": public, "relay.public.tls": "pinned",
		// Each caller can then come from an address of its own.
		"relay.public.trustedProxies": []string{"127.0.0.1"},

		rig.RobotChannel + "session.maxSessions": 1000,
	})
	chatAddress := strings.TrimSuffix(strings.TrimPrefix(chatURL, "ws://"), "/ws")
	for _, address := range []string{public, chatAddress} {
		relay.Eventually(address+" to open", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	return &site{relay, map[string]string{
		"robot": "http://" + rig.Loopback(relay.Port), "chat": "http://" + chatAddress, "console": relay.Console, "public": "https://" + public,
	}}
}

// A caller offers its secret in every way that some door reads.
type caller struct {
	*site
	t *testing.T

	column, secret, address string
	browser                 bool // it trades the secret for a cookie, and sends only that
	cookies                 map[string]string
	// shutOut is how each socket ended that it cannot send a frame on, which spares trying again.
	shutOut map[string]string
}

func (c *caller) String() string {
	if c.browser {
		return c.column + " in a browser"
	}
	return c.column
}

// cast starts the relays and returns the callers. The robot "attic" is enrolled and offline.
func cast(t *testing.T) (callers []*caller) {
	users := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Token string }
		_ = json.NewDecoder(r.Body).Decode(&asked)
		fmt.Fprintf(w, `{"success":%t,"data":{"userId":"alice"}}`, asked.Token == chatToken)
	}))
	t.Cleanup(users.Close)
	closed := newSite(t, rig.Settings{
		rig.RobotChannel + "auth.token": sharedToken, rig.ChatChannel + "auth.enabled": true, rig.ChatChannel + "auth.endpoint": users.URL,
	})
	open := newSite(t, rig.Settings{rig.RobotChannel + "auth.allowAnonymous": true, "relay.public.anonymousChat": true})
	add := func(s *site, column, secret string, browser bool) {
		callers = append(callers, &caller{s, t, column, secret, fmt.Sprint("192.0.2.", len(callers)+1), browser, map[string]string{}, map[string]string{}})
	}
	add(closed, "nobody", "", false)
	add(open, "guest", "", false)
	add(closed, "shared", sharedToken, false)
	add(closed, "enrolled", closed.enrol(t, "hall"), false)
	add(closed, "chat", chatToken, false)
	closed.enrol(t, "attic")
	for _, account := range [][]string{{"outsider", "--robots", "hall"}, {"viewer", "--role", "viewer"}, {"operator"}, {"admin", "--role", "admin"}} {
		column := account[0]
		account[0] = "the-" + column
		token := closed.AddOperator(account...)
		add(closed, column, token, false)
		add(closed, column, token, true)
	}
	return callers
}

// enrol returns a new robot's credential.
func (s *site) enrol(t *testing.T, name string) string {
	code, err := enrol.Parse(s.AddRobot(name))
	rig.Check(t, err)
	token := enrol.Token(name, sha256.Sum256([]byte(name)))
	body, err := json.Marshal(enrol.Request{Secret: code.Secret, Token: token})
	rig.Check(t, err)
	if got := (&caller{site: s, t: t}).call("robot", "POST", "/desktop-robot/join", string(body)); got.status != http.StatusNoContent {
		t.Fatalf("joining gave %v", got)
	}
	return token
}

// The relay made its own certificate a moment ago. One curve makes many handshakes quicker.
var transport = &http.Transport{
	TLSClientConfig: &tls.Config{InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.CurveP256}}, MaxIdleConnsPerHost: 16,
}

func (c *caller) dress(port, path string) (string, http.Header) {
	header := http.Header{"X-Forwarded-For": {c.address}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	switch {
	case c.browser:
		header.Set("Origin", c.ports[port])
		header.Set("Cookie", c.cookie(port))
	case c.secret != "":
		header.Set("Authorization", "Bearer "+c.secret)
		if !strings.Contains(path, "?") {
			path += "?token=" + url.QueryEscape(c.secret)
		}
	}
	return c.ports[port] + path, header
}

// cookie signs in if need be. A browser sends a host's cookies to all its ports.
func (c *caller) cookie(port string) string {
	if port != "public" {
		port = "console"
	}
	if c.cookies[port] == "" {
		c.cookies[port] = (&caller{site: c.site, t: c.t}).call(port, "POST", "/api/session", `{"secret":"`+c.secret+`"}`).cookie
	}
	return c.cookies[port]
}

type answer struct {
	status       int
	body, cookie string
}

// call makes a request. The method WS asks for a WebSocket.
func (c *caller) call(port, method, path, body string) answer {
	c.t.Helper()
	if method == "WS" {
		conn, status := c.dial(port, path)
		if conn != nil {
			_ = conn.Close()
		}
		return answer{status: status}
	}
	target, header := c.dress(port, path)
	request, err := http.NewRequestWithContext(c.t.Context(), method, target, strings.NewReader(body))
	rig.Check(c.t, err)
	request.Header = header
	response, err := transport.RoundTrip(request)
	rig.Check(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	rig.Check(c.t, err)
	got := answer{status: response.StatusCode, body: string(text)}
	for _, cookie := range response.Cookies() {
		if got.cookie = cookie.Name + "=" + cookie.Value; cookie.MaxAge < 0 {
			delete(c.cookies, port)
		}
	}
	return got
}

// dial returns no socket unless the status is 101.
func (c *caller) dial(port, path string) (*websocket.Conn, int) {
	c.t.Helper()
	target, header := c.dress(port, path)
	dialer := websocket.Dialer{TLSClientConfig: transport.TLSClientConfig, HandshakeTimeout: rig.Patience}
	conn, response, err := dialer.Dial("ws"+strings.TrimPrefix(target, "http"), header)
	if response == nil {
		c.t.Fatalf("%s: %v", target, err)
	}
	return conn, response.StatusCode
}

func TestAccess(t *testing.T) {
	callers := cast(t)
	admin := callers[len(callers)-2]
	routes, frames := readTable(t, "routes.txt"), readTable(t, "frames.txt")
	routes.requireAll(t, knownRoutes(t, admin))
	frames.requireAll(t, knownFrames(t, admin))
	// One after the other, since an order to a group would reach the robots that try frames.
	routes.tryAs(t, callers, (*caller).tryRoute)
	frames.tryAs(t, callers, (*caller).tryFrame)

	audit := admin.call("console", "GET", "/api/audit?limit=1000", "").body
	for _, want := range []string{`"operator":"the-operator","from":"192.0.2.10:0","action":"read_logs"`, `"operator":"(command line)","action":"add_operator"`} {
		if !strings.Contains(audit, want) {
			t.Errorf("the audit log lacks %s", want)
		}
	}
}

func (rows table) tryAs(t *testing.T, callers []*caller, try func(*caller, row)) {
	var trying sync.WaitGroup
	for _, c := range callers {
		trying.Go(func() {
			t.Run(c.String(), func(t *testing.T) {
				own := *c
				own.t = t
				for _, r := range rows {
					try(&own, r)
				}
			})
		})
	}
	trying.Wait()
}
