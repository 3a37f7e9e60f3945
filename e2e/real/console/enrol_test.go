//go:build real

package console_test

import (
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/browser"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/relay/rollout/rollouttest"
)

func TestARobotIsAddedAndRevoked(t *testing.T) {
	shelf := rig.TempDir(t)
	rollouttest.Stock(t, shelf, "v9.0.0")
	s := newSite(t, rig.Settings{"relay.releases": shelf})
	s.Stderr.Await("works once: ")
	page := s.browser.Open(t, strings.TrimSpace(s.Stderr.Await("\n")))
	page.See(".empty", "reachy-relay robots add")
	review(t, page, "enrol-empty")
	page.Click(".empty button", "Add a robot")
	page.Type("dialog input", "Kitchen")
	page.Click("dialog button", "Add")
	page.See("dialog", "shown only now")
	review(t, page, "enrol-code")
	command := browser.Eval[string](page, `document.querySelector("dialog input").value`)
	install := browser.Eval[string](page, `document.querySelectorAll("dialog input")[1].value`)
	if code := strings.TrimPrefix(command, "reachy-edge join "); !strings.HasPrefix(install, "curl ") || !strings.HasSuffix(install, "| sh -s "+code) {
		t.Errorf("beside %q, the installer is %q", command, install)
	}
	page.Click("dialog button", "Done")
	page.See("tr", "never")

	edge := rig.NewEdge(t, rig.EdgeOptions{})
	edge.Join(strings.TrimPrefix(command, "reachy-edge join "))
	edge.Start()
	page.See("tr", "Reachy Mini")
	review(t, page, "enrol-fleet")
	page.Click("tr a", "kitchen")
	page.Click("button", "Revoke")
	page.Click("dialog button", "Revoke")
	edge.Stderr.Await("revoked this robot's credential")
	page.See(".heading", "last load")
	page.See("button", "Forget")
}
