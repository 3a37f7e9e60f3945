package main

import "time"

// edgeLoop measures the edge while it dances, when every tick solves a new pose.
func edgeLoop(t *trial) {
	edge := startCommanded(t)
	goalsPerSecond, percentOfCore := dance(t, edge)
	t.report(goalsPerSecond, figure{measure: "Serial control loop, goals written", unit: " Hz", baseline: "50 Hz", atLeast: 99})
	t.report(percentOfCore, figure{measure: "Edge's share of a core while dancing", unit: "%", baseline: "daemon idle 4%", atMost: 2})
	t.report(residentMiB(t, edge.Process), figure{
		measure: "Edge memory while dancing, voice off", unit: " MiB", baseline: "daemon alone 129 MiB", atMost: 20,
	})
}

func dance(t *trial, edge *commanded) (goalsPerSecond, percentOfCore float64) {
	edge.do("move_head", `{}`) // which waits until it is awake
	start, cpu, goals := time.Now(), cpuTime(t, edge.Process), edge.bus.Counts().Goals
	for time.Since(start) < time.Duration(t.size(10))*time.Second {
		edge.do("dance", `{"dance_name":"wiggle"}`)
	}
	seconds := time.Since(start).Seconds()
	return float64(edge.bus.Counts().Goals-goals) / seconds, 100 * (cpuTime(t, edge.Process) - cpu).Seconds() / seconds
}
