package main

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

func edgeSize(t *trial) {
	binary, err := os.Stat(rig.EdgeARM64.Path(t))
	rig.Check(t, err)
	t.report(float64(binary.Size())/1e6, figure{measure: "Edge arm64 binary", unit: " MB", atMost: 16})
}

func edgeStart(t *trial) {
	t.report(startCommanded(t).untilHello.Seconds(), figure{
		measure: "Edge start to hello", unit: " s", baseline: "daemon 0.9 to 2.1 s", atMost: 0.1,
	})
}

// A commanded edge drives a simulated servo bus and has the benchmark for its relay.
type commanded struct {
	*rig.Edge
	bus        *rig.Bus
	untilHello time.Duration

	t    *trial
	conn *websocket.Conn
}

func startCommanded(t *trial, args ...string) *commanded {
	return startCommandedOn(t, rig.StartBus(t), args...)
}

func startCommandedOn(t *trial, bus *rig.Bus, args ...string) *commanded {
	dialled := make(chan *websocket.Conn, 1)
	url := rig.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			t.Cleanup(func() { _ = conn.Close() })
			dialled <- conn
		}
	}))
	e := &commanded{bus: bus, t: t}
	e.Edge = rig.NewEdge(t, rig.EdgeOptions{Relay: strings.Replace(url, "http", "ws", 1) + "/desktop-robot", Bus: e.bus, Args: args})

	start := time.Now()
	e.Start()
	e.Eventually("it to dial", func() bool { return len(dialled) > 0 })
	e.conn = <-dialled
	receive[protocol.Hello](e)
	e.untilHello = time.Since(start)
	e.send(protocol.Welcome{SessionID: "bench"})
	return e
}

func (e *commanded) send(frame protocol.Frame) {
	rig.Check(e.t, e.conn.WriteMessage(websocket.TextMessage, protocol.Encode(frame)))
}

// receive skips the edge's frames until one of type F comes.
func receive[F protocol.Frame](e *commanded) F {
	rig.Check(e.t, e.conn.SetReadDeadline(time.Now().Add(rig.Patience)))
	for {
		_, data, err := e.conn.ReadMessage()
		rig.Check(e.t, err)
		frame, err := protocol.DecodeFromRobot(data)
		rig.Check(e.t, err)
		if want, ok := frame.(F); ok {
			return want
		}
	}
}

// do sends a command and waits for it to succeed.
func (e *commanded) do(action, params string) {
	e.send(protocol.RobotCommand{Action: action, Params: json.RawMessage(params), CommandID: time.Now().Format(time.RFC3339Nano)})
	var outcome protocol.Outcome
	rig.Check(e.t, json.Unmarshal(receive[protocol.RobotResult](e).Result, &outcome))
	if outcome.Status != protocol.StatusSuccess {
		e.t.Fatalf("%s failed: %s", action, outcome.Message)
	}
}
