// Package venue is the one model of how each robot behaves: who it is, when it
// listens, and what it may do. docs/venues.md is the operator's view.
//
// A [Sheet] gives [Values] to every robot, to groups and to single robots. There
// are two, the file's and the console's. A [Book] holds both, and works out each
// robot's [Resolved] settings key by key. Nothing here reads, writes or waits.
package venue

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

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

// tidy checks values as a person typed them, and returns them in their plain form. A nil stays.
func (c Channel) tidy(typed Values) (Values, error) {
	s := builtIn()
	if err := settings.Decode(&s, typed); err != nil {
		return nil, err
	}
	if err := errors.Join(c.tidyCharacter(&s), c.tidyRules(&s), tidyLimits(&s)); err != nil {
		return nil, err
	}
	all, tidied := s.values(), Values{}
	for spelt, value := range typed {
		name := keyOf(spelt).name // Decode has refused any other
		if tidied[name] = nil; value != nil {
			tidied[name] = all[name]
		}
	}
	return tidied, nil
}

func (c Channel) tidyCharacter(s *Settings) error {
	s.Persona = strings.ToLower(s.Persona)
	errs := []error{prose("prompt", &s.Prompt), prose("notes", &s.Notes), line("model", &s.Model), line("persona", &s.Persona)}
	if s.Tools = names(s.Tools); len(s.Tools) > maxTools || len(strings.Join(s.Tools, "")) > maxTools*64 {
		return fmt.Errorf("tools takes up to %d names", maxTools)
	}
	if err := CheckTools("tools", s.Tools, c.Skills); err != nil {
		return errors.Join(append(errs, err)...)
	}
	for _, tool := range s.Tools {
		if len(narrow(c.Tools, agent.Allowlist{tool})) == 0 {
			errs = append(errs, fmt.Errorf("tools: %.64q is not among the channel's tools, %q, which this can only narrow", tool, c.Tools))
		}
	}
	return errors.Join(errs...)
}

// CheckTools checks a list of tools, which it puts in lower case.
func CheckTools(key string, tools []string, skills skill.Set) error {
	var errs []error
	known := skills.Names()
	for i, tool := range tools {
		tool = strings.ToLower(strings.TrimSpace(tool))
		tools[i] = tool
		// Other names may be the runtime's own tools, which are not known here.
		meantForRobot := strings.HasPrefix(tool, skill.Prefix) || slices.Contains(known, skill.Prefix+tool)
		if strings.HasPrefix(tool, agent.Except) {
			errs = append(errs, fmt.Errorf("%s: %.64q cannot take a tool away; list those that are allowed", key, tool))
		} else if meantForRobot && !slices.ContainsFunc(known, agent.Allowlist{tool}.Allows) {
			nearest := settings.Nearest(skill.Prefix+strings.TrimPrefix(tool, skill.Prefix), known)
			errs = append(errs, fmt.Errorf("%s: %.64q is not in SKILL.md; the nearest is %q", key, tool, nearest))
		}
	}
	return errors.Join(errs...)
}

// narrow returns the entries of each list that the other covers.
func narrow(channel, own agent.Allowlist) (both agent.Allowlist) {
	for _, tool := range slices.Concat(channel, own) {
		if channel.Allows(tool) && own.Allows(tool) && !slices.Contains(both, tool) {
			both = append(both, tool)
		}
	}
	return both
}

func (c Channel) tidyRules(s *Settings) error {
	s.Actions = names(s.Actions)
	rules, err := s.rules().Checked()
	s.Listen, s.Sensitivity, s.WakeWord, s.Greeting, s.Voice = rules.Listen, rules.Sensitivity, rules.WakeWord, rules.Greeting, rules.Voice
	if s.Actions = rules.Actions; s.Actions == nil {
		s.Actions = []string{everything}
	}
	if err == nil {
		tools := make([]string, len(rules.Actions))
		for i, action := range rules.Actions {
			tools[i] = skill.Prefix + action
		}
		err = CheckTools("actions", tools, c.Skills)
	}
	_, zoneErr := protocol.Hours{Zone: s.TimeZone}.Week()
	if zoneErr != nil {
		zoneErr = fmt.Errorf("timeZone: the %w", zoneErr)
	}
	return errors.Join(err, zoneErr, hours("openingHours", &s.OpeningHours), hours("quietHours", &s.QuietHours))
}

// rules returns what the robot is told, but for its quiet hours.
func (s Settings) rules() protocol.Rules {
	r := protocol.Rules{
		FollowFaces: s.FollowFaces, Listen: s.Listen, WakeWord: s.WakeWord, FollowUpMillis: new(int(s.FollowUp)), BargeIn: &s.BargeIn,
		Sensitivity: s.Sensitivity, Greeting: s.Greeting, ForgetVisitors: s.ForgetVisitors, LeaveAfterMillis: int(s.LeaveAfter),
		Voice: s.Voice, Gentle: s.Gentle, Unrecorded: !s.Transcripts,
	}
	if s.MaxVolume != 100 {
		r.MaxVolume = &s.MaxVolume
	}
	if !slices.Contains(s.Actions, everything) {
		r.Actions = s.Actions
	}
	return r
}

func tidyLimits(s *Settings) error {
	errs := []error{line("budgetLine", &s.BudgetLine)}
	if s.BudgetLine == "" {
		errs = append(errs, errors.New("budgetLine is empty, so a robot that is out of budget would seem broken"))
	}
	if s.DailyTurns < 0 || s.DailyTurns > MaxDailyTurns {
		errs = append(errs, fmt.Errorf("dailyTurns must be from 1 to %d, or 0 for no limit", MaxDailyTurns))
	}
	u, err := url.Parse(string(s.Webhook))
	if s.Webhook != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || len(s.Webhook) > maxLineBytes) {
		errs = append(errs, errors.New("webhook must be an address such as https://hooks.example.com/…"))
	}
	return errors.Join(errs...)
}

func names(typed []string) []string {
	return slices.DeleteFunc(typed, func(name string) bool { return name == "" })
}

func prose(key string, text *string) error {
	*text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(*text))
	if len(*text) > MaxPromptBytes {
		return fmt.Errorf("%s has %d bytes; the limit is %d", key, len(*text), MaxPromptBytes)
	}
	return nil
}

func line(key string, text *string) error {
	*text = strings.Join(strings.Fields(*text), " ")
	if len(*text) > maxLineBytes || strings.ContainsFunc(*text, unicode.IsControl) {
		return fmt.Errorf("%s must be plain text of at most %d bytes", key, maxLineBytes)
	}
	return nil
}
