package api

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/alert"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/steward"
	"github.com/reachylink/reachy-link/relay/venue"
)

// Venue is what the routes for settings, personas, usage and alerts lead to.
type Venue struct {
	Library *steward.Library
	Steward *steward.Steward
	Sender  alert.Sender
	// StandIn takes a conversation's commands in place of a robot, until it leaves.
	StandIn func(agent.Conversation) (leave func())
}

// An Overview says where something is set.
type Overview struct {
	Scopes   []ScopeKeys `json:"scopes"`
	Problems []string    `json:"problems,omitempty"`
}

// ScopeKeys names what is set for one scope.
type ScopeKeys struct {
	Scope   venue.Scope `json:"scope" jsonschema:"@all, @GROUP or a robot's name."`
	File    []string    `json:"file,omitempty"`
	Console []string    `json:"console,omitempty"`
	Robots  int         `json:"robots" jsonschema:"How many robots it reaches. With none, the name may be misspelt."`
}

// An Explanation is every setting of a robot, or of one that is only in a group.
type Explanation struct {
	Scope    venue.Scope `json:"scope" jsonschema:"What a PATCH here changes. It is empty for an anonymous robot."`
	Settings []venue.Row `json:"settings"`
	// Own tells a value that a PATCH can take away from one that it inherits.
	Own []string `json:"own,omitempty" jsonschema:"The keys that are set in the console for this scope."`
}

var errWholeFleet = Error{http.StatusForbidden, "this bears on every robot, and this account reaches only some"}

func admin(pattern, summary string) Route {
	return Route{Pattern: pattern, Role: auth.RoleAdmin, Summary: summary}
}

// wholeFleet refuses an account that reaches only some robots.
func wholeFleet[In, Out any](do func(*Call, In) (Out, error)) func(*Call, In) (Out, error) {
	return func(c *Call, in In) (none Out, _ error) {
		if len(c.Who.Robots) > 0 {
			return none, errWholeFleet
		}
		return do(c, in)
	}
}

// AddVenue adds its routes.
func (a *API) AddVenue(v Venue) {
	const patch = " The body has keys and values, and null takes a value away"
	Handle(a, admin("GET /api/settings", "List the robots and groups that have settings"), wholeFleet(v.overview))
	Handle(a, admin("GET /api/robots/{robot}/settings", "Get a robot's settings, and where each comes from"), v.explain)
	Handle(a, admin("PATCH /api/robots/{robot}/settings", "Change a robot's own settings."+patch), v.change)
	Handle(a, admin("POST /api/robots/{robot}/test-alert", "Send a test message to a robot's webhook"), v.testAlert)
	Handle(a, admin("GET /api/groups/{group}/settings", "Get a group's settings, or with all the defaults"), wholeFleet(v.explain))
	Handle(a, admin("PATCH /api/groups/{group}/settings", "Change a group's settings, or with all the defaults."+patch), wholeFleet(v.change))
	Handle(a, admin("POST /api/groups/{group}/test-alert", "Send a test message to a group's webhook"), wholeFleet(v.testAlert))
	Handle(a, admin("DELETE /api/settings/{scope}", "Take away all that the console sets for @GROUP or a robot's name, even if there is no such robot"), wholeFleet(v.clear))
	a.addPersonas(v)
	a.addUsage(v)
}

func (v Venue) overview(c *Call, _ None) (Overview, error) {
	reach := map[venue.Scope]int{}
	for _, robot := range c.api.Roster.Members(auth.Account{}) {
		place := robot.Place()
		reach[venue.All]++
		reach[place.Robot]++
		for _, group := range place.Groups {
			reach[venue.GroupScope(group)]++
		}
	}
	book, overview := v.Library.Book(), Overview{Scopes: []ScopeKeys{}, Problems: v.Library.Problems()}
	for _, scope := range book.Scopes() {
		overview.Scopes = append(overview.Scopes, ScopeKeys{scope, book.File.Settings[scope].Keys(), book.Console.Settings[scope].Keys(), reach[scope]})
	}
	return overview, nil
}

// subject returns whom a call is about.
func subject(c *Call) (venue.Scope, venue.Place, error) {
	if c.Robot != nil {
		place := c.Robot.Place()
		return place.Robot, place, nil
	}
	scope, err := venue.ParseScope("@" + c.PathValue("group"))
	if err != nil {
		return "", venue.Place{}, Error{http.StatusBadRequest, err.Error()}
	} else if scope == venue.All {
		return scope, venue.Place{}, nil
	}
	return scope, venue.Place{Groups: []string{string(scope[1:])}}, nil
}

func (v Venue) explain(c *Call, _ None) (Explanation, error) {
	scope, place, err := subject(c)
	if err != nil {
		return Explanation{}, err
	}
	takesRules := true
	if c.Robot != nil {
		robot, offline := c.Robot.Robot()
		takesRules = offline == nil && robot.Has(protocol.FeatureRules) || offline != nil && !c.Robot.Summary().Plain
	}
	book := v.Library.Book()
	return Explanation{scope, book.For(place).Explain(takesRules), book.Console.Settings[scope].Keys()}, nil
}

func (v Venue) change(c *Call, values venue.Values) (Explanation, error) {
	scope, _, err := subject(c)
	if err == nil && scope == "" {
		err = Error{http.StatusConflict, "this robot's name proves nothing, so it has no settings of its own: enrol it, or put it in a group"}
	}
	if err == nil {
		err = v.Library.Change(c.Context(), func(channel venue.Channel, sheet *venue.Sheet) error { return channel.Set(sheet, scope, values) })
	}
	if err != nil {
		return Explanation{}, err
	}
	c.Audit("change_settings", fmt.Sprintf("%s: %s", scope, values.Summary()))
	return v.explain(c, None{})
}

func (v Venue) clear(c *Call, _ None) (None, error) {
	scope, err := venue.ParseScope(c.PathValue("scope"))
	if err != nil {
		return None{}, Error{http.StatusBadRequest, err.Error()}
	} else if v.Library.Book().Console.Settings[scope] == nil {
		return None{}, Error{http.StatusNotFound, fmt.Sprintf("nothing is set for %s in the console", scope)}
	}
	err = v.Library.Change(c.Context(), func(_ venue.Channel, sheet *venue.Sheet) error {
		delete(sheet.Settings, scope)
		return nil
	})
	return c.audited(err, "clear_settings", string(scope))
}

func (v Venue) testAlert(c *Call, _ None) (None, error) {
	scope, place, err := subject(c)
	if err != nil {
		return None{}, err
	}
	webhook := v.Library.Book().For(place).Webhook
	if webhook == "" {
		return None{}, Error{http.StatusConflict, strings.TrimSpace(string(scope) + " has no webhook")}
	}
	c.Audit("test_alert", string(scope))
	if err := v.Sender.Test(c.Context(), webhook); err != nil {
		return None{}, Error{http.StatusBadGateway, "the webhook took no message: " + err.Error()}
	}
	return None{}, nil
}
