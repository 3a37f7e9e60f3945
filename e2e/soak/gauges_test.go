//go:build soak

package soak

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
)

// A measure is something that must level off.
type measure struct {
	name   string
	metric string  // of /metrics, or a field of /proc/PID/status
	unit   float64 // of the metric, for one of ours
	// It may rise by a share of itself, and by slack, which covers the noise of a small run.
	share, slack float64
	// counted things are all given back when the clients leave.
	counted bool
}

var measures = []measure{
	// The collector's goal is twice the live heap.
	{name: "live heap MiB", metric: "go_memstats_next_gc_bytes", unit: 2 << 20, share: 0.05, slack: 1},
	// The rest of what is resident is the program and the store's file, which the kernel can drop.
	{name: "own memory MiB", metric: "RssAnon:", unit: 1 << 10, share: 0.1, slack: 4},
	{name: "goroutines", metric: "go_goroutines", unit: 1, share: 0.05, slack: 20, counted: true},
	{name: "descriptors", metric: "process_open_fds", unit: 1, share: 0.05, slack: 20, counted: true},
}

// A reading holds values by metric.
type reading map[string]float64

const cpuMetric = "process_cpu_seconds_total"

func (r reading) String() (text string) {
	for _, m := range measures {
		text += fmt.Sprintf("%.0f %s, ", m.in(r), m.name)
	}
	return text + fmt.Sprintf("%.0f CPU-seconds", r[cpuMetric])
}

func (m measure) in(r reading) float64 { return r[m.metric] / m.unit }

// gauges read a relay as its owner's monitoring would.
type gauges struct {
	t     *testing.T
	relay *rig.Relay
	token string
}

func newGauges(t *testing.T, relay *rig.Relay) gauges {
	return gauges{t, relay, relay.AddOperator("monitor", "--role", "viewer")}
}

var gaugeLine = regexp.MustCompile(`(?m)^(\S+)\s+(\d\S*)`)

func (g gauges) read() reading {
	if !g.relay.Running() {
		g.t.Fatal("the relay ended by itself")
	}
	request, err := http.NewRequest(http.MethodGet, g.relay.Console+"/metrics", nil)
	rig.Check(g.t, err)
	request.Header.Set("Authorization", "Bearer "+g.token)
	request.Close = true
	answer, err := (&http.Client{Timeout: rig.Patience}).Do(request)
	rig.Check(g.t, err)
	defer answer.Body.Close()
	metrics, err := io.ReadAll(answer.Body)
	rig.Check(g.t, err)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", g.relay.PID()))
	rig.Check(g.t, err)

	r := reading{}
	for _, line := range gaugeLine.FindAllStringSubmatch(string(metrics)+string(status), -1) {
		r[line[1]], _ = strconv.ParseFloat(line[2], 64) // not every field is a number
	}
	for _, m := range measures {
		if m.in(r) == 0 {
			g.t.Fatalf("there is no %s in:\n%.500s", m.metric, metrics)
		}
	}
	return r
}

// follow takes readings until a time, and logs some.
func (g gauges) follow(until time.Time, books *ledger) (readings []reading) {
	for len(readings) == 0 || time.Now().Before(until) {
		time.Sleep(*length / 400)
		r := g.read()
		if readings = append(readings, r); len(readings)%20 == 0 {
			g.t.Logf("%s %d turns; %v", time.Now().Format(time.TimeOnly), len(books.where(finished)), r)
		}
	}
	return readings
}

// checkLevel compares the last third of one life's readings with the middle third. The first is for warming up.
func (g gauges) checkLevel(readings []reading) {
	n := len(readings)
	for _, m := range measures {
		before, after := m.median(readings[n/3:2*n/3]), m.median(readings[2*n/3:])
		g.t.Logf("%s: %.1f, then %.1f", m.name, before, after)
		if limit := before*(1+m.share) + m.slack; after > limit {
			g.t.Errorf("%s did not level off: the limit was %.1f", m.name, limit)
		}
	}
	g.t.Logf("the relay used %.0f%% of a core", 100*(readings[n-1][cpuMetric]-readings[0][cpuMetric])/(*length*3/5).Seconds())
}

func (m measure) median(readings []reading) float64 {
	var values []float64
	for _, r := range readings {
		values = append(values, m.in(r))
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// awaitReturnTo finds a leak that is too slow to show as a rise, once the clients have left.
func (g gauges) awaitReturnTo(alone reading) {
	const spare = 5 // a scrape's own, and the runtime's
	limit := time.Now().Add(rig.Patience)
	for _, m := range measures {
		for m.counted && m.in(g.read()) > m.in(alone)+spare {
			if time.Sleep(time.Second); time.Now().After(limit) {
				g.t.Errorf("the relay kept %.0f %s after the clients left, and had %.0f before they came", m.in(g.read()), m.name, m.in(alone))
				break
			}
		}
	}
}
