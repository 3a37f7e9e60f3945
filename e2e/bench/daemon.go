package main

import (
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/hw/daemon/daemontest"
)

// throughDaemon measures an edge whose way to the servos is a stand-in for the SDK's daemon.
func throughDaemon(t *trial) {
	bus := rig.StartBus(t)
	daemon := daemontest.New(bus.Sim, daemontest.Options{})
	t.Cleanup(daemon.Close)
	edge := startCommandedOn(t, bus, "--backend", "daemon", "--daemon-url", rig.Serve(t, daemon))

	_, changed := goalDelays(t, edge)
	t.report(milliseconds(quantile(changed, 0.5)), figure{measure: "Command to the first goal that differs from rest, through the daemon, p50", unit: " ms"})
	_, percentOfCore := dance(t, edge)
	t.report(percentOfCore, figure{measure: "Edge's share of a core while dancing through the daemon", unit: "%"})
	t.report(residentMiB(t, edge.Process), figure{measure: "Edge memory then, voice off", unit: " MiB", atMost: 20})
}
