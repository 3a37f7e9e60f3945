package skill

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// number takes a comma too, so that "1,000" is refused rather than read as 1.
	number = `[-+−]?(?:\d{1,15}(?:[.,]\d+)*|\.\d+)(?:e[-+]?\d+)?`
	unit   = `(?:\s?[°%]|\s?(?:deg|degrees|percent|ms|mm|cm|s|seconds)\b)?`
)

var (
	paramItem = regexp.MustCompile("^`\\s*(\\w+)\\s*`\\s*\\(([^)]*)\\)\\s*[:：]?\\s*(.*)$")
	// A range has a space or the start before it, so that "mp3-5" is none.
	span      = regexp.MustCompile(`(?i)(?:^|[\s(,:])(` + number + `)` + unit + `\s*(?:to|-|–|\.\.\.?)\s*(` + number + `)`)
	between   = regexp.MustCompile(`(?i)\bbetween (` + number + `)` + unit + ` and (` + number + `)`)
	plusMinus = regexp.MustCompile(`(?:±|\+/-)\s*(` + number + `)`)
	oneOf     = regexp.MustCompile("(?i)one\\s+of:?((?:(?:\\s|,|\\bor\\b|\\band\\b)*`[^`]+`)+)")
	quoted    = regexp.MustCompile("`([^`]+)`")
)

func (t *Tool) addParam(text string) error {
	m := paramItem.FindStringSubmatch(text)
	if m == nil {
		return errors.New("write a parameter as - `name` (type): description")
	}
	p := Param{Name: m[1], Description: m[3]}
	if err := errors.Join(p.readAttributes(m[2]), p.readProse()); err != nil {
		return fmt.Errorf("parameter %q: %w", p.Name, err)
	}
	if slices.ContainsFunc(t.Params, func(q Param) bool { return q.Name == p.Name }) {
		return fmt.Errorf("parameter %q is defined twice", p.Name)
	}
	if len(t.Params) == MaxParams {
		return fmt.Errorf("more than %d parameters", MaxParams)
	}
	t.Params = append(t.Params, p)
	return nil
}

// readAttributes reads what stands in the parentheses, such as "int, required".
func (p *Param) readAttributes(list string) error {
	for word := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		switch kind, isKind := kinds[word]; {
		case isKind && p.Kind == "":
			p.Kind = kind
		case word == "required":
			p.Required = true
		case word == "relative":
			p.Relative = true
		case word == "open":
			p.Open = true
		case word != "optional":
			return fmt.Errorf("%q is not understood: give one of float, int, bool and string, then any of required, optional, relative and open", word)
		}
	}
	switch {
	case p.Kind == "":
		return errors.New("no type: give one of float, int, bool and string")
	case p.Relative && !p.numeric():
		return errors.New("only a number can be relative")
	case p.Open && p.Kind != String:
		return errors.New("only a string can be open")
	}
	return nil
}

func (p Param) numeric() bool { return p.Kind == Number || p.Kind == Integer }

// readProse finds the range or the choices that the description states.
func (p *Param) readProse() error {
	if m := oneOf.FindStringSubmatch(p.Description); m != nil && p.Kind == String {
		for _, choice := range quoted.FindAllStringSubmatch(m[1], -1) {
			p.Choices = append(p.Choices, strings.TrimSpace(choice[1]))
		}
	}
	if !p.numeric() {
		return nil
	}
	var lo, hi string
	if m := span.FindStringSubmatch(p.Description); m != nil {
		lo, hi = m[1], m[2]
	} else if m := between.FindStringSubmatch(p.Description); m != nil {
		lo, hi = m[1], m[2]
	} else if m := plusMinus.FindStringSubmatch(p.Description); m != nil {
		lo, hi = "-"+m[1], m[1]
	} else {
		return nil
	}
	least, errLo := parseBound(lo)
	most, errHi := parseBound(hi)
	switch {
	case errLo != nil || errHi != nil:
		return fmt.Errorf("the range %s to %s is unclear: write its numbers as in 1000 or 0.5", lo, hi)
	case least > most:
		return fmt.Errorf("the range %g to %g runs backwards", least, most)
	}
	p.Range = &Range{least, most}
	return nil
}

func parseBound(text string) (float64, error) {
	return strconv.ParseFloat(strings.Replace(text, "−", "-", 1), 64)
}

var kinds = map[string]Kind{
	"float": Number, "number": Number,
	"int": Integer, "integer": Integer,
	"bool": Boolean, "boolean": Boolean,
	"string": String, "str": String,
}
