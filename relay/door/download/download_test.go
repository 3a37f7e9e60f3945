package download

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/internal/release"
	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/rollout"
)

func TestOnlyBinariesAreServedAndStrangersCannotCrowdRobotsOut(t *testing.T) {
	shelf := t.TempDir()
	for _, name := range []string{release.RobotBinary, "release.key", "reachy-relay"} {
		if err := os.WriteFile(filepath.Join(shelf, name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var who auth.Identity
	door := New(rollout.Shelf(shelf), func() enrol.Relay { return enrol.Relay{URL: "wss://relay.test/robots"} }, func(*http.Request) auth.Identity { return who })
	gets := func(name string, want int) {
		t.Helper()
		w := httptest.NewRecorder()
		if door.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/"+name, nil)); w.Code != want {
			t.Errorf("%s gave %d, want %d", name, w.Code, want)
		}
	}
	gets(release.RobotBinary, http.StatusOK)
	gets(installerName, http.StatusOK)
	for _, name := range []string{"", "release.key", "reachy-relay", "../" + filepath.Base(shelf) + "/" + release.RobotBinary} {
		gets(name, http.StatusNotFound)
	}

	for i := range MaxForStrangers {
		door.strangers.take(fmt.Sprintf("198.51.100.%d:1", i), func() { t.Error("a stranger lost their only place") })
	}
	gets(release.RobotBinary, http.StatusTooManyRequests)
	who.Kind = auth.Robot
	gets(release.RobotBinary, http.StatusOK)
}

func TestOneStrangerCannotKeepAnotherFromInstalling(t *testing.T) {
	const size = 4 << 20 // more than the network holds
	shelf := t.TempDir()
	if err := os.WriteFile(filepath.Join(shelf, release.RobotBinary), make([]byte, size), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, hog := range []string{"203.0.113.7:%d", "[2001:db8:0:%x::1]:1"} {
		synctest.Test(t, func(t *testing.T) {
			door := New(rollout.Shelf(shelf), func() enrol.Relay { return enrol.Relay{} }, func(*http.Request) auth.Identity { return auth.Identity{} })
			listener := memnet.Listen()
			server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				r.RemoteAddr = r.Header.Get("From")
				door.ServeHTTP(w, r)
			})}
			go server.Serve(listener) //nolint:errcheck // it ends with Close
			defer server.Close()
			client := &http.Client{Transport: &http.Transport{DialContext: listener.Dial}}
			begin := func(from, name string, want int) (whole func() bool) {
				t.Helper()
				request, _ := http.NewRequest(http.MethodGet, "http://relay.test/"+name, nil)
				request.Header.Set("From", from)
				response, err := client.Do(request) //nolint:bodyclose // whole does
				if err != nil || response.StatusCode != want {
					t.Fatalf("%s got %v, %v; want %d", from, response, err, want)
				}
				return func() bool {
					defer response.Body.Close()
					_, err := io.Copy(io.Discard, response.Body)
					return err == nil
				}
			}
			var stalled []func() bool
			for i := range MaxForStrangers {
				stalled = append(stalled, begin(fmt.Sprintf(hog, i), release.RobotBinary, http.StatusOK))
			}
			const owner = "192.0.2.1:1"
			installs := begin(owner, release.RobotBinary, http.StatusOK)
			begin(fmt.Sprintf(hog, 99), release.RobotBinary, http.StatusTooManyRequests)()
			if !begin(owner, installerName, http.StatusOK)() || !installs() {
				t.Error("the owner's download was cut")
			}
			for i, whole := range stalled {
				if got := whole(); got != (i >= 2) {
					t.Errorf("download %d came whole: %v; want only the two oldest cut", i, got)
				}
			}
		})
	}
}
