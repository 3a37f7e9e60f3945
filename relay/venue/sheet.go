package venue

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/enrol"
)

// Everyone names the group that every robot is in.
const Everyone = "all"

// A Scope is whom some values are for: a robot's name, or a group's after "@". It is in lower case.
type Scope string

// All is the scope of the defaults.
const All Scope = "@" + Everyone

// GroupScope returns the scope of a group, or All for Everyone.
func GroupScope(group string) Scope { return "@" + Scope(tidyName(group)) }

// RobotScope returns the scope of a robot, or "" if its name would pass for a group's.
func RobotScope(name string) Scope {
	if name = tidyName(name); strings.HasPrefix(name, "@") {
		return ""
	}
	return Scope(name)
}

func tidyName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// CheckGroup refuses a name, in lower case, that no group can have.
func CheckGroup(name string) error {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune(" _.-", r)
	}
	if strings.Trim(name, ".") == "" || name == Everyone || utf8.RuneCountInString(name) > 32 || strings.ContainsFunc(name, odd) {
		return fmt.Errorf("%.40q cannot name a group: use up to 32 letters, digits, spaces and _ . -, but not %q", name, Everyone)
	}
	return nil
}

// ParseScope reads a scope as a person typed it.
func ParseScope(text string) (Scope, error) {
	group, isGroup := strings.CutPrefix(tidyName(text), "@")
	switch {
	case isGroup && GroupScope(group) == All:
		return All, nil
	case isGroup:
		return GroupScope(group), CheckGroup(tidyName(group))
	case group == "" || len(group) > protocol.MaxSessionIDBytes || strings.ContainsFunc(group, unicode.IsControl):
		return "", fmt.Errorf("%.40q cannot name a robot", text)
	}
	return Scope(group), nil
}

// A Sheet is all that is set in one place: the file, or the console.
type Sheet struct {
	Settings map[Scope]Values  `json:"settings"`
	Personas map[string]Values `json:"personas"`
}

// Clone returns a sheet that Set and SetPersona can change without touching s.
func (s Sheet) Clone() Sheet { return Sheet{maps.Clone(s.Settings), maps.Clone(s.Personas)} }

// Tidy checks each of a sheet's values, and returns it in its plain form.
func (c Channel) Tidy(typed Sheet) (sheet Sheet, _ error) {
	var errs []error
	note := func(where string, err error) {
		if err != nil {
			errs = append(errs, errors.New(where+": "+strings.ReplaceAll(err.Error(), "\n", "\n"+where+": ")))
		}
	}
	for _, spelt := range slices.Sorted(maps.Keys(typed.Settings)) {
		scope, err := ParseScope(string(spelt))
		switch {
		case err != nil:
		case scope == Everyone:
			err = fmt.Errorf("the defaults go under %q", All)
		case sheet.Settings[scope] != nil:
			err = errors.New("it is given twice")
		default:
			err = c.Set(&sheet, scope, typed.Settings[spelt])
		}
		note("settings."+string(spelt), err)
	}
	for _, spelt := range slices.Sorted(maps.Keys(typed.Personas)) {
		if sheet.Personas[tidyName(spelt)] != nil {
			note("personas."+spelt, errors.New("it is given twice"))
		}
		note("personas."+spelt, c.SetPersona(&sheet, spelt, typed.Personas[spelt]))
	}
	return sheet, errors.Join(errs...)
}

// Set changes some of a scope's values. A nil one is taken away.
func (c Channel) Set(sheet *Sheet, scope Scope, typed Values) error {
	changes, err := c.tidy(typed)
	if err != nil {
		return err
	}
	values := Values{}
	maps.Copy(values, sheet.Settings[scope])
	maps.Copy(values, changes)
	if sheet.Settings == nil {
		sheet.Settings = map[Scope]Values{}
	}
	if sheet.Settings[scope] = withoutNils(values); len(values) == 0 {
		delete(sheet.Settings, scope)
	}
	return nil
}

// SetPersona adds or replaces a persona.
func (c Channel) SetPersona(sheet *Sheet, name string, typed Values) error {
	if name = tidyName(name); !enrol.IsName(name) {
		return errors.New("a persona's name has up to 32 of a to z, digits, - and _, and starts with a letter or digit")
	}
	values, err := c.tidy(typed)
	for _, name := range values.Keys() {
		if !keyOf(name).inPersona {
			err = errors.Join(err, fmt.Errorf("%s is no part of a persona, which has prompt, notes, voice, model and tools", name))
		}
	}
	if err != nil {
		return err
	}
	if sheet.Personas == nil {
		sheet.Personas = map[string]Values{}
	}
	sheet.Personas[name] = withoutNils(values)
	return nil
}

func withoutNils(values Values) Values {
	maps.DeleteFunc(values, func(_ string, value any) bool { return value == nil })
	return values
}
