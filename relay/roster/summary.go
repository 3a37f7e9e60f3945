package roster

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/protocol"
)

// A Summary is a robot's line in a list.
type Summary struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Online    bool      `json:"online"`
	State     string    `json:"state" jsonschema:"One of offline, stopped, asleep, idle, listening, thinking and speaking."`
	Health    string    `json:"health" jsonschema:"One of ok, warning, fault and unknown."`
	Problem   string    `json:"problem,omitempty"`
	Enrolled  bool      `json:"enrolled,omitempty" jsonschema:"It has a credential of its own, or a code to get one."`
	Plain     bool      `json:"plain,omitempty" jsonschema:"The client knows only the documented frames, and so says nothing of itself."`
	Model     string    `json:"model,omitempty"`
	Version   string    `json:"version,omitempty"`
	Groups    []string  `json:"groups,omitempty"`
	RoundTrip float64   `json:"roundTripMs,omitempty"`
	LastSeen  time.Time `json:"lastSeen,omitzero" jsonschema:"Absent for a robot that has never connected."`
	protocol.Condition
}

// States lists what a Summary's State can be.
var States = []string{"offline", "stopped", "asleep", "idle", "listening", "thinking", "speaking"}

// Healths lists what a Summary's Health can be.
var Healths = []string{"ok", "warning", "fault", "unknown"}

// A Detail is all that is known of a robot now.
type Detail struct {
	Summary
	Features   []protocol.Feature  `json:"features,omitempty"`
	Actions    []string            `json:"actions,omitempty"`
	Choices    map[string][]string `json:"choices,omitempty" jsonschema:"The values of each parameter that has a list of them, as in dance.dance_name."`
	Vitals     *protocol.Vitals    `json:"vitals,omitempty"`
	Host       protocol.Host       `json:"host,omitzero" jsonschema:"The last load and signal that it told, also while it is offline."`
	Controller string              `json:"controller,omitempty" jsonschema:"The operator who holds the controls."`
	Watchers   []string            `json:"watchers,omitempty"`
}

// staleActivity ends "speaking" for a client that never says that it has finished.
const staleActivity = time.Minute

// Summary sums the robot up.
func (m *Member) Summary() Summary {
	m.mu.Lock()
	s := Summary{
		ID: m.id, Name: m.name, Online: m.robot != nil, State: "offline", Health: "unknown", Plain: m.known.Plain, Enrolled: m.known.Enrolled,
		Model: m.known.Model, Version: m.known.Version, Groups: m.known.Groups, LastSeen: m.known.LastSeen,
	}
	robot, session, vitals, quiet := m.robot, m.session, m.vitals, time.Since(m.talk.lastAt) > staleActivity
	remote := m.elsewhere()
	m.mu.Unlock()
	if remote != nil {
		there := remote.Summary
		there.Groups, there.Enrolled, there.LastSeen = s.Groups, s.Enrolled, time.Now()
		return there
	}
	if robot == nil {
		return s
	}
	s.LastSeen = time.Now()
	s.RoundTrip = math.Ceil(robot.Client.RoundTrip().Seconds()*1e4) / 10
	switch activity := session.Activity(); {
	case vitals != nil && vitals.Mode == protocol.ModeStopped:
		s.State = "stopped"
	case activity == protocol.Processing:
		s.State = "thinking"
	case activity == protocol.Speaking && !quiet:
		s.State = "speaking"
	case vitals != nil && vitals.Mode == protocol.ModeAsleep:
		s.State = "asleep"
	case activity == protocol.Listening:
		s.State = "listening"
	default:
		s.State = "idle"
	}
	if vitals != nil {
		s.Condition = vitals.Condition
	}
	switch {
	case vitals == nil:
	case len(vitals.Faults) == 0:
		s.Health = "ok"
	case vitals.Halted:
		s.Health, s.Problem = "fault", vitals.Faults[0].Problem
	default:
		s.Health, s.Problem = "warning", vitals.Faults[0].Problem
	}
	return s
}

// Detail describes the robot.
func (m *Member) Detail() Detail {
	d := Detail{Summary: m.Summary(), Choices: map[string][]string{}}
	m.mu.Lock()
	defer m.mu.Unlock()
	d.Vitals, d.Host, d.Controller = m.vitals, m.host, m.controls.operator
	for _, v := range m.viewers {
		if !slices.Contains(d.Watchers, v.operator) {
			d.Watchers = append(d.Watchers, v.operator)
		}
	}
	if m.robot == nil {
		return d
	}
	d.Features = m.robot.Features
	for _, tool := range m.robot.Tools {
		d.Actions = append(d.Actions, tool.Action())
		for _, p := range tool.Params {
			if len(p.Choices) > 0 {
				d.Choices[tool.Action()+"."+p.Name] = p.Choices
			}
		}
	}
	return d
}

// Same reports whether a list that shows s has no need to be told of other.
func (s Summary) Same(other Summary) bool {
	return s.State == other.State && s.Health == other.Health && s.Problem == other.Problem && s.Condition == other.Condition &&
		s.Plain == other.Plain && s.Enrolled == other.Enrolled && s.Model == other.Model && s.Version == other.Version &&
		slices.Equal(s.Groups, other.Groups) && math.Ceil(s.RoundTrip) == math.Ceil(other.RoundTrip) &&
		(s.Online || s.LastSeen.Equal(other.LastSeen))
}

func (s Summary) mentions(lower string) bool {
	fields := append([]string{s.Name, s.ID, s.Model, s.Version, s.State}, s.Groups...)
	return slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(strings.ToLower(field), lower) })
}

func byName(a, b Summary) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) }
