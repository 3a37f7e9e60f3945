package robot

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/auth"
)

// A pass is what a client has proved so far.
type pass struct {
	// identity is the zero value until the client may come in.
	identity auth.Identity
	// credential is an enrolled robot's token.
	credential string
	// shown is set when the upgrade request carried a right token.
	shown bool
	// mayRetry is set when hello.authToken can still let it in.
	mayRetry bool
	// later is set when the refusal is no verdict, so that the client should dial again.
	later bool
	// why is for the owner's log, should the client be refused.
	why  string
	peer string
}

// owner is the identity of every robot that holds the shared token, and of those
// on this machine while there is none, so that setting a token loses no history.
var owner = auth.Identity{Kind: auth.Robot}

func (p pass) admitted() bool { return p.identity != auth.Identity{} }

func (p pass) hopeless() bool { return !p.admitted() && !p.mayRetry }

func (p pass) refusal() protocol.Closure {
	if p.later {
		return protocol.CloseTryLater
	}
	return protocol.CloseUnauthorized
}

// Identify returns whom a plain request comes from, or the zero value for a stranger.
func (d *Door) Identify(r *http.Request) auth.Identity { return d.inspect(r).identity }

// inspect judges the upgrade request.
func (d *Door) inspect(r *http.Request) pass {
	offered := auth.OfferedTokens(r)
	hasToken := d.settings.Auth.Token != ""
	p := pass{peer: r.RemoteAddr, mayRetry: hasToken && len(offered) == 0}
	// A revoked robot must not get in as somebody else.
	if i := slices.IndexFunc(offered, func(token string) bool { return enrol.Holder(token) != "" }); i >= 0 {
		d.checkCredential(&p, offered[i])
		p.shown = p.admitted()
		return p
	}
	switch {
	case d.checkToken(&p, offered...):
		p.shown = true
	case p.later:
	case auth.IsForeignPage(r, d.origins):
		p.why = "a web page needs the token or a place in relay.allowedOrigins"
	case d.settings.Auth.AllowAnonymous:
		p.identity = auth.Identity{Kind: auth.Anonymous}
	case hasToken:
		p.why = "it did not give the right token"
	case !auth.IsDirectLoopback(r):
		p.why = "a robot on another machine needs to be enrolled (reachy-relay robots add NAME), or auth.token"
	case d.exposed || d.hasEnrolments():
		p.why = "with a public address, a proxy or an enrolled robot, this machine's clients too need to be enrolled, or auth.token"
	default:
		p.identity = owner
	}
	return p
}

// hasEnrolments goes by the store's last answer while it gives none, and assumes so before the first.
func (d *Door) hasEnrolments() bool {
	if some, err := d.Store.HasEnrolments(context.Background()); err == nil {
		d.noEnrolments.Store(!some)
	}
	return !d.noEnrolments.Load()
}

// checkToken admits the holder of the shared token. An owner may choose one that can be
// guessed, so an address that has made too many guesses gets no answer.
func (d *Door) checkToken(p *pass, offered ...string) bool {
	want := string(d.settings.Auth.Token)
	switch {
	case want == "" || len(offered) == 0:
	case d.guesses.Blocks(p.peer):
		p.later, p.why = true, auth.ErrThrottled.Error()
	case slices.ContainsFunc(offered, func(token string) bool { return auth.SameToken(token, want) }):
		p.identity = owner
		return true
	default:
		d.guesses.FailGuess(p.peer, strings.Join(offered, " "))
	}
	return false
}

// checkCredential admits an enrolled robot, or else shuts the client out.
func (d *Door) checkCredential(p *pass, token string) {
	robot, err := d.robots.Check(context.Background(), token)
	switch p.identity = (auth.Identity{}); {
	case errors.Is(err, auth.ErrBadSecret):
		p.why = "its credential as " + enrol.Holder(token) + " is revoked, or is another relay's"
	case err != nil:
		p.later, p.why = true, err.Error()
	default:
		p.identity, p.credential = auth.Enrolled(robot.Name), token
	}
}

// greet finishes the judgement with a hello. An enrolled robot's record
// is read again, since it may have changed while the socket waited.
func (d *Door) greet(p *pass, hello protocol.Hello) {
	if p.credential != "" {
		d.checkCredential(p, p.credential)
		return
	}
	if hello.AuthToken != "" && !p.shown {
		d.checkToken(p, hello.AuthToken)
	}
	if !p.admitted() {
		return
	}
	// dmPolicy and operators' rights go by the name.
	if namesake, err := d.robots.Find(context.Background(), hello.SessionID); err == nil && namesake.Token != nil {
		p.identity, p.why = auth.Identity{}, "its sessionId is the name of the enrolled robot "+namesake.Name
	}
}
