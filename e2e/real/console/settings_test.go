//go:build real

package console_test

import (
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
)

func TestSettingsPersonasAndUsage(t *testing.T) {
	s := newSite(t, rig.Settings{"relay.timeZone": "Europe/Paris", "relay.venue.settings.@gallery": map[string]any{"persona": "guide", "gentle": true}})
	kiosk := rig.Connect(t, s.URL, "kiosk")
	s.command("robots", "groups", "kiosk", "gallery")
	page := s.signIn()
	page.Click("nav a", "Settings")
	page.Click(".menu a", "kiosk")
	page.See(".setting", "From the persona guide, chosen for the group gallery, in the file")
	page.See(".caveat", "Not enforced")
	page.Type("[name=greeting]", "?")
	page.Type("[name=dailyTurns]", "1")
	page.Click("button", "Save")
	page.See(".savebar", "greeting has no words")
	page.Type("[name=greeting]", "Hello")
	page.Click("button", "Save")
	page.See(".own", "Set here")
	review(t, page, "settings")
	page.Click(".setting:has([name=greeting]) button", "Inherit")
	page.Click("button", "Save")
	page.See(".setting:has([name=greeting])", "Built in")
	if shown := s.command("robots", "settings", "kiosk"); strings.Contains(shown, "greeting") || !strings.Contains(shown, "dailyTurns") {
		t.Errorf("the relay has:\n%s", shown)
	}

	page.Click(".menu a", "guide")
	page.Type(".inline input", "dance")
	page.Click("button", "Try")
	page.See(".trial .tag", "Dance")
	page.Click("button", "Save")
	page.See("main", "Saved in the console.")
	review(t, page, "persona")

	kiosk.Say("hello")
	page.Click("nav a", "Usage")
	page.See(".usage td", "1 of ")
	review(t, page, "usage")
}
