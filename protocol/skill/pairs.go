package skill

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// ParsePairs turns a command line's key=value words into a call's arguments. The
// values stay strings, which [Tool.Check] reads as its parameters' types.
func ParsePairs(pairs []string) (json.RawMessage, error) {
	args := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if key = strings.ToLower(strings.TrimSpace(key)); !ok || key == "" {
			return nil, fmt.Errorf("%q is not key=value, as in yaw=20", pair)
		}
		if _, twice := args[key]; twice {
			return nil, fmt.Errorf("%s is given twice", key)
		}
		args[key] = value
	}
	return json.Marshal(args)
}

// ActionOf reads an action as people type it: in any case, with dashes, or as its tool's name.
func ActionOf(typed string) string {
	return strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), "-", "_"), Prefix)
}

// Suggest lists what may follow words in "ACTION key=value...", for a shell. A tab starts an entry's description.
func (s Set) Suggest(words []string, typed string) (next []string) {
	described := func(word, description string) string {
		sentence, _, _ := strings.Cut(description, ". ")
		return word + "\t" + sentence
	}
	if len(words) == 0 {
		for _, tool := range s {
			next = append(next, described(tool.Action(), tool.Description))
		}
		return next
	}
	tool, _ := s.Find(Prefix + ActionOf(words[0]))
	for _, p := range tool.Params {
		switch key := p.Name + "="; {
		case strings.HasPrefix(typed, key):
			for _, choice := range p.Choices {
				next = append(next, key+choice)
			}
		case !slices.ContainsFunc(words[1:], func(word string) bool { return strings.HasPrefix(word, key) }):
			next = append(next, described(key, p.Description))
		}
	}
	return next
}
