//go:build real

// Package console_test uses the console in a real browser, with the built relay and a simulated robot.
package console_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/reachylink/reachy-link/e2e/browser"
	"github.com/reachylink/reachy-link/e2e/rig"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of each page")

// A site is a relay and a browser.
type site struct {
	*rig.Relay
	t       *testing.T
	browser *browser.Browser
}

func newSite(t *testing.T, settings ...rig.Settings) site {
	return site{rig.StartRelay(t, settings...), t, browser.Start(t)}
}

func (s site) command(args ...string) string {
	s.t.Helper()
	return s.Subcommand(args...).Succeed()
}

// signIn follows a one-time link; its arguments are those of "operators link".
func (s site) signIn(args ...string) *browser.Page {
	s.t.Helper()
	return s.browser.Open(s.t, s.command(append([]string{"operators", "link"}, args...)...))
}

func (s site) startRobot(name string) *rig.Edge {
	s.t.Helper()
	edge := rig.NewEdge(s.t, rig.EdgeOptions{Relay: s.URL, Args: []string{"--voice=false"}})
	edge.SetSessionID(name)
	edge.Start()
	edge.Stderr.Await("Connected")
	return edge
}

type status struct {
	Motors   string
	Position struct{ Yaw, Pitch float64 }
}

// statusOf asks the robot itself, not the page or the relay.
func statusOf(t *testing.T, edge *rig.Edge) (s status) {
	t.Helper()
	process := edge.Subcommand("do", "status")
	process.Run()
	rig.Check(t, json.Unmarshal([]byte(process.Stdout.String()), &s))
	return s
}

// review checks that a page fits a phone and that all its controls have names, and
// takes pictures of it if asked to.
func review(t *testing.T, page *browser.Page, name string) {
	t.Helper()
	for _, size := range [][2]int64{{390, 844}, {1360, 860}} {
		page.Do(chromedp.EmulateViewport(size[0], size[1]))
		if over := browser.Eval[int](page, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
			t.Errorf("%s is %d pixels too wide for %d", name, over, size[0])
		}
		if nameless := browser.Eval[[]string](page, `[...document.querySelectorAll("a, button, input, select, textarea")]
			.filter((e) => e.checkVisibility() && !(e.ariaLabel || e.innerText.trim() || e.labels?.length)).map((e) => e.outerHTML)`); len(nameless) > 0 {
			t.Errorf("on %s these have no name: %q", name, nameless)
		}
		if *screenshots == "" {
			continue
		}
		for _, scheme := range []string{"dark", "light"} {
			page.Prefer(scheme)
			browser.Eval[bool](page, "scrollTo(0, 0), new Promise((done) => setTimeout(done, 200, true))")
			file := filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, size[0], scheme))
			rig.Check(t, os.WriteFile(file, browser.Run(page, chromedp.FullScreenshot(100)), 0o644))
		}
	}
}
