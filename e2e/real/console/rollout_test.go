//go:build real

package console_test

import (
	"encoding/json"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/rollout/rollouttest"
)

func TestARolloutIsFollowed(t *testing.T) {
	shelf := rig.TempDir(t)
	rollouttest.Stock(t, shelf, "v9.0.0")
	s := newSite(t, rig.Settings{"relay.releases": shelf})
	s.AddOperator("ada", "--role", "admin")
	// The attic has the version, and the others download for ever, unless the hall is given another report.
	reports := make(chan protocol.UpdateProgress, 1)
	for _, name := range []string{"attic", "hall", "kitchen"} {
		robot := rig.Dial(t, s.URL)
		robot.Send(protocol.Hello{SessionID: name, Features: []protocol.Feature{protocol.FeatureUpdate}})
		rig.Await[protocol.Welcome](robot)
		go func() {
			report := protocol.UpdateProgress{Stage: protocol.UpdateDownloading, Percent: 40}
			for frame, err := robot.Read(); err == nil; frame, err = robot.Read() {
				if offer, ok := frame.(protocol.Update); ok {
					if name == "attic" {
						report.Stage = protocol.UpdateDone
					} else if len(reports) > 0 && name == "hall" {
						report = <-reports
					}
					result, _ := json.Marshal(report)
					_ = robot.WriteMessage(websocket.TextMessage, protocol.Encode(protocol.RobotResult{CommandID: offer.CommandID, Result: result}))
				}
			}
		}()
	}
	rollout := s.Subcommand("rollout", "start", "@all")
	rollout.Start()
	rollout.Stdout.Await("hall: downloading")
	page := s.signIn("ada")
	page.See(".rollout", "Rollout of v9.0.0: running")
	page.See(".rollout", "hall Downloading, 40%")
	review(t, page, "rollout")

	reports <- protocol.UpdateProgress{Stage: protocol.UpdateFailed, Problem: "<b>no room</b>"}
	page.See(".rollout", "hall Failed: <b>no room</b>")
	page.See(".rollout", "halted")
	review(t, page, "rollout-halted")
	page.Click(".rollout button", "Dismiss")
	page.Await(`document.querySelector(".rollout").hidden`)

	rollout = s.Subcommand("rollout", "start", "kitchen")
	rollout.Start()
	page.Click(".rollout button", "Cancel")
	page.See(".rollout", "cancelled")
}
