// Package mcp is the door at /mcp: it offers the robots as tools to any client
// of the Model Context Protocol that has an operator's token.
package mcp

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reachylink/reachy-link/internal/version"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/audit"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/roster"
)

const maxRequestBytes = 256 << 10

const instructions = "These tools move, look through and speak through physical Reachy robots. " +
	"Call list_robots first. A result says what really happened: report an error as one."

// Core is what the door leads to.
type Core struct {
	Operators auth.Operators
	Roster    *roster.Roster
	Audit     *audit.Log
	// Tools are those that a model may call, on any robot that has them.
	Tools skill.Set
}

// Door is an http.Handler.
type Door struct {
	Core
	protocol func() http.Handler // made at first use, since most relays never need it
}

// New returns the door.
func New(core Core) *Door {
	d := &Door{Core: core}
	d.protocol = sync.OnceValue(func() http.Handler {
		watching, commanding := d.server(), d.server()
		d.addCommands(commanding)
		return mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
			if visitOf(r.Context()).Can(auth.RoleOperator) {
				return commanding
			}
			return watching
		}, &mcp.StreamableHTTPOptions{
			// With no session, each request shows its token, and any node can answer it.
			Stateless:           true,
			MaxRequestBodyBytes: maxRequestBytes,
			// A page that rebinds a name has no token, and a proxy on this machine must work.
			DisableLocalhostProtection: true,
		})
	})
	return d
}

func (d *Door) server() *mcp.Server {
	server := mcp.NewServer(
		&mcp.Implementation{Name: "reachy-link", Title: "Reachy Link", Version: version.String()},
		&mcp.ServerOptions{Instructions: instructions},
	)
	mcp.AddTool(server, &mcp.Tool{
		Name:        "list_robots",
		Description: "List the robots that you may use, with the tools and gestures that each connected one has.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, d.listRobots)
	return server
}

// A visit is one request. The SDK hands a tool the values of the request's
// context, but not its end.
type visit struct {
	auth.Caller
	// lasts ends when the client hangs up or its token is revoked.
	lasts context.Context
}

type visitKey struct{}

func visitOf(ctx context.Context) visit { return ctx.Value(visitKey{}).(visit) }

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := auth.BearerToken(r)
	account, err := d.Operators.Check(r.Context(), auth.Token, token)
	switch {
	case errors.Is(err, auth.ErrBadSecret):
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send a token from `reachy-relay operators add` as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		return
	case err != nil:
		http.Error(w, "the token cannot be checked right now", http.StatusServiceUnavailable)
		return
	}
	ctx, stop := d.Operators.While(r.Context(), auth.Token, token)
	defer stop()
	v := visit{auth.Caller{Account: account, From: r.RemoteAddr + " (MCP)"}, ctx}
	d.protocol().ServeHTTP(w, r.WithContext(context.WithValue(ctx, visitKey{}, v)))
}
