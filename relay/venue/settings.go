// Package venue is the one model of how each robot behaves: who it is, when it
// listens, and what it may do. docs/venues.md is the operator's view.
//
// A [Sheet] gives [Values] to every robot, to groups and to single robots. There
// are two, the file's and the console's. A [Book] holds both, and works out each
// robot's [Resolved] settings key by key. Nothing here reads, writes or waits.
package venue

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
)

// Limits on single values.
const (
	MaxPromptBytes = 32 << 10 // and as much for notes
	MaxDailyTurns  = 1_000_000
	maxLineBytes   = 2000
	maxTools       = 128
)

// everything stands in a list of tools or actions for all that there are.
const everything = "*"

// Settings has a field for each key. The tag needs:"rules" marks those that only a
// robot with [protocol.FeatureRules] can keep, and persona:"true" those that a persona may hold.
type Settings struct {
	Persona string          `json:"persona"`
	Prompt  string          `json:"prompt" persona:"true"`
	Notes   string          `json:"notes" persona:"true"`
	Voice   string          `json:"voice" persona:"true" needs:"rules"`
	Model   string          `json:"model" persona:"true"`
	Tools   agent.Allowlist `json:"tools" persona:"true"`

	FollowFaces    bool                 `json:"followFaces" needs:"rules"`
	Listen         protocol.ListenMode  `json:"listen" needs:"rules"`
	WakeWord       string               `json:"wakeWord" needs:"rules"`
	FollowUp       settings.Millis      `json:"followUpMs" needs:"rules"`
	BargeIn        bool                 `json:"bargeIn" needs:"rules"`
	Sensitivity    protocol.Sensitivity `json:"sensitivity" needs:"rules"`
	Greeting       string               `json:"greeting" needs:"rules"`
	ForgetVisitors bool                 `json:"forgetVisitors"`
	LeaveAfter     settings.Millis      `json:"leaveAfterMs" needs:"rules"`

	TimeZone     string   `json:"timeZone"`
	OpeningHours string   `json:"openingHours"`
	QuietHours   string   `json:"quietHours" needs:"rules"`
	MaxVolume    int      `json:"maxVolume" needs:"rules"`
	Gentle       bool     `json:"gentle" needs:"rules"`
	Actions      []string `json:"actions"`

	DailyTurns        int    `json:"dailyTurns"`
	BudgetLine        string `json:"budgetLine"`
	RemindersAndTasks bool   `json:"remindersAndTasks"`
	Transcripts       bool   `json:"transcripts"`

	Webhook settings.Secret `json:"webhook"`
}

func builtIn() Settings {
	var none protocol.Rules
	return Settings{
		Tools: agent.Allowlist{everything}, Actions: []string{everything},
		Listen: protocol.ListenOpen, Sensitivity: protocol.SensitivityNormal, BargeIn: true, MaxVolume: 100,
		FollowUp: settings.Millis(none.FollowUp().Milliseconds()), LeaveAfter: settings.Millis(none.LeaveAfter().Milliseconds()),
		BudgetLine:        "I have talked so much today that I need a rest. Please come and see me again tomorrow!",
		RemindersAndTasks: true, Transcripts: true,
	}
}

// takesErrands reports whether the agent may set reminders and start tasks. Each
// stores what was asked, and is told to whoever is there when it comes.
func (s Settings) takesErrands() bool {
	return s.RemindersAndTasks && s.Transcripts && !s.ForgetVisitors
}

// Values are some keys of Settings, as JSON gives them.
type Values map[string]any

// Keys returns the names of the values, in order.
func (v Values) Keys() []string { return slices.Sorted(maps.Keys(v)) }

func (s Settings) values() (all Values) {
	data, _ := json.Marshal(s) // strings, whole numbers and booleans
	_ = json.Unmarshal(data, &all)
	return all
}

// settings skips what does not fit, which only a newer relay can have stored.
func (v Values) settings() Settings {
	s := builtIn()
	data, _ := json.Marshal(v) // they came from JSON
	_ = json.Unmarshal(data, &s)
	return s
}

type key struct {
	name                  string
	inPersona, needsRules bool
}

var keys = func() (all []key) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		all = append(all, key{field.Tag.Get("json"), field.Tag.Get("persona") != "", field.Tag.Get("needs") != ""})
	}
	return all
}()

func keyOf(spelt string) key {
	return keys[slices.IndexFunc(keys, func(k key) bool { return strings.EqualFold(k.name, strings.TrimSpace(spelt)) })]
}

// Channel is what the relay's other settings give every robot.
type Channel struct {
	AgentID, Prompt, Model string
	Tools                  agent.Allowlist
	Skills                 skill.Set
	// TimeZone is empty if Zone is only the machine's.
	TimeZone string
	Zone     *time.Location
}
