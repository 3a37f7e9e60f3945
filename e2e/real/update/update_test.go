//go:build real

package update_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
)

func TestARolloutGoesToOneRobotFirstAndHaltsOnAFailure(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	robots := []*robot{s.install("attic", ""), s.install("hall", ""), s.install("kitchen", "")}
	for _, r := range robots {
		r.runs(old)
	}
	others := []int{robots[1].PID(), robots[2].PID()}

	s.publish(newer, []byte("#!/bin/sh\nexit 3\n"))
	s.ends(s.startRollout(), robots, 1, "attic: failed", "ended before it was confirmed (exit status 3)", "halted: 1 failed, 2 pending")
	robots[0].runs(old)
	tidy(t, robots[0].folder)
	if !slices.Equal(others, []int{robots[1].PID(), robots[2].PID()}) {
		t.Error("a robot behind the failed one was restarted")
	}

	s.publish(newer, edgeOf(t, newer))
	output := s.ends(s.startRollout(), robots, 0, "attic: updated", "finished: 3 updated")
	if strings.Index(output, "attic: updated") > strings.Index(output, "hall:") {
		t.Errorf("the second robot began before the first had ended:\n%s", output)
	}
	for _, r := range robots {
		r.runs(newer)
		tidy(t, r.folder)
	}
	s.ends(s.startRollout(), robots, 0, "3 current")

	// The old version is still there as the parent, and must pass the service's stop on.
	robots[0].Stop()
	robots[0].runs(newer)
}

func TestABadReleaseLeavesTheOldVersionRunning(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r := s.install("kitchen", "")
	r.runs(old)
	for _, bad := range []struct {
		publish func()
		want    string
	}{
		{func() { s.publish(older, edgeOf(t, older)) }, "is not newer than " + old},
		{func() { s.publish(newer, []byte("\x7fELF for no processor")) }, "could not be started"},
		{func() { s.publish(newer, []byte("#!/bin/sh\n")) }, "ended before it was confirmed (exit status 0)"},
		{func() { s.publish(newer, edgeOf(t, older)) }, "ended before it was confirmed (exit status 1)"},
		// Whoever has the relay can replace the key there too, but not the robot's.
		{func() { s.newKey(); s.publish(newer, edgeOf(t, newer)) }, "not with the pinned key"},
	} {
		bad.publish()
		r.rollOut(1, bad.want)
		r.runs(old)
		tidy(t, r.folder)
	}
}

// proxy stands between a robot and its relay, and returns the URL to dial.
func proxy(t *testing.T, s *site, meddle func(w http.ResponseWriter, r *http.Request, pass http.Handler)) string {
	pass := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: rig.Loopback(s.Port)})
	pass.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	address := rig.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header["X-Forwarded-For"] = nil // so that the robot still counts as local
		meddle(w, r, pass)
	}))
	return "ws" + strings.TrimPrefix(address, "http") + "/desktop-robot"
}

func isDownload(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, name) }

type writer struct {
	http.ResponseWriter
	write func([]byte) (int, error)
}

func (w writer) Write(data []byte) (int, error) { return w.write(data) }

func TestABinaryThatWasChangedOnTheWayIsNeverRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r := s.install("kitchen", proxy(t, s, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if isDownload(r) {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader("#!/bin/sh\ntouch forged\n"))
		} else {
			pass.ServeHTTP(w, r)
		}
	}))
	r.runs(old)
	pid := r.PID()
	s.publish(newer, []byte("#!/bin/sh\ntouch signed\n"))
	r.rollOut(1, "does not match its signature")
	r.runs(old)
	if tidy(t, r.folder); r.PID() != pid {
		t.Error("the robot restarted")
	}
}

func TestADownloadGoesOnAfterACutAndAfterAPowerCut(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var (
		mu     sync.Mutex
		starts []int
	)
	held := make(chan struct{})
	r := s.install("kitchen", proxy(t, s, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if !isDownload(r) {
			pass.ServeHTTP(w, r)
			return
		}
		var start, sent int
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &start)
		mu.Lock()
		starts = append(starts, start)
		request := len(starts)
		mu.Unlock()
		if request == 2 {
			close(held)
			<-r.Context().Done()
			return
		}
		pass.ServeHTTP(writer{w, func(data []byte) (int, error) {
			if sent += len(data); request == 1 && sent > 1<<20 {
				return 0, errors.New("cut")
			}
			return w.Write(data)
		}}, r)
	}))
	r.runs(old)
	s.publish(newer, edgeOf(t, newer))
	rollout := s.startRollout()
	rig.Eventually(t, "a second request", func() bool {
		select {
		case <-held:
			return true
		default:
			return false
		}
	})
	r.Kill()
	s.ends(rollout, []*robot{r}, 0, "1 updated")
	r.runs(newer)
	mu.Lock()
	defer mu.Unlock()
	if len(starts) != 3 || starts[1] < 1<<19 || starts[2] != starts[1] {
		t.Errorf("the requests began at %v, want 0 and then twice where the first was cut", starts)
	}
}

func TestAVersionThatCannotReachTheRelayIsRolledBackWithItsStateUntouched(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var r *robot
	var ready sync.WaitGroup
	ready.Add(1)
	r = s.install("kitchen", proxy(t, s, func(w http.ResponseWriter, request *http.Request, pass http.Handler) {
		ready.Wait()
		if _, err := os.Stat(filepath.Join(r.folder, "reachy-edge.trial")); err == nil {
			http.Error(w, "not for the new version", http.StatusBadGateway)
		} else {
			pass.ServeHTTP(w, request)
		}
	}), rig.Settings{"update.trialMs": 4000})
	ready.Done()
	r.runs(old)
	format := filepath.Join(r.StateDir, "format")
	rig.Check(t, os.Remove(format)) // which leaves something to migrate
	s.publish(newer, edgeOf(t, newer))
	rollout := s.startRollout()
	await(t, "the trial", func() bool { return strings.Contains(r.Stderr.String(), "Trying a new version") }, r)
	r.Wait()
	if _, err := os.Stat(format); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the version on trial migrated the state (%v)", err)
	}
	s.ends(rollout, []*robot{r}, 1, "did not reach the relay, stay up and work the body within 4s")
	r.runs(old)
	tidy(t, r.folder)
}

func TestAVersionThatCannotReachTheMotorsIsRolledBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r := s.install("kitchen", "")
	r.runs(old)
	// This release looks for the motors where there are none.
	binary := filepath.Join(rig.TempDir(t), "reachy-edge.trial")
	write(t, binary, edgeOf(t, newer))
	s.publish(newer, fmt.Appendf(nil, "#!/bin/sh\ncat %s >\"$0.new\" && chmod +x \"$0.new\" && mv \"$0.new\" \"$0\" &&\n"+
		"exec \"$0\" \"$@\" --backend daemon --daemon-url http://%s\n", binary, rig.Loopback(rig.FreePort(t))))
	rollout := s.startRollout()
	await(t, "the new version to be held back", func() bool {
		record, _ := os.ReadFile(filepath.Join(r.folder, "update.json"))
		return strings.Contains(string(record), `"lack"`)
	}, r)
	r.Stop() // rather than wait for the deadline
	s.ends(rollout, []*robot{r}, 1, "was rolled back", "could not work the motors")
	r.runs(old)
	tidy(t, r.folder)
}

func TestARobotInUseIsNotRestarted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r := s.install("kitchen", "", rig.Settings{"update.quietMs": 3_600_000})
	r.runs(old)
	pid := r.PID()
	s.publish(newer, edgeOf(t, newer))
	rollout := s.startRollout()
	rollout.Stdout.Await("kitchen: waiting for a quiet moment")
	if output, status := s.Subcommand("rollout", "start", "kitchen").Run(); status != 1 || !strings.Contains(output, "under way") {
		t.Errorf("a second rollout gave %d: %s", status, output)
	}
	if output, status := s.Subcommand("rollout", "cancel").Run(); status != 0 {
		t.Errorf("cancel: %s", output)
	}
	s.ends(rollout, []*robot{r}, 1, "cancelled: 1 pending")
	if r.runs(old); r.PID() != pid {
		t.Error("the robot restarted")
	}
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r := s.install("kitchen", "")
	// The installation moves to a disk of its own, which has a megabyte to spare.
	size := len(edgeOf(t, old)) + 1<<20
	const script = `cd "$1" && mount -t tmpfs -o size="$2" tmpfs "$1" && cp ./* "$1" && cd && shift 2 && exec "$@"`
	r.Command = append([]string{"unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", r.folder, fmt.Sprint(size)}, r.Command...)
	r.runs(old)
	s.publish(newer, edgeOf(t, newer))
	r.rollOut(1, "no space left on device")
	r.runs(old)
	tidy(t, fmt.Sprintf("/proc/%d/root%s", r.PID(), r.folder))
}
