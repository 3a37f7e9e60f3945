package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// FeatureRules lets the relay tell a robot how to behave, and the robot say when visitors come and go.
const FeatureRules Feature = "rules"

// Limits on Rules.
const (
	MaxGreetingChars = 300
	MaxWakeWordChars = 64
	MaxActions       = 128
	maxNameBytes     = 64
)

// Rules are all that a robot is told about how to behave. The relay sends them after each Welcome
// and whenever they change, and each frame replaces the last. The robot keeps them across
// restarts, and they never loosen its own settings. The zero value is a robot with no rules.
type Rules struct {
	// FollowFaces says whether the head follows faces until a tool says otherwise.
	FollowFaces bool `json:"followFaces,omitempty"`

	// Listen is when speech is for the robot. Empty means ListenOpen.
	Listen ListenMode `json:"listen,omitempty"`
	// WakeWord is that of ListenWakeWord. Empty means the usual one.
	WakeWord string `json:"wakeWord,omitempty"`
	// FollowUpMillis is how long after a reply speech needs no new wake word or tap. See FollowUp.
	FollowUpMillis *int `json:"followUpMs,omitempty"`
	// BargeIn is false if speech may not interrupt a reply.
	BargeIn *bool `json:"bargeIn,omitempty"`
	// Sensitivity is how soft a voice is heard. Empty means SensitivityNormal.
	Sensitivity Sensitivity `json:"sensitivity,omitempty"`

	// Greeting is said by the robot itself to a face that arrives.
	Greeting string `json:"greeting,omitempty"`
	// ForgetVisitors has the conversation cleared when its visitor leaves.
	ForgetVisitors bool `json:"forgetVisitors,omitempty"`
	// LeaveAfterMillis is how long with no face and no talk ends a visit. See LeaveAfter.
	LeaveAfterMillis int `json:"leaveAfterMs,omitempty"`
	// Voice names a voice of the synthesizer.
	Voice string `json:"voice,omitempty"`

	// QuietHours are when the robot sleeps, and neither listens, speaks nor looks for faces.
	QuietHours Hours `json:"quietHours,omitzero"`
	// MaxVolume caps the speaker, in percent.
	MaxVolume *int `json:"maxVolume,omitempty"`
	// Gentle makes all motion slower, and gestures smaller.
	Gentle bool `json:"gentle,omitempty"`
	// Actions are those that may run, named as in a RobotCommand. Nil means all. See Allows.
	Actions []string `json:"actions,omitzero"`
	// Unrecorded keeps pictures off the robot's disk. See KeepsPictures.
	Unrecorded bool `json:"unrecorded,omitempty"`
}

// A ListenMode says when speech is for the robot.
type ListenMode string

// The modes of listening.
const (
	ListenOpen     ListenMode = "open"
	ListenWakeWord ListenMode = "wakeWord"
	ListenFace     ListenMode = "face" // while a face is present
	ListenTap      ListenMode = "tap"  // after a tap on an antenna
)

// Sensitivity is how soft a voice the robot hears.
type Sensitivity string

// SensitivityLow is for a noisy room, in which only a voice close by should count.
const (
	SensitivityLow    Sensitivity = "low"
	SensitivityNormal Sensitivity = "normal"
	SensitivityHigh   Sensitivity = "high"
)

// FollowUp returns FollowUpMillis, or its default.
func (r Rules) FollowUp() time.Duration {
	return time.Duration(*cmp.Or(r.FollowUpMillis, new(8000))) * time.Millisecond
}

// LeaveAfter returns LeaveAfterMillis, or its default.
func (r Rules) LeaveAfter() time.Duration {
	return time.Duration(cmp.Or(r.LeaveAfterMillis, 20_000)) * time.Millisecond
}

// AllowsBargeIn returns BargeIn, or its default.
func (r Rules) AllowsBargeIn() bool { return r.BargeIn == nil || *r.BargeIn }

// KeepsPictures reports whether the robot may save the pictures that it takes.
func (r Rules) KeepsPictures() bool { return !r.Unrecorded && !r.ForgetVisitors }

// Allows reports whether an action may run. No rule forbids halting, or asking for the status.
func (r Rules) Allows(action string) bool {
	return r.Actions == nil || action == "stop_moving" || action == "status" || slices.Contains(r.Actions, action)
}

var (
	// A voice becomes a program's argument, so it can be neither a path nor an option.
	voiceName  = regexp.MustCompile(`^\w[\w.+-]*$`)
	actionName = regexp.MustCompile(`^[a-z0-9_]+$`)
)

// Checked returns the rules in their plain form, whatever their letter case and spacing. Each of
// the errors that it joins starts with the name of the field at fault.
func (r Rules) Checked() (Rules, error) {
	var errs []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	within := func(field string, n *int, least, most int) {
		check(n == nil || *n >= least && *n <= most, "%s must be from %d to %d", field, least, most)
	}
	line := func(field string, text *string, most int) {
		*text = strings.Join(strings.Fields(*text), " ")
		check(utf8.RuneCountInString(*text) <= most, "%s is longer than %d characters", field, most)
		check(*text == "" || strings.ContainsFunc(*text, unicode.IsLetter), "%s has no words", field)
		check(utf8.ValidString(*text) && !strings.ContainsFunc(*text, unicode.IsControl), "%s must be plain text", field)
	}

	errs = append(errs,
		choose("listen", &r.Listen, ListenOpen, ListenWakeWord, ListenFace, ListenTap),
		choose("sensitivity", &r.Sensitivity, SensitivityLow, SensitivityNormal, SensitivityHigh))
	line("wakeWord", &r.WakeWord, MaxWakeWordChars)
	line("greeting", &r.Greeting, MaxGreetingChars)
	within("followUpMs", r.FollowUpMillis, 0, 120_000)
	within("maxVolume", r.MaxVolume, 0, 100)
	if r.LeaveAfterMillis != 0 {
		within("leaveAfterMs", &r.LeaveAfterMillis, 3000, 3_600_000)
	}
	r.Voice = strings.TrimSpace(r.Voice)
	check(r.Voice == "" || len(r.Voice) <= maxNameBytes && voiceName.MatchString(r.Voice), "voice is %.80q; it must be a name of up to 64 letters, digits and _ . + -", r.Voice)
	r.QuietHours.Zone = strings.TrimSpace(r.QuietHours.Zone)
	_, err := r.QuietHours.Week()
	check(err == nil, "quietHours.%w", err)

	check(len(r.Actions) <= MaxActions, "actions has %d entries; the limit is %d", len(r.Actions), MaxActions)
	r.Actions = slices.Clone(r.Actions[:min(len(r.Actions), MaxActions)])
	for i, name := range r.Actions {
		r.Actions[i] = strings.ToLower(strings.TrimSpace(name))
		for cut := true; cut; {
			r.Actions[i], cut = strings.CutPrefix(r.Actions[i], "reachy_")
		}
		check(len(r.Actions[i]) <= maxNameBytes && actionName.MatchString(r.Actions[i]), "actions has %.80q; an action is named as in move_head", name)
	}
	return r, errors.Join(errs...)
}

// choose replaces a value with the choice that it spells: "wake word" is "wakeWord".
func choose[T ~string](field string, value *T, choices ...T) error {
	letters := strings.NewReplacer(" ", "", "-", "", "_", "").Replace(string(*value))
	i := slices.IndexFunc(choices, func(choice T) bool { return strings.EqualFold(letters, string(choice)) })
	if i >= 0 {
		*value = choices[i]
	} else if *value != "" {
		return fmt.Errorf("%s is %.32q; it must be one of %q", field, *value, choices)
	}
	return nil
}

// VisitorArrived says that someone has come to the robot, or has begun to talk with it.
type VisitorArrived struct {
	// Greeted says that the robot is saying its Greeting.
	Greeted bool `json:"greeted,omitempty"`
}

// VisitorLeft says that the visit is over. Under ForgetVisitors the relay clears the conversation
// before it takes the next Message. A robot that is not sure that the relay heard says it again.
type VisitorLeft struct{}

// Type implements [Frame].
func (Rules) Type() string { return "rules" }

// Type implements [Frame].
func (VisitorArrived) Type() string { return "visitor_arrived" }

// Type implements [Frame].
func (VisitorLeft) Type() string { return "visitor_left" }

// Feature implements [Extension].
func (Rules) Feature() Feature { return FeatureRules }

// Feature implements [Extension].
func (VisitorArrived) Feature() Feature { return FeatureRules }

// Feature implements [Extension].
func (VisitorLeft) Feature() Feature { return FeatureRules }
