//go:build real

package update_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/roster"
)

// The versions have one length, so that one build can be made into each.
const older, old, newer = "v7.7.700", "v7.7.701", "v7.7.702"

var (
	stamped = rig.EdgeProgram.Stamped(old)
	name    = "reachy-edge-" + stamped.OS + "-" + stamped.Arch
)

func edgeOf(t *testing.T, version string) []byte {
	binary, err := os.ReadFile(stamped.Path(t))
	rig.Check(t, err)
	return bytes.ReplaceAll(binary, []byte(old), []byte(version))
}

// write leaves the writing to another process: a file that this one had open for writing could be
// inherited by a parallel test's child for a moment, and could not be run until then.
func write(t *testing.T, path string, data []byte) {
	t.Helper()
	cmd := exec.Command("install", "-D", "/dev/stdin", path)
	cmd.Stdin = bytes.NewReader(data)
	run(t, cmd)
}

func run(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v (scripts/peers/robot-os.sh installs what is needed)\n%s", cmd, err, output)
	}
}

// A site is a relay, with a release that the real minisign signs.
type site struct {
	*rig.Relay
	t                *testing.T
	shelf, secretKey string
	token            string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, shelf: rig.TempDir(t), secretKey: filepath.Join(rig.TempDir(t), "release.key")}
	s.newKey()
	s.Relay = rig.StartRelay(t, rig.Settings{"relay.releases": s.shelf})
	s.token = s.AddOperator("viewer", "--role", "viewer")
	return s
}

func (s *site) newKey() {
	run(s.t, exec.Command("minisign", "-G", "-W", "-f", "-s", s.secretKey, "-p", filepath.Join(s.shelf, "release.pub")))
}

func (s *site) publish(version string, binary []byte) {
	path := filepath.Join(s.shelf, name)
	write(s.t, path, binary)
	run(s.t, exec.Command("minisign", "-S", "-s", s.secretKey, "-m", path, "-t", name+" "+version))
}

// A robot is an installed edge. Its service is played by await.
type robot struct {
	*rig.Edge
	site       *site
	id, folder string
}

// install prepares a robot with the old version. It dials url, if there is one.
func (s *site) install(id, url string, settings ...rig.Settings) *robot {
	folder := rig.TempDir(s.t)
	key, err := os.ReadFile(filepath.Join(s.shelf, "release.pub"))
	rig.Check(s.t, err)
	write(s.t, filepath.Join(folder, "release.pub"), key)
	write(s.t, filepath.Join(folder, "reachy-edge"), edgeOf(s.t, old))
	file := filepath.Join(rig.TempDir(s.t), "edge.json5")
	rig.WriteSettings(s.t, file, append([]rig.Settings{{"update.quietMs": 0, "update.settleMs": 200}}, settings...)...)
	if url == "" {
		url = s.URL
	}
	edge := rig.NewEdge(s.t, rig.EdgeOptions{Relay: url, Launcher: []string{filepath.Join(folder, "reachy-edge")}, Args: []string{"--service", "--config", file}})
	write(s.t, filepath.Join(edge.StateDir, "session-id"), []byte(id))
	return &robot{edge, s, id, folder}
}

// await waits for done, and meanwhile starts each robot that is not running, as Restart=always does.
func await(t *testing.T, what string, done func() bool, robots ...*robot) {
	t.Helper()
	rig.Eventually(t, what, func() bool {
		for _, r := range robots {
			if !r.Running() {
				r.Start()
			}
		}
		return done()
	})
}

// runs waits until the relay has the robot at that version, and then checks that it answers.
func (r *robot) runs(version string) {
	t := r.site.t
	t.Helper()
	await(t, r.id+" to connect as "+version, func() bool {
		var summary roster.Summary
		r.site.get("/api/robots/"+r.id, &summary)
		return summary.Online && summary.Version == version
	}, r)
	await(t, r.id+" to answer", func() bool {
		output, _ := r.site.Subcommand("robots", "do", r.id, "status").Run()
		return strings.Contains(output, string(protocol.StatusSuccess)) && strings.Contains(output, `"version":"`+version)
	}, r)
}

func (s *site) get(path string, into any) {
	_, answer := rig.Request(s.t, http.MethodGet, s.Console+path, s.token, "")
	rig.Check(s.t, json.Unmarshal(answer, into))
}

func (s *site) startRollout() *rig.Process {
	rollout := s.Subcommand("rollout", "start", "@all")
	rollout.Start()
	return rollout
}

// ends waits for a rollout's command, which must exit with status and have printed each of wants.
func (s *site) ends(rollout *rig.Process, robots []*robot, status int, wants ...string) string {
	s.t.Helper()
	await(s.t, "the rollout to end", func() bool { return !rollout.Running() }, robots...)
	output := rollout.Stdout.String() + rollout.Stderr.String()
	if rollout.Wait() != status || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(output, want) }) {
		s.t.Fatalf("the rollout exited with %d, want %d and %q:\n%s", rollout.Wait(), status, wants, output)
	}
	return output
}

func (r *robot) rollOut(status int, wants ...string) {
	r.site.t.Helper()
	r.site.ends(r.site.startRollout(), []*robot{r}, status, wants...)
}

// tidy checks that no second binary is left in folder.
func tidy(t *testing.T, folder string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	rig.Check(t, err)
	for _, entry := range entries {
		if !slices.Contains([]string{"reachy-edge", "release.pub", "update.json"}, entry.Name()) {
			t.Errorf("%s was left behind", entry.Name())
		}
	}
}
