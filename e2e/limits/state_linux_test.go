package limits_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/relay/store"
)

// files returns the contents of a folder's files.
func files(t *testing.T, folder string) map[string]string {
	all := map[string]string{}
	rig.Check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			all[path] = string(data)
		}
		return err
	}))
	return all
}

// refuses expects a command to name the next step, and to leave a folder as it was.
func refuses(t *testing.T, p *rig.Process, folder, step string) {
	t.Helper()
	before := files(t, folder)
	if output := fails(t, p); !strings.Contains(output, step) {
		t.Errorf("%s said %q, want %q", p.Name, output, step)
	}
	if !maps.Equal(files(t, folder), before) {
		t.Errorf("%s changed the files", p.Name)
	}
}

func onFullDisk(p *rig.Process) *rig.Process {
	p.FillDisk()
	return p
}

func TestARelayOnAFullDiskSaysSoAndGoesOnWhenThereIsRoom(t *testing.T) {
	mind := model.New(model.Cues{}.Script)
	relay := rig.NewRelay(t, rig.OpenAI(t, mind))
	rig.Check(t, os.MkdirAll(relay.StateDir, 0o700))
	refuses(t, onFullDisk(relay.Subcommand("serve")), relay.StateDir, "disk has room")
	relay.Start()
	robot := rig.Connect(t, relay.URL, "kitchen")
	robot.Say("My cat is Biscuit")
	if output, status := relay.Subcommand("backup", "saved").Run(); status != 0 {
		t.Fatal(output)
	}

	var roomy unix.Rlimit
	rig.Check(t, unix.Prlimit(relay.PID(), unix.RLIMIT_FSIZE, nil, &roomy))
	rig.Check(t, unix.Prlimit(relay.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Max: roomy.Max}, nil))
	if run := robot.Say("My dog is Pepper"); !strings.Contains(run.Abort, "couldn't save") {
		t.Errorf("the turn ended with %+v", run)
	}
	relay.Stderr.Await("disk has room")
	refuses(t, relay.Subcommand("operators", "add", "clerk"), relay.Home, "disk has room")
	refuses(t, onFullDisk(relay.Subcommand("backup", "saved")), relay.Home, "disk has room")

	rig.Check(t, unix.Prlimit(relay.PID(), unix.RLIMIT_FSIZE, &roomy, nil))
	robot.Say("My fish is Bubbles")
	relay.Kill()
	refuses(t, onFullDisk(relay.Subcommand("restore", "saved")), relay.Home, "disk has room")
	relay.Start()
	rig.Connect(t, relay.URL, "kitchen").Say("Who are my pets?")
	if last := mind.Requests()[3]; !last.Mentions("Biscuit") || !last.Mentions("Bubbles") {
		t.Errorf("the history is %v", last.Messages)
	}
}

func TestADamagedOrNewerStoreIsLeftAlone(t *testing.T) {
	relay := rig.NewRelay(t)
	relay.AddOperator("clerk")
	path := filepath.Join(relay.StateDir, "relay.db")
	whole, headers := files(t, relay.StateDir)[path], 2*os.Getpagesize()
	file, err := store.OpenFile(path)
	rig.Check(t, err)
	rig.Check(t, file.Update(t.Context(), "meta", "format", func([]byte) ([]byte, error) { return []byte("99"), nil }))
	rig.Check(t, file.Close())

	const restore = "reachy-relay restore"
	for name, c := range map[string]struct{ content, step string }{
		"newer":   {files(t, relay.StateDir)[path], "use the newer relay"},
		"emptied": {"", restore},
		"cut":     {whole[:headers+100], restore},
		"zeroed":  {whole[:headers] + strings.Repeat("\x00", len(whole)-headers), restore},
		"flipped": {strings.ReplaceAll(whole, `"clerk"`, `"clerj"`), restore},
		"garbage": {text(len(whole)), restore},
	} {
		t.Run(name, func(t *testing.T) {
			write(t, path, c.content)
			for _, command := range [][]string{{"serve"}, {"operators", "list"}, {"backup", "saved"}} {
				refuses(t, relay.Subcommand(command...), relay.Home, c.step)
			}
		})
	}
}

func TestAnEdgesDamagedOrNewerStateIsLeftAlone(t *testing.T) {
	relay := rig.StartRelay(t)
	edge := rig.NewEdge(t, rig.EdgeOptions{})
	edge.Join(relay.AddRobot("kitchen"))
	edge.Start()
	edge.Stderr.Await("Connected")
	edge.Stop()
	whole := files(t, edge.StateDir)
	run := func() *rig.Process { return edge.Beside("edge", edge.Command...) }
	in := func(name string) string { return filepath.Join(edge.StateDir, name) }

	for _, c := range []struct{ file, content, step string }{
		{"enrolment.json", whole[in("enrolment.json")][:20], "run join again"},
		{"enrolment.json", "", "run join again"},
		{"enrolment.json", strings.Replace(whole[in("enrolment.json")], "ws:", "wr:", 1), "run join again"},
		{"session-id", strings.Repeat("\x00", 36), "delete it"},
		{"session-id", "\xc3\x28\xa0", "delete it"},
		{"format", "\x00\x00", "must hold a number"},
		{"format", "99\n", "install the newer edge"},
	} {
		write(t, in(c.file), c.content)
		refuses(t, run(), edge.StateDir, c.step)
		write(t, in(c.file), whole[in(c.file)])
	}

	code := relay.AddRobot("hall")
	refuses(t, onFullDisk(edge.Subcommand("join", code)), edge.StateDir, "disk has room")
	write(t, in("format"), "99\n")
	write(t, in("enrolment.json"), "as a later version has it")
	refuses(t, run(), edge.StateDir, "install the newer edge")
	refuses(t, edge.Subcommand("join", code), edge.StateDir, "install the newer edge")
}

func TestAnEdgeRunsOnAFullDiskOnceItHasItsState(t *testing.T) {
	edge := rig.NewEdge(t, rig.EdgeOptions{Relay: rig.StartRelay(t).URL})
	rig.Check(t, os.MkdirAll(edge.StateDir, 0o700))
	edge.FillDisk()
	refuses(t, edge.Beside("edge", edge.Command...), edge.StateDir, "disk has room")

	edge.SetSessionID("kitchen")
	edge.Start()
	edge.Stderr.Await("Connected")
	if output, status := edge.Subcommand("do", "capture_image").Run(); status != 0 || !strings.Contains(output, "not saved") {
		t.Errorf("a picture gave %d: %s", status, output)
	}
	if output, status := edge.Subcommand("stop").Run(); status != 0 {
		t.Errorf("a stop gave %d: %s", status, output)
	}
	edge.Kill()
	if output := fails(t, edge.Subcommand("do", "move_head", "yaw=10", "--backend", "sim")); !strings.Contains(output, "stop") {
		t.Errorf("after a restart, a move gave %s", output)
	}
}
