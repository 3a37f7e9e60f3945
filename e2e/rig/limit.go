package rig

import (
	"fmt"
	"slices"
)

// CapMemory has the process run with at most so much memory of its own. Mapped files do not count.
func (p *Process) CapMemory(mebibytes int) { p.ulimit(fmt.Sprint("-d ", mebibytes<<10)) }

// FillDisk has the process run as on a disk that takes not one more byte.
func (p *Process) FillDisk() { p.ulimit("-S -f 0") }

func (p *Process) ulimit(args string) {
	p.Command = slices.Concat([]string{"sh", "-c", "ulimit " + args + ` && exec "$@"`, "sh"}, p.Command)
}
