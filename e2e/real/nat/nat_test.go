//go:build real && linux

// Package nat_test takes a new robot behind a home router from flashing to uninstalling, as its owner
// would. The robot's programs are the arm64 ones, under qemu; its body is the simulator.
package nat_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/reachylink/reachy-link/e2e/browser"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/e2e/studio"
	"github.com/reachylink/reachy-link/relay/roster"
)

const flashed, released = "v1.0.0", "v1.1.0"

// An owner has a checkout, a release key, a relay in the cloud and a robot.
type owner struct {
	t     *testing.T
	make  []string
	relay *rig.Relay
	robot *robot
}

func TestFromANewRobotBehindANATAndBack(t *testing.T) {
	root, err := rig.Root()
	rig.Check(t, err)
	key := filepath.Join(rig.TempDir(t), "release")
	output(t, "minisign", "-G", "-W", "-s", key+".key", "-p", key+".pub")
	o := &owner{t: t, make: []string{"make", "-s", "-C", root, "RELEASE_KEY=" + key, "ROBOT=" + login}}
	o.startRelayFromAnArchive()
	o.robot = bootRobot(t, rig.Settings{
		"backend": "sim", "voice.enabled": false, "update.quietMs": 0, "update.settleMs": 200,
		"videoCommand": "exec " + studio.FFmpeg + "-re -f lavfi -i testsrc2=size=320x180:rate=10 -g 10" + studio.X264,
	})
	asItCame := o.robot.files()
	o.checkThatNothingComesIn()

	o.flash()
	o.checkUnit()
	o.watch()
	o.run("rollout", "start", "kitchen")
	o.isOnline("kitchen", released)
	o.converse()
	withSudo(t, o.makes("unflash"), "Uninstalled")
	o.leaves(asItCame)

	var invitation struct{ Install string }
	rig.Check(t, json.Unmarshal([]byte(o.run("robots", "add", "hall", "--json")), &invitation))
	o.checkThatThePinIsNeeded(invitation.Install)
	withSudo(t, o.robot.shell(invitation.Install), "Joined as hall", "Updates must be signed", "The robot is ready")
	o.isOnline("hall", released)
	withSudo(t, o.robot.shell("reachy-edge uninstall"), "Uninstalled")
	o.leaves(asItCame)
}

func (o *owner) startRelayFromAnArchive() {
	dist, platform := rig.TempDir(o.t), runtime.GOOS+"/"+runtime.GOARCH
	output(o.t, append(o.make, "dist", "VERSION="+released, "DIST="+dist, "PLATFORMS="+platform)...)
	output(o.t, "sh", "-c", `cd "$0" && sha256sum --check SHA256SUMS && rm -r releases && tar -xzf ./*.tar.gz --strip-components 1`, dist)
	binary, err := os.Stat(filepath.Join(dist, "releases", "reachy-edge-linux-arm64"))
	if rig.Check(o.t, err); binary.Size() > 16e6 {
		o.t.Errorf("the robot's binary has %d bytes, which is over 16 MB", binary.Size())
	}
	o.relay = rig.NewRelay(o.t, rig.Settings{"relay.public.address": cloudAddress})
	o.relay.Command[0] = filepath.Join(dist, "reachy-relay")
	o.relay.Start()
}

// run runs a command of the relay's, and returns its standard output.
func (o *owner) run(args ...string) string {
	o.t.Helper()
	return o.relay.Subcommand(args...).Succeed()
}

func (o *owner) makes(args ...string) *rig.Process {
	o.t.Helper()
	return o.robot.terminal("make "+args[0], slices.Concat(o.make, args, []string{"VERSION=" + flashed})...)
}

// checkThatNothingComesIn knocks from the cloud, which has a route to the robot's own address.
func (o *owner) checkThatNothingComesIn() {
	if _, err := net.DialTimeout("tcp", robotAddress+":22", 500*time.Millisecond); err == nil {
		o.t.Fatal("the cloud reached the robot's sshd")
	}
	if rules := output(o.t, atHome("nft", "list", "ruleset")...); strings.Contains(rules, "packets 0 ") {
		o.t.Fatalf("it was not the router that stopped the connection:\n%s", rules)
	}
}

// flash is interrupted once the code has been used, and is then run again, with and without it.
func (o *owner) flash() {
	code := "CODE=" + o.run("robots", "add", "kitchen")
	interrupted := o.makes("flash")
	interrupted.Answer("The join code", strings.TrimPrefix(code, "CODE=")+rig.Enter)
	interrupted.Answer(sudoPrompt, rig.CtrlC)
	if interrupted.Wait() == 0 {
		o.t.Fatal("an interrupted flash reported success")
	}
	mistyped := o.makes("flash", code)
	mistyped.Answer(sudoPrompt, "not the password"+rig.Enter)
	withSudo(o.t, mistyped, "Joined as kitchen", "welcomes this robot", "The robot is ready")
	withSudo(o.t, o.makes("flash"), "The robot is ready")
	o.isOnline("kitchen", flashed)
	if peers := output(o.t, "ss", "-Htn", "state", "established", "sport", ":443"); !strings.Contains(peers, routerAddress) {
		o.t.Errorf("the relay's TLS port has no connection from the router's address:\n%s", peers)
	}
}

func (o *owner) isOnline(name, version string) {
	o.t.Helper()
	var robots []roster.Summary
	rig.Check(o.t, json.Unmarshal([]byte(o.run("robots", "list", name, "--json")), &robots))
	if len(robots) != 1 || !robots[0].Online || robots[0].Version != version {
		o.t.Fatalf("the relay lists %+v, want %s online with %s", robots, name, version)
	}
}

func (o *owner) checkUnit() {
	const unit = "/etc/systemd/system/reachy-edge.service"
	// It only warns of a key that it does not know.
	if complaints := o.robot.root("TMPDIR=/run systemd-analyze verify --recursive-errors=no " + unit); complaints != "" {
		o.t.Errorf("systemd-analyze verify: %s", complaints)
	}
	text := o.robot.root("cat " + unit)
	for _, closed := range []string{"PrivateTmp", "ProtectHome", "PrivateIPC", "PrivateDevices"} {
		if strings.Contains(text, closed) {
			o.t.Errorf("the unit has %s", closed)
		}
	}
	if user := o.robot.root("stat -c %U /home/pollen/.local/state/reachy-edge/edge.sock"); user != "pollen\n" {
		o.t.Errorf("the edge runs as %s", user)
	}
}

func (o *owner) watch() {
	chromium := browser.Start(o.t, chromedp.IgnoreCertErrors, chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE "+cloudAddress))
	o.relay.AddOperator("owner", "--role", "operator")
	page := chromium.Open(o.t, o.run("operators", "link", "owner"))
	defer page.Close()
	page.Click("a", "kitchen")
	page.See(".route", "H.264 over UDP")
	page.Await(`((video) => video?.videoWidth === 320 && video.getVideoPlaybackQuality().totalVideoFrames > 20)(document.querySelector(".video.live video"))`)
}

// converse types to the robot, which takes an edge that is run by hand in place of the service.
func (o *owner) converse() {
	o.robot.root("systemctl stop reachy-edge")
	edge := o.robot.shell("reachy-edge run --idle-motion=false")
	edge.Answer("Connected", "look left"+rig.Enter)
	edge.Stdout.Await("reachy:")
	var outcome struct {
		Result struct{ Position struct{ Yaw float64 } }
	}
	rig.Eventually(o.t, "the head to turn left", func() bool {
		rig.Check(o.t, json.Unmarshal([]byte(o.run("robots", "do", "kitchen", "status", "--json")), &outcome))
		return outcome.Result.Position.Yaw > 15
	})
	edge.Answer("\n", rig.CtrlC)
	edge.Wait()
}

func (o *owner) checkThatThePinIsNeeded(install string) {
	before, pin, _ := strings.Cut(install, "sha256//")
	forged := fmt.Sprintf("%ssha256//%s%s", before, strings.Repeat("A", 43), pin[43:])
	attempt := o.robot.shell(forged)
	attempt.Stdout.Await("public key does not match")
	attempt.Wait()
}

func (o *owner) leaves(want string) {
	o.t.Helper()
	had := strings.Split(want, "\n")
	if got := o.robot.files(); got != want {
		extra := slices.DeleteFunc(strings.Split(got, "\n"), func(line string) bool { return slices.Contains(had, line) })
		o.t.Fatalf("the robot is not as it was; new or changed: %q", extra)
	}
}
