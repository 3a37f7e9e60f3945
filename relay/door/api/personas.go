package api

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/steward"
	"github.com/reachylink/reachy-link/relay/venue"
)

// A Trial is something to say to a persona.
type Trial struct {
	Persona venue.Values `json:"persona" jsonschema:"Any of prompt, notes, voice, model and tools. It need not be saved."`
	Text    string       `json:"text"`
	Follows bool         `json:"follows,omitempty" jsonschema:"Go on from this account's last trial."`
}

func (a *API) addPersonas(v Venue) {
	Handle(a, admin("GET /api/personas", "List the personas"),
		func(*Call, None) ([]venue.Persona, error) { return v.Library.Book().Personas(), nil })
	Handle(a, admin("PUT /api/personas/{persona}", "Add or replace a persona. The body has any of prompt, notes, voice, model and tools"), wholeFleet(v.putPersona))
	Handle(a, admin("DELETE /api/personas/{persona}", "Remove a persona that was saved here, which uncovers the file's or the built-in one"), wholeFleet(v.deletePersona))
	try := admin("POST /api/trial", "Talk to a persona, with a stand-in for the robot")
	try.atLeader = true // so that each finds the last one's history
	Handle(a, try, wholeFleet(v.try))
}

func personaName(c *Call) string { return strings.ToLower(strings.TrimSpace(c.PathValue("persona"))) }

func (v Venue) putPersona(c *Call, values venue.Values) (venue.Persona, error) {
	name := personaName(c)
	err := v.Library.Change(c.Context(), func(channel venue.Channel, sheet *venue.Sheet) error {
		return channel.SetPersona(sheet, name, values)
	})
	_, err = c.audited(err, "save_persona", name)
	saved, _ := v.Library.Book().Persona(name)
	return saved, err
}

func (v Venue) deletePersona(c *Call, _ None) (None, error) {
	name := personaName(c)
	if p, _ := v.Library.Book().Persona(name); p.In != venue.InConsole {
		return None{}, Error{http.StatusNotFound, fmt.Sprintf("no persona %.40q was saved in the console", name)}
	}
	err := v.Library.Change(c.Context(), func(_ venue.Channel, sheet *venue.Sheet) error {
		delete(sheet.Personas, name)
		return nil
	})
	return c.audited(err, "delete_persona", name)
}

func (v Venue) try(c *Call, trial Trial) (steward.Answer, error) {
	conversation := auth.Identity{Kind: auth.Operator, ID: c.Who.Name}.Conversation(config.RobotChannel, "trial")
	defer v.StandIn(conversation)()
	c.Audit("try_persona", "")
	return v.Steward.Try(c.Context(), v.Library.Book().Channel, trial.Persona, conversation, trial.Text, !trial.Follows)
}
