//go:build real

package qemu_test

import (
	"debug/elf"
	"os/exec"
	"slices"
	"testing"

	"github.com/reachylink/reachy-link/e2e/mainjob"
	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
)

func TestTheRobotsBinaryDoesTheMainJob(t *testing.T) {
	t.Parallel()
	qemu, err := exec.LookPath("qemu-aarch64-static")
	if err != nil {
		t.Fatalf("%v: run scripts/peers/qemu.sh", err)
	}
	path := rig.EdgeARM64.Path(t)
	binary, err := elf.Open(path)
	rig.Check(t, err)
	defer binary.Close()
	dynamic := slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if binary.Machine != elf.EM_AARCH64 || dynamic {
		t.Fatalf("the binary is for %v, dynamic %v; want a static one for arm64", binary.Machine, dynamic)
	}

	// The processor is the Compute Module 4's, so that a newer instruction would fail here too.
	mind := model.New(mainjob.Cues.Script)
	mainjob.Run(t, mind, rig.OpenAI(t, mind), qemu, "-cpu", "cortex-a72", path)
}
