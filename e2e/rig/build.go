package rig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// A Program is one of our commands, built for one system.
type Program struct {
	Package  string // such as "./edge/cmd/reachy-edge"
	OS, Arch string
	Version  string // as a release is stamped, if it is not empty
}

// The programs.
var (
	RelayProgram = Program{"./relay/cmd/reachy-relay", runtime.GOOS, runtime.GOARCH, ""}
	EdgeProgram  = Program{"./edge/cmd/reachy-edge", runtime.GOOS, runtime.GOARCH, ""}
	EdgeARM64    = Program{"./edge/cmd/reachy-edge", "linux", "arm64", ""}
)

// Stamped returns p with a version.
func (p Program) Stamped(version string) Program {
	p.Version = version
	return p
}

var builds sync.Map // of Program to func() (string, error)

// Path builds p as a release is built, once for each run, and returns the binary's path.
func (p Program) Path(t T) string {
	t.Helper()
	build, _ := builds.LoadOrStore(p, sync.OnceValues(p.build))
	binary, err := build.(func() (string, error))()
	Check(t, err)
	return binary
}

// build keeps the binary under bin/, where the next run need not link it again.
func (p Program) build() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "bin", "e2e", p.OS+"-"+p.Arch, p.Version)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Test packages run side by side, and must not see each other's half-written binary.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, path.Base(p.Package))
	flags := "-ldflags=-s -w -X github.com/reachylink/reachy-link/internal/version.stamp=" + p.Version
	if output, err := exec.Command("make", "-s", "-C", root, "edge/face/facefinder").CombinedOutput(); err != nil {
		return "", fmt.Errorf("copy the face cascade: %w\n%s", err, output)
	}
	cmd := exec.Command("go", "build", "-trimpath", "-tags=cascade", flags, "-o", binary, p.Package)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.OS, "GOARCH="+p.Arch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", p.Package, err, output)
	}
	return binary, listSources(root)
}

// listSources opens every source folder. The go command reuses a test's result
// until something that the test opened changes, and cannot see what a build read.
func listSources(root string) error {
	return filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "bin" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		return err
	})
}

// Root returns the folder of the checkout.
var Root = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(module))), nil
})
