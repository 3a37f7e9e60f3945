package main

import (
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
)

// startPublic starts a relay, and gives it the addresses of its public port.
func startPublic(t *trial, settings ...rig.Settings) *rig.Relay {
	address := rig.Loopback(rig.FreePort(t))
	relay := rig.StartRelay(t, append(settings, rig.Settings{
		"relay.public.address": address, "relay.public.listen": address, "relay.public.anonymousChat": true,
		rig.RobotChannel + "auth.token": "bench",
	})...)
	relay.Stderr.Await("Listening for other machines")
	relay.URL, relay.Console = "wss://"+address+"/desktop-robot?token=bench", "https://"+address
	return relay
}

// startRelay is startPublic under overTLS, and otherwise starts a plain relay.
func startRelay(t *trial, settings ...rig.Settings) *rig.Relay {
	if t.secure {
		return startPublic(t, settings...)
	}
	return rig.StartRelay(t, settings...)
}

// overTLS repeats a benchmark on the public port.
func overTLS(measure func(*trial)) func(*trial) {
	return func(t *trial) {
		t.secure = true
		measure(t)
	}
}

// idleOverTLS times one talking robot on the public port, alone and then among idle ones.
func idleOverTLS(t *trial) {
	const dialers, turns = 4, 10
	idlers := newIdlers(t, 15_000)
	n := idlers.size

	relay := startPublic(t, roomy, rig.OpenAI(t, model.Fixed(stampedReply(model.Beat)...)), rig.Settings{rig.RobotChannel + "streaming.minChunkChars": 1})
	connect := func(name string) *rig.Robot { return rig.Connect(t, relay.URL, name) }
	talk := func(name, among string) {
		talker := connect(name)
		var delays []time.Duration
		for range warmUpTurns + turns {
			delays = append(delays, tokenDelays(t, talker)...)
		}
		for _, q := range []float64{0.5, 0.99} {
			measure := fmt.Sprintf("Model's chunk to the robot's frame over TLS, %s, p%.0f", among, q*100)
			t.report(milliseconds(quantile(delays[warmUpTurns*tokensPerReply:], q)), figure{measure: measure, unit: " ms"})
		}
		rig.Check(t, talker.Close())
	}
	talk("alone", "alone")

	before := cpuTime(t, relay.Process)
	t.inParallel(dialers, func(first int) {
		for i := first; i < n; i += dialers {
			idlers.idle(connect(robotName(i)))
		}
	})
	t.report(milliseconds(cpuTime(t, relay.Process)-before)/float64(n), figure{measure: "Relay CPU for one robot to connect over TLS", unit: " ms"})
	talk("in a crowd", "among "+number(n)+" idle robots")
	t.report(residentMiB(t, relay.Process), figure{measure: "Relay memory with " + number(n) + " idle robots over TLS", unit: " MiB"})
	idlers.check()
	relay.Kill()
}
