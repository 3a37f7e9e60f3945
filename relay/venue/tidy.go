package venue

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
)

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
