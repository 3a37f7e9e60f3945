package venue

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/agent"
)

// An Origin is where a value or a persona was written.
type Origin string

// The origins. Within one scope, a later one wins.
const (
	BuiltIn   Origin = "built-in"
	InChannel Origin = "channel" // channels.desktop-robot, or relay.timeZone
	InFile    Origin = "file"
	InConsole Origin = "console" // or the API, or the command line
)

// A Source says why a robot has a value.
type Source struct {
	In      Origin `json:"in" jsonschema:"One of built-in, channel, file and console."`
	Scope   Scope  `json:"scope,omitempty" jsonschema:"For whom it was set: @all, @GROUP or the robot's name."`
	Persona string `json:"persona,omitempty" jsonschema:"The persona that brought it. The other fields then say where that was chosen."`
}

func (s Source) String() string {
	switch {
	case s.Scope == "":
		return string(s.In)
	case s.Persona != "":
		return fmt.Sprintf("persona %s, chosen for %s in the %s", s.Persona, s.Scope, s.In)
	}
	return fmt.Sprintf("%s, in the %s", s.Scope, s.In)
}

// A Place is what a robot's settings depend on.
type Place struct {
	// Robot is empty for one whose name counts for nothing.
	Robot Scope
	// Groups are in order of name, in which the later wins.
	Groups []string
}

// A Book is all the settings at one moment. It does not change, and is safe for concurrent use.
type Book struct {
	Channel
	File, Console Sheet

	scopes   map[Scope]bool // those that have values
	common   *Resolved
	resolved sync.Map // a *Resolved for each list of scopes, joined
}

// NewBook takes two tidy sheets.
func NewBook(channel Channel, file, console Sheet) *Book {
	b := &Book{Channel: channel, File: file, Console: console, scopes: map[Scope]bool{}}
	for _, sheet := range []Sheet{file, console} {
		for scope, values := range sheet.Settings {
			b.scopes[scope] = b.scopes[scope] || len(values) > 0
		}
	}
	b.common = b.resolve(nil)
	return b
}

// Scopes lists those that have values.
func (b *Book) Scopes() []Scope { return slices.Sorted(maps.Keys(b.scopes)) }

// For returns a robot's settings. Robots that get theirs from the same scopes share one.
func (b *Book) For(place Place) *Resolved {
	var scopes []Scope
	var joined string
	take := func(scope Scope) { scopes, joined = append(scopes, scope), joined+"\n"+string(scope) }
	for _, group := range place.Groups {
		if b.scopes["@"+Scope(group)] {
			take("@" + Scope(group))
		}
	}
	if b.scopes[place.Robot] {
		take(place.Robot)
	}
	if scopes == nil {
		return b.common
	}
	known, ok := b.resolved.Load(joined)
	if !ok {
		known, _ = b.resolved.LoadOrStore(joined, b.resolve(scopes))
	}
	return known.(*Resolved)
}

// Check finds what is wrong between values, each of which is right in itself.
// Whatever its groups, no robot of a book that passes lacks a persona or a time zone.
func (b *Book) Check() (faults []error) {
	for _, scope := range b.Scopes() {
		values, sources := b.layer([]Scope{scope})
		s := values.settings()
		if _, known := b.Persona(s.Persona); s.Persona != "" && !known && sources["persona"].Scope == scope {
			faults = append(faults, fmt.Errorf("%s needs the persona %q, which would not exist; the nearest is %q", scope, s.Persona, settings.Nearest(s.Persona, b.personaNames())))
		}
		for _, need := range []struct {
			key string
			set bool
		}{{"openingHours", s.OpeningHours != ""}, {"quietHours", s.QuietHours != ""}, {"dailyTurns", s.DailyTurns > 0}} {
			if need.set && s.TimeZone == "" && sources[need.key].Scope == scope {
				faults = append(faults, fmt.Errorf("%s has %s, which needs a timeZone such as Europe/Paris: set one beside it, or for %s", scope, need.key, All))
			}
		}
	}
	return faults
}

// NewFaults returns what Check finds in b and not in old, so that one fault does not block every other change.
func (b *Book) NewFaults(old *Book) error {
	faults := b.Check()
	if len(faults) == 0 {
		return nil
	}
	cause := func(err error) string { return strings.SplitN(err.Error(), ";", 2)[0] }
	known := map[string]bool{}
	for _, fault := range old.Check() {
		known[cause(fault)] = true
	}
	return errors.Join(slices.DeleteFunc(faults, func(fault error) bool { return known[cause(fault)] })...)
}

// layer lays the values of All and then of scopes over one another. A persona's
// go just under those beside which it was chosen, and one that was passed over leaves nothing.
func (b *Book) layer(scopes []Scope) (Values, map[string]Source) {
	type layer struct {
		Values
		Source
	}
	channel := Values{"prompt": b.Prompt, "model": b.Model, "timeZone": b.TimeZone}
	maps.DeleteFunc(channel, func(_ string, value any) bool { return value == "" })
	layers := []layer{{channel, Source{In: InChannel}}}
	for _, scope := range append([]Scope{All}, scopes...) {
		layers = append(layers, layer{b.File.Settings[scope], Source{In: InFile, Scope: scope}}, layer{b.Console.Settings[scope], Source{In: InConsole, Scope: scope}})
	}
	for i, l := range slices.Backward(layers) {
		if name, chosen := l.Values["persona"].(string); chosen {
			persona, _ := b.Persona(name)
			layers = slices.Insert(layers, i, layer{persona.Values, Source{l.In, l.Scope, name}})
			break
		}
	}
	values, sources := Values{}, map[string]Source{}
	for _, l := range layers {
		for name, value := range l.Values {
			if value != nil && (name != "timeZone" || value != "") {
				values[name], sources[name] = value, l.Source
			}
		}
	}
	return values, sources
}

// Resolved is the settings of some robots, with what follows from them. It does not change.
type Resolved struct {
	Settings
	// Rules are what the robot is told.
	Rules protocol.Rules
	// Profile is who answers. Its Tools are left for the robot's own to fill.
	Profile agent.Profile
	// Commands are the tools that a model or an MCP client may have the robot run.
	Commands agent.Allowlist

	zone    *time.Location
	opening protocol.Week
	sources map[string]Source
}

func (b *Book) resolve(scopes []Scope) *Resolved {
	values, sources := b.layer(scopes)
	r := &Resolved{Settings: values.settings(), sources: sources, zone: b.Zone}
	if zone, err := time.LoadLocation(r.TimeZone); err == nil && r.TimeZone != "" {
		r.zone = zone
	}
	// The texts were checked when they were set. The zone is missing only from a book that fails Check.
	read := func(text string) (hours protocol.Hours) {
		if hours.Spans, _ = readHours(text); hours.Spans != nil {
			hours.Zone = cmp.Or(r.TimeZone, "UTC")
		}
		return hours
	}
	r.opening, _ = read(r.OpeningHours).Week()
	r.Rules = r.rules()
	r.Rules.QuietHours = read(r.QuietHours)

	allow := narrow(b.Tools, r.Tools)
	if !r.takesErrands() {
		allow = allow.Without(agent.ToolCron, agent.ToolSpawn)
	}
	if r.ForgetVisitors { // OpenClaw's, which could find an earlier visitor in its archive
		allow = allow.Without("memory_search", "memory_get", "group:memory")
	}
	r.Commands = allow
	for _, tool := range b.Skills {
		if !r.Rules.Allows(tool.Action()) {
			r.Commands = r.Commands.Without(tool.Name)
		}
	}
	r.Profile = agent.Profile{AgentID: b.AgentID, Model: r.Model, Prompt: r.prompt(), Allow: allow, Unrecorded: !r.Transcripts}
	if r.Model != b.Model || !slices.Equal(allow, narrow(b.Tools, b.Tools)) {
		r.Profile.AgentID = r.ownAgent(b.AgentID)
	}
	return r
}

// ownAgent names an agent for other tools or another model than the channel's, since OpenClaw keeps
// both with the agent. The name follows from where they were set, so that a change of them keeps the history.
func (r *Resolved) ownAgent(channel string) string {
	var deciding []byte
	for _, name := range []string{"model", "tools", "remindersAndTasks", "transcripts", "forgetVisitors"} {
		source := r.sources[name]
		if enrol.IsName(string(source.Scope)) {
			return fmt.Sprintf("%.31s-%s", channel, source.Scope)
		}
		deciding = fmt.Appendln(deciding, source.Scope, source.Persona != "")
	}
	return fmt.Sprintf("%.31s--%08x", channel, crc32.ChecksumIEEE(deciding))
}

// Day returns the venue's date at t, as in 2027-01-04.
func (r *Resolved) Day(t time.Time) string { return t.In(r.zone).Format(time.DateOnly) }

// Open reports whether t is in the opening hours, as any time is if there are none.
func (r *Resolved) Open(t time.Time) bool { return r.OpeningHours == "" || r.opening.Contains(t) }
