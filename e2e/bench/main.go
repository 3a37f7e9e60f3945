// Command bench measures the built programs from outside, on Linux, and prints each
// figure beside its baseline and target. docs/performance.md gives the methods.
//
// To add a benchmark, write its function in a file of its own and list it below.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A benchmark measures once, and reports one figure or more.
type benchmark struct {
	name    string
	measure func(*trial)
	// needsPeer leaves it out unless it is named or -real is given.
	needsPeer bool
}

var benchmarks = []benchmark{
	{name: "turns", measure: turnsPerCPUSecond},
	{name: "history", measure: costOfHistory},
	{name: "chat", measure: chatTurns},
	{name: "chat-redis", measure: chatTurnsOnRedis, needsPeer: true},
	{name: "idle", measure: idleMemory},
	{name: "tls", measure: idleOverTLS},
	{name: "latency", measure: chunkLatency},
	{name: "latency-floor", measure: latencyFloor},
	{name: "operate", measure: operate},
	{name: "fleet-page", measure: fleetPage, needsPeer: true},
	{name: "cluster-idle", measure: clusterIdle, needsPeer: true},
	{name: "cluster-turns", measure: clusterTurns, needsPeer: true},
	{name: "relay-start", measure: relayStart},
	{name: "gateway", measure: gatewayOverhead, needsPeer: true},
	{name: "edge-size", measure: edgeSize},
	{name: "edge-start", measure: edgeStart},
	{name: "edge-loop", measure: edgeLoop},
	{name: "command", measure: commandLatency},
	{name: "daemon", measure: throughDaemon},
	{name: "video", measure: videoDelay, needsPeer: true},
	{name: "viewers", measure: videoViewers, needsPeer: true},
	{name: "voice", measure: voiceTurns},
	{name: "faces", measure: faceTracking},
}

func main() {
	runs := flag.Int("runs", 3, "how often to measure; the median is printed")
	tenfold := flag.Bool("tenfold", false, "use ten times the usual size")
	withPeers := flag.Bool("real", false, "include the benchmarks that need what make test-real installs")
	copier := flag.String("copy-to", "", "be latency-floor's copier, for the model at this `address`")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: bench [flags] [NAME...]\nnames: %s\n", strings.Join(names(), " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	if *copier != "" {
		fmt.Fprintln(os.Stderr, copyTo(*copier))
		os.Exit(1)
	}
	unknown := func(name string) bool { return !slices.Contains(names(), name) }
	if *runs < 1 || slices.ContainsFunc(flag.Args(), unknown) {
		flag.Usage()
		os.Exit(2)
	}

	machine := describeMachine()
	var rows []row
	status := 0
	for _, b := range benchmarks {
		if !slices.Contains(flag.Args(), b.name) && (flag.NArg() > 0 || b.needsPeer && !*withPeers) {
			continue
		}
		fmt.Fprintln(os.Stderr, "measuring", b.name)
		measured, ok := repeat(b, *runs, *tenfold)
		if rows = append(rows, measured...); !ok {
			status = 1
		}
	}
	printMarkdown(os.Stdout, rows)
	fmt.Printf("\n%s Runs of each: %d; the result is their median.\n", machine, *runs)
	os.Exit(status)
}

func names() (all []string) {
	for _, b := range benchmarks {
		all = append(all, b.name)
	}
	return all
}

// repeat gathers each figure's values over several trials. A failed trial gives no rows.
func repeat(b benchmark, runs int, tenfold bool) (rows []row, ok bool) {
	for range runs {
		t := &trial{tenfold: tenfold}
		if t.run(b.measure); t.Failed() {
			return nil, false
		}
		for i, reported := range t.rows {
			if i == len(rows) {
				rows = append(rows, row{benchmark: b.name, figure: reported.figure})
			}
			rows[i].values = append(rows[i].values, reported.values...)
		}
	}
	return rows, true
}
