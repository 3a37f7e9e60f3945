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
	// oneSize is set where there is nothing to have ten times of.
	oneSize bool
}

var benchmarks = []benchmark{
	{name: "turns", measure: turnsPerCPUSecond},
	{name: "history", measure: costOfHistory},
	{name: "chat", measure: chatTurns},
	{name: "chat-redis", measure: chatTurnsOnRedis, needsPeer: true},
	{name: "idle", measure: idleMemory},
	{name: "tls", measure: idleOverTLS},
	{name: "tls-turns", measure: overTLS(turnsPerCPUSecond)},
	{name: "tls-chat", measure: overTLS(chatTurns)},
	{name: "tls-operate", measure: overTLS(operate)},
	{name: "latency", measure: chunkLatency},
	{name: "latency-floor", measure: latencyFloor},
	{name: "operate", measure: operate},
	{name: "fleet-page", measure: fleetPage, needsPeer: true},
	{name: "cluster-idle", measure: clusterIdle, needsPeer: true},
	{name: "cluster-turns", measure: clusterTurns, needsPeer: true},
	{name: "relay-start", measure: relayStart},
	{name: "gateway", measure: gatewayOverhead, needsPeer: true},
	{name: "edge-size", measure: edgeSize, oneSize: true},
	{name: "edge-start", measure: edgeStart, oneSize: true},
	{name: "edge-loop", measure: edgeLoop},
	{name: "command", measure: commandLatency},
	{name: "daemon", measure: throughDaemon},
	{name: "video", measure: videoDelay, needsPeer: true, oneSize: true},
	{name: "video-voice", measure: videoWithVoice, needsPeer: true, oneSize: true},
	{name: "viewers", measure: videoViewers, needsPeer: true, oneSize: true},
	{name: "voice", measure: voiceTurns},
	{name: "faces", measure: faceTracking, oneSize: true},
}

func main() {
	runs := flag.Int("runs", 3, "how often to measure at the usual size; the median is printed")
	tenfoldRuns := flag.Int("tenfold", 1, "how often to measure at ten times that size")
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
	if min(*runs, *tenfoldRuns) < 0 || slices.ContainsFunc(flag.Args(), unknown) {
		flag.Usage()
		os.Exit(2)
	}

	chosen := slices.DeleteFunc(slices.Clone(benchmarks), func(b benchmark) bool {
		return !slices.Contains(flag.Args(), b.name) && (flag.NArg() > 0 || b.needsPeer && !*withPeers)
	})
	fmt.Println(describeMachine())
	usual := measureAll("At the usual size", chosen, *runs, false)
	chosen = slices.DeleteFunc(chosen, func(b benchmark) bool { return b.oneSize })
	if tenfold := measureAll("At ten times the size", chosen, *tenfoldRuns, true); !usual || !tenfold {
		os.Exit(1)
	}
}

// measureAll prints one table, and reports whether every benchmark ran to its end.
func measureAll(title string, chosen []benchmark, runs int, tenfold bool) (allOK bool) {
	if runs == 0 || len(chosen) == 0 {
		return true
	}
	var rows []row
	allOK = true
	for _, b := range chosen {
		fmt.Fprintln(os.Stderr, "measuring", b.name)
		measured, ok := repeat(b, runs, tenfold)
		rows, allOK = append(rows, measured...), allOK && ok
	}
	fmt.Printf("\n%s. Runs of each: %d; the result is their median.\n\n", title, runs)
	printMarkdown(os.Stdout, rows)
	return allOK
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
