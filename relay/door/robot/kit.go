package robot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/venue"
)

// A body is what a robot says of itself, and the tools that follow from it.
type body struct {
	about *protocol.Robot
	tools skill.Set
}

// A kit is all that follows from a robot's body and settings.
type kit struct {
	outfit
	profile agent.Profile
}

type outfit struct {
	*body
	settings *venue.Resolved
}

// kits shares one kit among all the robots that are alike, as most of a fleet is.
type kits struct {
	skills skill.Set

	mu     sync.Mutex
	bodies map[string]*body
	known  map[outfit]*kit
}

// maxKits bounds each cache, which starts afresh when full.
const maxKits = 256

func cached[K comparable, V any](cache *map[K]*V, key K, build func() *V) *V {
	if (*cache)[key] == nil {
		if *cache == nil || len(*cache) == maxKits {
			*cache = map[K]*V{}
		}
		(*cache)[key] = build()
	}
	return (*cache)[key]
}

func (k *kits) bodyOf(about *protocol.Robot) *body {
	key, _ := json.Marshal(about) // strings always encode
	k.mu.Lock()
	defer k.mu.Unlock()
	return cached(&k.bodies, string(key), func() *body {
		about = tamed(about)
		return &body{about, k.skills.For(about)}
	})
}

func (k *kits) of(o outfit) *kit {
	k.mu.Lock()
	defer k.mu.Unlock()
	return cached(&k.known, o, func() *kit {
		profile := o.settings.Profile
		profile.Tools = o.tools.Filter(func(t skill.Tool) bool { return o.settings.Commands.Allows(t.Name) })
		if o.about != nil {
			profile.Prompt += "\n\n" + describe(o.about, profile.Tools)
		}
		return &kit{o, profile}
	})
}

// describe tells the model what this robot can do, which a runtime whose tools
// are the same for every robot has no other way to say.
func describe(about *protocol.Robot, tools skill.Set) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Your body is a %q. The only robot tools that work on it: %s.",
		cmp.Or(about.Model, "Reachy"), cmp.Or(strings.Join(tools.Names(), ", "), "none"))
	for _, tool := range tools {
		for _, p := range tool.Params {
			if p.Open && len(p.Choices) > 0 {
				fmt.Fprintf(&text, "\nIn %s, %s is one of: %s.", tool.Name, p.Name, strings.Join(p.Choices, ", "))
			}
		}
	}
	return text.String()
}

// What a robot says of itself reaches the system prompt, so it is held to names.
const maxNames = 256

var (
	plainName  = regexp.MustCompile(`^[\w-]{1,64}$`)
	plainLabel = regexp.MustCompile(`^[\w .+()-]{1,64}$`)
)

func tamed(about *protocol.Robot) *protocol.Robot {
	if about == nil {
		return nil
	}
	names := func(list []string) []string {
		list = slices.DeleteFunc(list, func(name string) bool { return !plainName.MatchString(name) })
		return list[:min(len(list), maxNames)]
	}
	about.Model, about.Version = plainLabel.FindString(about.Model), plainLabel.FindString(about.Version)
	about.Actions = names(about.Actions)
	for param, choices := range about.Choices {
		about.Choices[param] = names(choices)
	}
	return about
}
