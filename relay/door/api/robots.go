package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/roster"
)

type groups struct {
	Groups []string `json:"groups"`
}

// A report is what a robot answered when it was inspected.
type report struct {
	Logs   []string         `json:"logs,omitempty"`
	Checks []protocol.Check `json:"checks,omitempty"`
}

// diagnostics is fit to be sent to a stranger: it holds no credential, conversation or picture.
type diagnostics struct {
	At      time.Time     `json:"at"`
	Version string        `json:"relayVersion"`
	Runtime string        `json:"runtime"`
	Robot   roster.Detail `json:"robot"`
	Logs    []string      `json:"logs,omitempty"`
	Missing string        `json:"missing,omitempty" jsonschema:"Why there are no logs."`
}

func (a *API) addRobots() {
	Handle(a, Route{
		Pattern: "GET /api/robots", Role: auth.RoleViewer, Summary: "List the robots, connected or not",
		Query: map[string]string{"search": "Part of a name, id, model, version, state or group."},
	}, func(c *Call, _ None) ([]roster.Summary, error) {
		return a.Roster.List(c.Who.Account, c.URL.Query().Get("search")), nil
	})
	Handle(a, Route{Pattern: "GET /api/robots/{robot}", Role: auth.RoleViewer, Summary: "Describe a robot"},
		func(c *Call, _ None) (roster.Detail, error) { return c.Robot.Detail(), nil })
	Handle(a, Route{Pattern: "DELETE /api/robots/{robot}", Role: auth.RoleAdmin, Summary: "Forget a robot that is offline, with its transcript"},
		func(c *Call, _ None) (None, error) { return c.audited(c.Robot.Forget(c.Context()), "forget", "") })
	Handle(a, Route{Pattern: "PUT /api/robots/{robot}/groups", Role: auth.RoleAdmin, Summary: "Replace a robot's groups"},
		func(c *Call, in groups) (None, error) {
			return c.audited(c.Robot.SetGroups(in.Groups), "set_groups", strings.Join(in.Groups, ", "))
		})

	Handle(a, Route{
		Pattern: "GET /api/robots/{robot}/transcript", Role: auth.RoleViewer, Summary: "Read the end of a robot's transcript, oldest first",
		Query: map[string]string{"limit": "How many entries, up to 5000. The default is 300."},
	}, func(c *Call, _ None) ([]roster.Entry, error) {
		limit, err := c.limit(300, roster.MaxEntries)
		if err != nil {
			return nil, err
		}
		c.Audit("read_transcript", "")
		return c.Robot.Transcript(c.Context(), limit)
	})
	Handle(a, Route{Pattern: "DELETE /api/robots/{robot}/transcript", Role: auth.RoleAdmin, Summary: "Erase a robot's transcript, its pictures and the history that the relay keeps for its agent"},
		func(c *Call, _ None) (None, error) {
			return c.audited(c.Robot.Erase(c.Context()), "erase_transcript", "")
		})
	a.HandleRaw(Route{
		Pattern: "GET /api/robots/{robot}/pictures/{picture}", Role: auth.RoleViewer, Summary: "Get a picture that the transcript names", Produces: "image/*",
	}, servePicture)

	Handle(a, Route{Pattern: "GET /api/robots/{robot}/logs", Role: auth.RoleOperator, Summary: "Fetch the robot's recent log"},
		func(c *Call, _ None) (report, error) {
			c.Audit("read_logs", "")
			return inspect(c, protocol.TopicLogs)
		})
	Handle(a, Route{Pattern: "POST /api/robots/{robot}/doctor", Role: auth.RoleOperator, Summary: "Run the robot's doctor, which moves nothing"},
		func(c *Call, _ None) (report, error) {
			c.Audit("doctor", "")
			return inspect(c, protocol.TopicDoctor)
		})
	Handle(a, Route{Pattern: "GET /api/robots/{robot}/diagnostics", Role: auth.RoleOperator, Summary: "Gather what a bug report needs, with no secrets"}, a.diagnose)
}

// audited records an action if it worked.
func (c *Call) audited(err error, action, detail string) (None, error) {
	if err == nil {
		c.Audit(action, detail)
	}
	return None{}, err
}

func servePicture(w http.ResponseWriter, c *Call) error {
	picture := c.Robot.Picture(c.PathValue("picture"))
	if picture == nil {
		return Error{http.StatusNotFound, "that picture is no longer kept"}
	}
	w.Header().Set("Content-Type", picture.MIMEType) // read from its bytes, not taken from the robot
	_, _ = w.Write(picture.Data)
	return nil
}

func inspect(c *Call, topic protocol.Topic) (report, error) {
	result, err := c.Robot.Inspect(c.Context(), topic)
	if err != nil {
		return report{}, err
	}
	var answer protocol.Report
	if json.Unmarshal([]byte(result.Text), &answer) != nil || answer.Status != protocol.StatusSuccess {
		return report{}, Error{http.StatusBadGateway, "the robot gave no report: " + answer.Message}
	}
	return report{answer.Logs, answer.Checks}, nil
}

func (a *API) diagnose(c *Call, _ None) (diagnostics, error) {
	c.Audit("diagnostics", "")
	d := diagnostics{At: time.Now(), Version: a.Relay.Version, Runtime: a.Relay.Runtime, Robot: c.Robot.Detail()}
	d.Robot.Controller, d.Robot.Watchers = "", nil
	logs, err := inspect(c, protocol.TopicLogs)
	if d.Logs = logs.Logs; err != nil {
		d.Missing = a.explain(err).Message
	}
	c.writer.Header().Set("Content-Disposition", `attachment; filename="reachy-`+c.Robot.ID()+`.json"`)
	return d, nil
}
