package main

import (
	"bytes"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/gateway"
	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

// gatewayOverhead times the two stretches of a turn that are the relay's: from the
// robot's message to the gateway's socket, and from there back to the robot. Whatever
// the relay asks of the gateway before it starts the turn counts against it.
func gatewayOverhead(t *trial) {
	const reply, warmUp = "Tapped.", 5
	g := gateway.Start(t, rig.Serve(t, model.Fixed(model.Say(reply)))+"/v1")
	tap := &tap{gateway: g.URL, marks: [moments]mark{
		settingsAsked: {toGateway, `"method":"config.get"`}, settingsTold: {toRelay, `"configRevisionHash"`},
		turnAsked: {toGateway, `"method":"agent"`}, textTold: {toRelay, reply},
	}}
	relay := rig.StartRelay(t, g.Runtime(), rig.Settings{"relay.runtime.url": strings.Replace(rig.Serve(t, tap), "http", "ws", 1)})
	robot := rig.Connect(t, relay.URL, robotName(0))
	for range warmUp {
		robot.Say(question)
	}

	var there, back, settings, added, whole []time.Duration
	for range t.size(20) {
		time.Sleep(500 * time.Millisecond) // the gateway is still busy with a turn after its last frame
		tap.reset()
		sent := time.Now()
		robot.Send(protocol.Message{Text: question})
		rig.Await[protocol.StreamDelta](robot)
		heard := time.Now()
		robot.Reply()
		seen := tap.reset()
		up, down := seen[turnAsked].Sub(sent), heard.Sub(seen[textTold])
		if up < 0 || seen[settingsTold].Before(sent) || seen[textTold].Before(seen[turnAsked]) {
			t.Fatalf("the tap missed the turn's request or its text")
		}
		settings = append(settings, seen[settingsTold].Sub(seen[settingsAsked]))
		there, back, added, whole = append(there, up), append(back, down), append(added, up+down), append(whole, heard.Sub(sent))
	}
	report := func(samples []time.Duration, f figure) {
		f.measure, f.unit = f.measure+", p50", " ms"
		t.report(milliseconds(quantile(samples, 0.5)), f)
	}
	report(added, figure{measure: "Time added to a real OpenClaw turn by the relay", atMost: 2})
	report(there, figure{measure: "Of that, robot's message to the gateway's request"})
	report(settings, figure{measure: "Within that, the gateway's own time to tell its settings"})
	report(back, figure{measure: "Of that, gateway's text to the robot's frame"})
	report(whole, figure{measure: "Message to first text through a real OpenClaw", baseline: "152 ms at the gateway's socket"})
}

// The directions of a tap.
const (
	toGateway = iota
	toRelay
)

// The moments of a turn that a tap notes.
const (
	settingsAsked = iota
	settingsTold
	turnAsked
	textTold
	moments
)

type mark struct {
	direction int
	text      string
}

// A tap passes a relay's sockets on to a gateway, and notes when they first carry each mark.
type tap struct {
	gateway string
	marks   [moments]mark

	mu   sync.Mutex
	seen [moments]time.Time
}

func (p *tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	far, _, err := websocket.DefaultDialer.Dial(p.gateway, nil)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	if near, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
		go p.pass(toRelay, far, near)
		p.pass(toGateway, near, far)
	}
}

func (p *tap) pass(direction int, from, to *websocket.Conn) {
	defer to.Close()
	for {
		kind, data, err := from.ReadMessage()
		if err != nil {
			return
		}
		p.mu.Lock()
		for i, m := range p.marks {
			if m.direction == direction && p.seen[i].IsZero() && bytes.Contains(data, []byte(m.text)) {
				p.seen[i] = time.Now()
			}
		}
		p.mu.Unlock()
		if to.WriteMessage(kind, data) != nil {
			return
		}
	}
}

// reset returns when the marks passed since the last reset.
func (p *tap) reset() (seen [moments]time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	seen, p.seen = p.seen, seen
	return seen
}
