package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/internal/version"
)

const (
	protocolVersion = 4
	// testedRelease is the OpenClaw that scripts/peers/openclaw.sh installs.
	testedRelease = "2026.9.6"
	platform      = runtime.GOOS
)

// ToolCommand is the one command of our node. It carries every tool call.
const ToolCommand = "mcp.tools.call.v1"

// A Role is what a connection may do. The gateway knows a closed set of clients
// and modes, so they cannot be our own.
type Role struct {
	name, client, mode     string
	scopes, caps, commands []string
}

// An Operator runs turns and changes settings; a Node offers tools.
var (
	Operator = Role{"operator", "gateway-client", "backend", []string{"operator.admin"}, []string{"tool-events"}, []string{}}
	Node     = Role{"node", "node-host", "node", []string{}, []string{}, []string{ToolCommand}}
)

// An Endpoint is a gateway and the means to get in.
type Endpoint struct {
	URL    string
	Token  string
	Device Device
	// NetDial replaces the network, unless it is nil.
	NetDial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A RefusedError is a handshake that will fail again until somebody acts. Its
// text says how.
type RefusedError struct {
	// PairingID names the request that awaits approval, if that is the cause.
	PairingID string
	Remedy    string
}

func (e *RefusedError) Error() string { return e.Remedy }

type challenge struct {
	Nonce string
	TS    int64
}

// Dial connects in a role. Events may reach onEvent before it returns.
func (e Endpoint) Dial(ctx context.Context, role Role, onEvent EventHandler) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// The buffer holds the settings, which are read before each turn, whole.
	dialer := websocket.Dialer{NetDialContext: e.NetDial, Proxy: http.ProxyFromEnvironment, ReadBufferSize: 64 << 10}
	s, err := socket.Dial(ctx, dialer, e.URL, nil, limits)
	if err != nil {
		return nil, explainDial(err)
	}
	challenged := make(chan challenge, 1)
	c := newConn(s, func(name string, payload json.RawMessage) {
		var ch challenge
		if name != "connect.challenge" {
			onEvent(name, payload)
		} else if json.Unmarshal(payload, &ch) == nil && len(challenged) == 0 {
			challenged <- ch
		}
	})
	select {
	case ch := <-challenged:
		err = e.connect(ctx, c, role, ch)
	case <-c.done:
		err = c.err
	case <-ctx.Done():
		err = errors.New("the server at relay.runtime.url does not greet as an OpenClaw gateway does: check the address")
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (e Endpoint) connect(ctx context.Context, c *Conn, role Role, ch challenge) error {
	params := Params{
		"minProtocol": protocolVersion,
		"maxProtocol": protocolVersion,
		"client":      Params{"id": role.client, "mode": role.mode, "displayName": "Reachy Link", "version": version.String(), "platform": platform},
		"role":        role.name,
		"scopes":      role.scopes,
		"caps":        role.caps,
		"commands":    role.commands,
		"device":      e.Device.prove(ch, role, e.Token),
	}
	if e.Token != "" {
		params["auth"] = Params{"token": e.Token}
	}
	var hello struct {
		Server struct{ Version string }
		Auth   struct{ Scopes []string }
	}
	if err := c.Call(ctx, "connect", params, &hello); err != nil {
		return explainRefusal(err)
	}
	for _, scope := range role.scopes {
		if !slices.Contains(hello.Auth.Scopes, scope) {
			return refused("the gateway let the relay in without the scope %s: on its host run `openclaw devices remove %s`, then approve the relay's new request", scope, e.Device.ID())
		}
	}
	c.Version = hello.Server.Version
	return nil
}

func refused(format string, args ...any) *RefusedError {
	return &RefusedError{Remedy: fmt.Sprintf(format, args...)}
}

func explainDial(err error) error {
	answer, ok := errors.AsType[*socket.RefusedError](err)
	switch {
	case !ok || answer.Status >= http.StatusInternalServerError:
		return fmt.Errorf("the gateway cannot be reached (%w): start it with `openclaw gateway run`, or correct relay.runtime.url", err)
	case answer.Status == http.StatusForbidden:
		return refused("%v: if a proxy stands before the gateway, list it in gateway.trustedProxies", err)
	default:
		return refused("%v: check that relay.runtime.url is the gateway's address", err)
	}
}

func explainRefusal(err error) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Code == "UNAVAILABLE" { // still starting
		return err
	}
	switch details := refusal.Details; {
	case details.Code == "PAIRING_REQUIRED":
		e := refused("the gateway does not know this relay yet: on its host run `openclaw devices approve %s`", details.RequestID)
		e.PairingID = details.RequestID
		return e
	case details.ExpectedProtocol > protocolVersion:
		return refused("the gateway speaks protocol %d and this relay %d: update Reachy Link, or run OpenClaw %s", details.ExpectedProtocol, protocolVersion, testedRelease)
	case details.ExpectedProtocol > 0:
		return refused("the gateway speaks protocol %d and this relay %d: update OpenClaw to %s", details.ExpectedProtocol, protocolVersion, testedRelease)
	case strings.HasPrefix(details.Code, "AUTH_"):
		return refused("the gateway refused the token (%s): set relay.runtime.token to its gateway.auth.token", details.Code)
	default:
		return refused("the gateway refused the relay, which speaks protocol %d as OpenClaw %s does: %v", protocolVersion, testedRelease, refusal)
	}
}
