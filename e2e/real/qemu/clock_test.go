//go:build real

package qemu_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/hw"
)

// Go reads the clock without libc, but an emulator's guest reads it through the emulator's. So
// libfaketime steps this one robot's wall clock, and leaves its monotonic clock and ours alone.
func TestAStepOfTheWallClockDoesNotDisturbAMove(t *testing.T) {
	t.Parallel()
	qemu, err := exec.LookPath("qemu-aarch64")
	libraries, _ := filepath.Glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
	if err != nil || len(libraries) == 0 {
		t.Fatal("qemu-aarch64 or libfaketime is missing: run scripts/peers/qemu.sh")
	}
	clock := filepath.Join(rig.TempDir(t), "clock")
	setClock := func(days int) {
		rig.Check(t, os.WriteFile(clock+".new", fmt.Appendf(nil, "%+dd\n", days), 0o600))
		rig.Check(t, os.Rename(clock+".new", clock))
	}
	setClock(-30)
	relay, bus := rig.StartRelay(t), rig.StartBus(t)
	edge := rig.NewEdge(t, rig.EdgeOptions{Relay: relay.URL, Bus: bus, Launcher: []string{
		"env", "LD_PRELOAD=" + libraries[0], "FAKETIME_TIMESTAMP_FILE=" + clock, "FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1",
		qemu, rig.EdgeARM64.Path(t),
	}})
	edge.SetSessionID("kitchen")
	edge.Start()
	edge.Stderr.Await("Connected")
	// The running edge does the examining, so this is its own clock.
	wantClock := func(words string) {
		t.Helper()
		if output, _ := edge.Beside("doctor", rig.EdgeProgram.Path(t), "doctor", "--state-dir", edge.StateDir).Run(); !strings.Contains(output, words) {
			t.Fatalf("the doctor does not say %q:\n%s", words, output)
		}
	}
	wantClock("from the relay's")

	const duration = 2 * time.Second
	for _, step := range []struct {
		yaw   hw.Angle
		days  int
		words string
	}{{40 * hw.Degree, 0, "as on the relay"}, {0, -30, "from the relay's"}} {
		move := relay.Subcommand("robots", "do", "kitchen", "move_head", fmt.Sprint("yaw=", step.yaw.Degrees()), fmt.Sprint("duration=", duration.Seconds()))
		within := func(margin hw.Angle) bool { return (bus.Pose().Yaw - step.yaw).Abs() < margin }
		move.Start()
		// The time at which the head was last seen at its start is never later than the move's own.
		var still time.Time
		rig.Eventually(t, "the head to be under way", func() bool {
			if now := time.Now(); !within(35 * hw.Degree) {
				still = now
			}
			return within(33 * hw.Degree)
		})
		setClock(step.days)
		rig.Eventually(t, "the head to arrive", func() bool { return within(4 * hw.Degree) })
		if took := time.Since(still); took < duration/4 {
			t.Errorf("the head rushed through most of its move in %v", took)
		}
		if move.Wait() != 0 {
			t.Fatalf("the move failed: %s%s", move.Stdout, move.Stderr)
		}
		wantClock(step.words)
	}
	if log := edge.Stderr.String(); strings.Count(log, "Connected") != 1 {
		t.Errorf("the link did not hold:\n%s", log)
	}
}
