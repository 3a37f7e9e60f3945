package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reachylink/reachy-link/internal/settings"
)

// faults gathers all that is wrong, so that one run reports it all.
type faults []error

func (f *faults) check(ok bool, format string, args ...any) {
	if !ok {
		*f = append(*f, fmt.Errorf(format, args...))
	}
}

func (f *faults) atLeast(key string, value, least int) {
	f.check(value >= least, "%s is %d; it must be at least %d", key, value, least)
}

func (f *faults) port(key string, port int) {
	f.check(port >= 1 && port <= 65535, "%s is %d; it must be from 1 to 65535", key, port)
}

func (f *faults) resolve(path *settings.Path, base string) {
	expanded, err := path.Expand()
	f.check(err == nil, "%s: %w", *path, err)
	if expanded != "" && !filepath.IsAbs(expanded) {
		expanded = filepath.Join(base, expanded)
	}
	*path = settings.Path(expanded)
}

// oneOf checks a choice, which it puts in lower case.
func oneOf[T ~string](f *faults, key string, value *T, choices ...T) {
	*value = T(strings.ToLower(string(*value)))
	f.check(slices.Contains(choices, *value), "%s is %q; it must be one of %q", key, *value, choices)
}
