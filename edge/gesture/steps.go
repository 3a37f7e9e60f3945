package gesture

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/internal/settings"
)

const (
	minStepSeconds = 0.02
	maxOffset      = 360 // millimetres or degrees
	maxRepeat      = 100
)

// fromSteps reads our own format: a list of steps, each a pose and the seconds taken to reach it.
func fromSteps(file settings.Tree) ([]key, error) {
	file, err := knownKeys(file, []string{"steps"})
	if err != nil {
		return nil, err
	}
	keys, err := appendSteps([]key{{}}, file["steps"], false)
	if err != nil {
		return nil, err
	}
	return homed(keys), nil
}

func appendSteps(keys []key, list any, repeating bool) ([]key, error) {
	steps, _ := list.([]any)
	if len(steps) == 0 {
		return nil, errors.New("steps must be a list, as in steps: [{ seconds: 0.5, pitch: 10 }]")
	}
	for i, item := range steps {
		var err error
		if keys, err = appendStep(keys, item, repeating); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return keys, nil
}

var stepKeys = append(axis.All.Names(), "antennas", "seconds", "repeat", "steps")

func appendStep(keys []key, item any, repeating bool) ([]key, error) {
	step, ok := item.(settings.Tree)
	if !ok {
		return nil, errors.New("it must be a block, as in { seconds: 0.5, pitch: 10 }")
	}
	step, err := knownKeys(step, stepKeys)
	if err != nil {
		return nil, err
	}
	if step["repeat"] == nil && step["steps"] == nil {
		next, err := after(keys[len(keys)-1], step)
		return append(keys, next), err
	}

	times, err := number(step, "repeat", 1, maxRepeat)
	switch {
	case err != nil:
		return nil, err
	case times != math.Trunc(times):
		return nil, errors.New("repeat must be a whole number")
	case repeating:
		return nil, errors.New("a repeat cannot hold another")
	case len(step) > 2:
		return nil, errors.New("a repeat takes only steps")
	}
	for range int(times) {
		if keys, err = appendSteps(keys, step["steps"], true); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// after returns the key that a step leads to. An axis that the step leaves out stays where it was.
func after(k key, step settings.Tree) (key, error) {
	seconds, err := number(step, "seconds", minStepSeconds, MaxLength.Seconds())
	if err != nil {
		return k, err
	}
	if k.seconds += seconds; k.seconds > MaxLength.Seconds() {
		return k, fmt.Errorf("the gesture is longer than %v", MaxLength)
	}
	for a := range axis.Count {
		name := a.String()
		if axis.Antennas.Has(a) && step["antennas"] != nil {
			if step[name] != nil {
				return k, fmt.Errorf("give antennas or %s, not both", name)
			}
			name = "antennas"
		}
		if step[name] == nil {
			continue
		}
		units, err := number(step, name, -maxOffset, maxOffset)
		if err != nil {
			return k, err
		}
		k.offset[a] = units * a.Unit()
	}
	return k, nil
}

func number(block settings.Tree, name string, lo, hi float64) (float64, error) {
	// It may be in quotes, as in the settings.
	if n, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(block[name])), 64); err == nil && lo <= n && n <= hi {
		return n, nil
	}
	return 0, fmt.Errorf("%s must be a number from %g to %g", name, lo, hi)
}

// knownKeys returns the block with its keys in lower case, or an error for one that is not known.
func knownKeys(block settings.Tree, known []string) (settings.Tree, error) {
	folded := make(settings.Tree, len(block))
	for _, written := range slices.Sorted(maps.Keys(block)) {
		name := strings.ToLower(strings.TrimSpace(written))
		if !slices.Contains(known, name) {
			shown := fmt.Sprintf("%.40s", name)
			return nil, fmt.Errorf("%q is not a key; the nearest is %s", shown, settings.Nearest(shown, known))
		}
		if _, twice := folded[name]; twice {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		folded[name] = block[written]
	}
	return folded, nil
}
