// Package formats_test runs today's programs on the state that earlier versions left.
package formats_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/edge/rules"
	"github.com/reachylink/reachy-link/protocol"
)

var newFixture = flag.String("fixture", "", "write testdata/NAME.zip with what today's programs store; those that are there never change")

// A site is a relay and one enrolled robot, whose state folders lie side by side.
type site struct {
	*testing.T
	folder string
	mind   *model.Server
	relay  *rig.Relay
	edge   *rig.Edge
}

func newSite(t *testing.T) *site {
	s := &site{T: t, folder: rig.TempDir(t), mind: model.New(model.Cues{
		"Remind me": {{model.Call("cron", `{"action":"add","at":"08:00","every":"day","text":"Feed Biscuit."}`)}, {model.Say("I will.")}},
		"What is":   {{model.Call("cron", `{"action":"list"}`)}, {model.Say("That.")}},
	}.Script)}
	s.relay = rig.NewRelay(t, rig.OpenAI(t, s.mind), rig.Settings{"relay.stateDir": s.path("relay"), "relay.console.transcriptDays": 3650})
	s.edge = rig.NewEdge(t, rig.EdgeOptions{Args: []string{"--state-dir", s.path("edge")}})
	s.edge.StateDir = s.path("edge")
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.folder, name) }

func (s *site) read(name string) string {
	data, err := os.ReadFile(s.path(name))
	rig.Check(s, err)
	return string(data)
}

func (s *site) write(name, text string) {
	rig.Check(s, os.WriteFile(s.path(name), []byte(text), 0o600))
}

// ask speaks as the robot, and waits for the model to be shown a tool's result.
func (s *site) ask(text string) (last *model.Request) {
	var enrolment struct{ Token string }
	rig.Check(s, json.Unmarshal([]byte(s.read("edge/enrolment.json")), &enrolment))
	robot := rig.Connect(s, s.relay.URL+"?token="+enrolment.Token, "")
	defer robot.Close()
	robot.Send(protocol.Message{Text: text})
	for strings.HasPrefix(rig.Await[protocol.StreamEnd](robot).RunID, protocol.PushedRunPrefix) { // the reminder may be due
	}
	requests := s.mind.Requests()
	return requests[len(requests)-1]
}

func (s *site) call(method, path, body string) string {
	status, text := rig.Request(s, method, s.relay.Console+path, s.read("operator-token"), body)
	if status >= http.StatusMultipleChoices {
		s.Fatalf("%s gave %d %s", path, status, text)
	}
	return string(text)
}

func (s *site) tellEdge(args ...string) string { return s.edge.Subcommand(args...).Succeed() }

func (s *site) mentions(what, text string, wants ...string) {
	s.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			s.Errorf("%s lacks %q: %s", what, want, text)
		}
	}
}

func writeFixture(s *site, fixture string) {
	s.write("operator-token", s.relay.AddOperator("clerk", "--role", "admin"))
	s.relay.Start()
	s.edge.Join(s.relay.AddRobot("kitchen"))
	s.ask("Remind me to feed my cat")
	s.call(http.MethodPut, "/api/robots/kitchen/groups", `{"groups":["downstairs"]}`)
	s.edge.Start()
	s.edge.Stderr.Await("Connected")
	s.tellEdge("do", "stop_conversation")
	s.tellEdge("stop", "a loose cable")
	s.edge.Stop()
	s.relay.Stop()
	book := rules.Open(s.path("edge/rules.json"))
	rig.Check(s, book.Take(protocol.Rules{Greeting: "Welcome in."}))
	book.Save()

	out, err := os.OpenFile(fixture, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	rig.Check(s, err)
	archive := zip.NewWriter(out)
	rig.Check(s, errors.Join(archive.AddFS(os.DirFS(s.folder)), archive.Close(), out.Close()))
}

func (s *site) resume(fixture fs.FS) {
	rig.Check(s, os.CopyFS(s.folder, fixture))
	s.write("edge/enrolment.json", regexp.MustCompile(`ws://[^"]*`).ReplaceAllString(s.read("edge/enrolment.json"), s.relay.URL))
	s.relay.Start()
	s.mentions("the robot", s.call(http.MethodGet, "/api/robots/kitchen", ""), "downstairs")
	s.mentions("the transcript", s.call(http.MethodGet, "/api/robots/kitchen/transcript", ""), "feed my cat", "I will.")
	s.mentions("the audit log", s.call(http.MethodGet, "/api/audit", ""), "downstairs")
	request := s.ask("What is planned?")
	s.mentions("the history", string(request.Body), "feed my cat", "I will.")
	s.mentions("the list of reminders", strings.Join(request.Results(), ""), "Feed Biscuit.")

	if faults := rules.Open(s.path("edge/rules.json")).Faults(); len(faults) > 0 {
		s.Errorf("the rules: %v", faults)
	}
	s.edge.Start()
	s.edge.Stderr.Await("session=kitchen")
	s.mentions("the edge's status", s.tellEdge("status"), "a loose cable")
}

func TestEveryFixtureCarriesOn(t *testing.T) {
	if *newFixture != "" {
		writeFixture(newSite(t), filepath.Join("testdata", *newFixture+".zip"))
	}
	missing := edgeFiles(t)
	fixtures, _ := filepath.Glob("testdata/*.zip")
	for _, fixture := range fixtures {
		archive, err := zip.OpenReader(fixture)
		rig.Check(t, err)
		t.Run(filepath.Base(fixture), func(t *testing.T) { newSite(t).resume(archive) })
		for _, file := range archive.File {
			delete(missing, file.Name)
		}
		rig.Check(t, archive.Close())
	}
	for name := range missing {
		t.Errorf("no fixture holds %s: have writeFixture make it, and run go test ./e2e/formats -fixture NAME", name)
	}
}

// edgeFiles finds the names of the state folder's files in the edge's source.
func edgeFiles(t *testing.T) map[string]bool {
	names := map[string]bool{}
	sources, _ := filepath.Glob("../../edge/*.go")
	for _, source := range sources {
		text, err := os.ReadFile(source)
		rig.Check(t, err)
		for _, match := range regexp.MustCompile(`(?m)^(?:const |\t)\w+File += "([^"]+)"`).FindAllSubmatch(text, -1) {
			names["edge/"+string(match[1])] = true
		}
	}
	if !names["edge/format"] {
		t.Fatalf("the source seems to name only %v", names)
	}
	return names
}
