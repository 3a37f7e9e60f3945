package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reachylink/reachy-link/e2e/browser"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/door/api"
)

// crowd is the fleet that operators are timed with. Ten times the usual fleet would pass the limit on open files.
func crowd(t *trial) int { return min(t.size(5000), 15_000) }

// operate times what operators do, on a relay with a crowd of idle robots.
func operate(t *trial) {
	relay, ctx := startRelay(t, roomy), context.Background()
	client := &api.Client{URL: relay.Console, Token: relay.AddOperator("bench"), Transport: &http.Transport{TLSClientConfig: rig.Trusting()}}
	connectFleet(t, relay, crowd(t))
	robot := rig.Connect(t, relay.URL, "busy")
	go func() {
		for frame, err := robot.Read(); err == nil; frame, err = robot.Read() {
			if command, ok := frame.(protocol.RobotCommand); ok {
				robot.Send(protocol.RobotResult{CommandID: command.CommandID, Result: []byte("{}")})
			}
		}
	}()
	median := func(what string, times int, do func() error) {
		delays := make([]time.Duration, times)
		for i := range delays {
			start := time.Now()
			rig.Check(t, do())
			delays[i] = time.Since(start)
		}
		t.report(milliseconds(quantile(delays, 0.5)), figure{measure: fmt.Sprintf("%s, among %s robots, p50", what, number(crowd(t))), unit: " ms"})
	}

	median("A command through the API", 200, func() error {
		return client.Do(ctx, http.MethodPost, "/api/robots/busy/commands", api.Command{Action: "status"}, new(api.Outcome))
	})
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx,
		&mcp.StreamableClientTransport{Endpoint: relay.Console + "/mcp", HTTPClient: &http.Client{Transport: bearer{client}}}, nil)
	rig.Check(t, err)
	defer session.Close()
	median("A command through MCP", 200, func() error {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "reachy_status", Arguments: map[string]string{"robot": "busy"}})
		if err == nil && result.IsError {
			t.Fatalf("the tool failed: %+v", result.Content[0])
		}
		return err
	})
	median("Listing the fleet", 20, func() error { return client.Do(ctx, http.MethodGet, "/api/robots", nil, new(json.RawMessage)) })

	events := make(chan []byte, 100)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() { _ = client.Follow(ctx, "/api/robots/busy/feed", func(event []byte) { events <- event }) }()
	<-events
	median("A robot's message to its feed", protocol.MessageBurst-1, func() error {
		robot.Send(protocol.Message{Text: "hello"})
		for !strings.Contains(string(<-events), `"heard"`) {
			continue
		}
		return nil
	})
}

type bearer struct{ *api.Client }

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.Token)
	return b.Transport.RoundTrip(r)
}

// fleetPage times the console's list in Chromium, by the page's own clock.
func fleetPage(t *trial) {
	relay := rig.StartRelay(t, roomy)
	connectFleet(t, relay, crowd(t))
	page := browser.Start(t).Open(t, relay.Console+"/#signin="+relay.AddOperator("bench", "--role", "admin"))
	page.Click("nav a", "Access")
	page.See("h1", "Access")
	until := func(action, condition string) float64 {
		return browser.Eval[float64](page, `new Promise((done) => {
			const start = performance.now();
			`+action+`;
			const check = () => requestAnimationFrame(() => setTimeout(() => `+condition+` ? done(performance.now() - start) : check()));
			check();
		})`)
	}
	const rows = `document.querySelectorAll(".fleet tbody tr").length`
	of := fmt.Sprintf(" %s robots", number(crowd(t)))
	t.report(until(`location.hash = "#/"`, rows+" === 100"), figure{measure: "The fleet page, until it shows" + of, unit: " ms"})
	search := `Object.assign(document.querySelector("[type=search]"), { value: "robot-4999" }).dispatchEvent(new Event("input"))`
	t.report(until(search, rows+" < 100"), figure{measure: "Searching the page's" + of, unit: " ms"})
}
