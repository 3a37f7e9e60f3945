package main

import (
	"crypto/tls"
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

// idleOverTLS times one talking robot on the public port, alone and then among idle ones.
func idleOverTLS(t *trial) {
	const dialers, turns = 4, 10
	idlers := newIdlers(t, 15_000)
	n := idlers.size

	address := rig.Loopback(rig.FreePort(t))
	relay := rig.StartRelay(t, roomy, rig.OpenAI(t, model.Fixed(stampedReply(model.Beat)...)), rig.Settings{
		"relay.public.address": address, "relay.public.listen": address,
		rig.RobotChannel + "auth.token": "bench", rig.RobotChannel + "streaming.minChunkChars": 1,
	})
	relay.Stderr.Await("Listening for other machines")
	trusting := &tls.Config{InsecureSkipVerify: true} // the relay is this trial's own
	connect := func(name string) *rig.Robot {
		robot := rig.DialTLS(t, "wss://"+address+"/desktop-robot?token=bench", trusting)
		robot.Send(protocol.Hello{SessionID: name})
		rig.Await[protocol.Welcome](robot)
		return robot
	}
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
