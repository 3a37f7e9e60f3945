package relay

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/door/download"
	"github.com/reachylink/reachy-link/relay/door/robot"
	"github.com/reachylink/reachy-link/relay/roster"
)

// A NewRobot asks for a join code.
type NewRobot struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
}

// An Invitation is the answer to a NewRobot.
type Invitation struct {
	Name    string    `json:"name"`
	Code    string    `json:"code" jsonschema:"For reachy-edge join. It is shown only this once."`
	Expires time.Time `json:"expires"`
	Install string    `json:"install,omitempty" jsonschema:"A shell command that installs the edge on a new robot and joins, if the relay has the binary."`
	Caution string    `json:"caution,omitempty" jsonschema:"What the owner should know of the name, or of the address in the code."`
}

func (c *core) addEnrolmentRoutes() {
	admin := func(pattern, summary string) api.Route {
		return api.Route{Pattern: pattern, Role: auth.RoleAdmin, Summary: summary}
	}
	api.Handle(c.api, admin("POST /api/robots", "Enrol a robot, and get its one-time join code"), c.invite)
	api.Handle(c.api, admin("DELETE /api/robots/{robot}/credential", "Revoke an enrolled robot, which cuts it off at once"), c.revoke)
}

func (c *core) robots() auth.Robots { return auth.Robots{Store: c.store} }

// robotChanged makes a change to an enrolled robot's record hold for its session, on any relay.
func (c *core) robotChanged(name string) {
	c.recheck(name)
	enrolmentChanged.Tell(c.node, name)
}

func (c *core) recheck(name string) {
	if c.robotsDoor != nil {
		c.robotsDoor.Recheck(name)
	}
}

func (c *core) invite(call *api.Call, in NewRobot) (Invitation, error) {
	if !c.cfg.Channels.Robot.Enabled {
		return Invitation{}, api.Error{Status: http.StatusConflict, Message: "channels.desktop-robot is turned off, so no robot could join"}
	}
	name, err := auth.RobotName(in.Name)
	if err == nil {
		_, err = roster.TidyGroups(in.Groups)
	}
	if err != nil {
		return Invitation{}, err
	}
	secret, expires, err := c.robots().Invite(call.Context(), name)
	if err != nil {
		return Invitation{}, err
	}
	if call.Robot, err = c.roster.Expect(robot.EnrolledConversation(name), name); err == nil && len(in.Groups) > 0 {
		err = call.Robot.SetGroups(in.Groups)
	}
	call.Audit("add_robot", strings.Join(in.Groups, ", "))
	where, caution := c.whereRobotsJoin()
	if c.hasPast(call.Context(), call.Robot) {
		caution = strings.TrimSpace(caution + " This name has been used before. The robot that joins takes over its history, reminders, groups and settings;" +
			" for a fresh start, revoke it and add another name.")
	}
	code := enrol.Code{Relay: where, Name: name, Secret: secret}
	return Invitation{name, code.Text(), expires, download.OneLiner(c.shelf(), code), caution}, err
}

// hasPast asks the store too, since a history outlasts a robot that was forgotten.
func (c *core) hasPast(ctx context.Context, member *roster.Member) bool {
	_, none, err := c.store.RecentTurns(ctx, member.Conversation(), 0)
	return err == nil && !none || !member.Summary().LastSeen.IsZero()
}

// enrolled returns the name of the call's robot, which another robot's sessionId must not stand for.
func enrolled(call *api.Call) (string, error) {
	if !call.Robot.Enrolled() {
		return "", api.Error{Status: http.StatusConflict, Message: "that robot is not enrolled: it was revoked, or it comes in by the channel's own auth settings"}
	}
	return call.Robot.Name(), nil
}

func (c *core) revoke(call *api.Call, _ api.None) (none api.None, err error) {
	name, err := enrolled(call)
	if err != nil {
		return none, err
	}
	// If the record is gone, an earlier call got only that far.
	if err := c.robots().Revoke(call.Context(), name); err != nil && !errors.Is(err, auth.ErrNotEnrolled) {
		return none, err
	}
	c.robotChanged(name)
	call.Audit("revoke_robot", "")
	return none, call.Robot.SetEnrolled(false)
}
