package limits_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"aead.dev/minisign"
	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/release"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/chat"
)

func leavesUnread(t *testing.T, w *world) string {
	conn := rig.Connect(t, w.relay.URL, "deaf").Conn
	go repeat(conn, func(int) protocol.Frame { return protocol.Ping{TS: []byte(`"` + text(256*kib) + `"`)} })
	w.relay.Stderr.Await("Robot left robot=deaf")
	return w.relay.Stderr.Await("\n")
}

// missesTooMuch reads over 8 MiB but answers no ping, and then asks for it all again.
func missesTooMuch(t *testing.T, w *world) string {
	greet := func(last *protocol.Resume) (*rig.Robot, *protocol.Resume) {
		r := rig.Dial(t, w.relay.URL)
		r.SetPingHandler(func(string) error { return nil })
		r.Send(protocol.Hello{SessionID: "forgetful", Features: []protocol.Feature{protocol.FeatureResume}, Resume: last})
		return r, &protocol.Resume{ID: rig.Await[protocol.Welcome](r).Resume.ID}
	}
	w.scripts.Store("Go on", model.Script(func(*model.Request) model.Reply { return model.Reply{model.Say(strings.Repeat("\x01", 120*kib))} }))
	r, first := greet(nil)
	for range 6 { // of 1.4 MiB each, as JSON and with the whole text at the end
		r.Say("Go on")
	}
	if _, second := greet(first); second.ID == first.ID {
		return "a resumption"
	}
	return "a fresh start"
}

func leavesChatUnread(t *testing.T, w *world) string {
	go repeat(chatter(t, w), func(int) protocol.Frame { return chat.Send{MessageID: chat.ID{Text: strings.Repeat("\x01", 256)}} })
	w.relay.Stderr.Await("Chat client left")
	return w.relay.Stderr.Await("\n")
}

func sets(values string) attempt {
	return calls(http.MethodPatch, "/api/robots/listener/settings", "{"+values+"}")
}

func overfillsSettings(t *testing.T, w *world) string {
	prose := strings.Repeat("<", 32*kib) // each of which is stored as six bytes
	return again(11, "limit", func(i int) string {
		return calls(http.MethodPut, fmt.Sprint("/api/personas/p", i), `{"prompt":"`+prose+`","notes":"`+prose+`"}`)(t, w)
	})
}

func talksAtLength(t *testing.T, w *world) string {
	rig.Connect(t, w.relay.URL, "wordy").Say(strings.Repeat("~", 32*kib))
	return fmt.Sprint(strings.Count(until(w.watch(t, "wordy", "feed"), "~"), "~"), " characters")
}

func worksAtLength(t *testing.T, w *world) string {
	w.scripts.Store(t.Name(), calling(200, "reachy_status", "{}"))
	r := rig.Connect(t, w.relay.URL, "busy")
	r.Say(t.Name())
	r.Say(t.Name())
	return fmt.Sprint("the last ", strings.Count(until(w.watch(t, "busy", "feed"), `"transcript"`), `"kind":`), " entries")
}

// overfillsAlbum has a robot take five pictures of 4 MiB, and returns the status with which each is then served.
func overfillsAlbum(t *testing.T, w *world) string {
	r, result := rig.Connect(t, w.relay.URL, "camera"), `{"image":{"data":"`+base64.StdEncoding.EncodeToString(jpeg(4*mib))+`"}}`
	for range 5 {
		var order sync.WaitGroup
		order.Go(func() { calls(http.MethodPost, "/api/robots/camera/commands", `{"action":"capture_image"}`)(t, w) })
		id := rig.Await[protocol.RobotCommand](r).CommandID
		rig.Check(t, r.WriteMessage(websocket.TextMessage, []byte(`{"type":"robot_result","commandId":"`+id+`","result":`+result+"}")))
		order.Wait()
	}
	var statuses []string
	for _, found := range regexp.MustCompile(`"picture":"(\w+)"`).FindAllStringSubmatch(until(w.watch(t, "camera", "feed"), "picture"), -1) {
		statuses = append(statuses, calls(http.MethodGet, "/api/robots/camera/pictures/"+found[1], "")(t, w)[:3])
	}
	return strings.Join(statuses, " ")
}

func showsFivePictures(t *testing.T, w *world) string {
	w.scripts.Store(t.Name(), model.Script(func(r *model.Request) model.Reply {
		if r.Round() < 5 {
			return model.Reply{model.Call("reachy_capture_image", "{}")}
		}
		return model.Reply{model.Say(fmt.Sprint(len(r.Images()), " pictures"))}
	}))
	r := rig.Connect(t, w.relay.URL, "")
	r.Act = func(protocol.RobotCommand) any { return map[string]any{"image": protocol.Image{Data: jpeg(kib)}} }
	return r.Say(t.Name()).Text
}

// jpeg returns what passes for a picture.
func jpeg(bytes int) []byte { return append([]byte("\xff\xd8\xff"), make([]byte, bytes-3)...) }

// shelve puts a signed binary of zeros among the relay's releases.
func (w *world) shelve(t *testing.T, bytes int64) {
	binary := filepath.Join(w.relay.Home, "releases", release.RobotBinary)
	write(t, binary, "")
	rig.Check(t, os.Truncate(binary, bytes))
	key, signature := signed(t, release.RobotBinary)
	write(t, filepath.Join(filepath.Dir(binary), release.KeyFile), key)
	write(t, binary+release.SignatureSuffix, signature)
}

// signed returns a key, and its signature for an empty binary.
func signed(t *testing.T, name string) (key, signature string) {
	public, private, err := minisign.GenerateKey(nil)
	rig.Check(t, err)
	return public.String(), string(minisign.NewReader(strings.NewReader("")).SignWithComments(private, name+" v9.0.0", ""))
}

func rollsOutAGiant(t *testing.T, w *world) string {
	w.shelve(t, 64*mib+1)
	return calls(http.MethodPost, "/api/rollout", `{"robots":["listener"]}`)(t, w)
}

func offline(message string) attempt {
	return apart(func(t *testing.T, w *world) string { return rig.Connect(t, w.relay.URL, "").Say(message).Text },
		rig.Settings{"relay.runtime.kind": "offline", "relay.runtime.url": nil, "relay.runtime.model": nil})
}
