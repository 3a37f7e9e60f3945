//go:build release

// Package release_test installs the programs as their users do, outside the checkout, and holds the main job on them.
package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/mainjob"
	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
)

const module, version = "github.com/reachylink/reachy-link", "v1.2.3"

func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

func doTheMainJob(t *testing.T, bin string) {
	for _, program := range []string{"reachy-relay", "reachy-edge", "reachy2-edge"} {
		if got := run(t, bin, "./"+program, "version"); got != program+" "+version {
			t.Errorf("it calls itself %s", got)
		}
	}
	mind := model.New(mainjob.Cues.Script)
	relay := rig.NewRelay(t, rig.OpenAI(t, mind))
	relay.Command[0] = filepath.Join(bin, "reachy-relay")
	mainjob.RunOn(t, mind, relay, filepath.Join(bin, "reachy-edge"))
}

func TestFromAnArchive(t *testing.T) {
	root, err := rig.Root()
	rig.Check(t, err)
	dist, home := t.TempDir(), t.TempDir()
	run(t, root, "make", "dist", "VERSION="+version, "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "RELEASE_KEY="+filepath.Join(dist, "none"))
	run(t, dist, "sha256sum", "--check", "SHA256SUMS")
	folder := "reachy-link-" + version + "-" + runtime.GOOS + "-" + runtime.GOARCH
	run(t, home, "tar", "-xzf", filepath.Join(dist, folder+".tar.gz"))
	for _, file := range []string{"LICENSE", "CHANGELOG.md", "docs/security.md", "scripts/deploy/reachy-relay.service", "releases/reachy-edge-linux-arm64"} {
		_, err := os.Stat(filepath.Join(home, folder, file))
		rig.Check(t, err)
	}
	followLinks(t, filepath.Join(home, folder))
	doTheMainJob(t, filepath.Join(home, folder))
}

var localLink = regexp.MustCompile(`\]\(([^):#]+)[)#]`)

func followLinks(t *testing.T, folder string) {
	pages, _ := filepath.Glob(filepath.Join(folder, "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(folder, "README.md"), filepath.Join(folder, "CHANGELOG.md")) {
		text, err := os.ReadFile(page)
		rig.Check(t, err)
		for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s links to %s, which is not in the archive", filepath.Base(page), link[1])
			}
		}
	}
}

func TestFromGoInstall(t *testing.T) {
	root, err := rig.Root()
	rig.Check(t, err)
	repository, bin := t.TempDir(), t.TempDir()
	run(t, repository, "git", "init", "--bare")
	run(t, root, "git", "push", repository, "HEAD:refs/tags/"+version)
	run(t, bin, "env",
		// The module's address leads to that repository, and the tag stays out of this machine's module cache.
		"GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+run(t, root, "go", "env", "GOMODCACHE")+"/cache/download,"+run(t, root, "go", "env", "GOPROXY"),
		"GOBIN="+bin, "go", "install", "-modcacherw", module+"/relay/cmd/...@"+version, module+"/edge/cmd/...@"+version)
	doTheMainJob(t, bin)
}
