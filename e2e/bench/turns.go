package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/relay/store"
)

const (
	question   = "Tell me something about yourself."
	emotionTag = "[emotion:happy]"
	turnsEach  = 20
)

var chunks = slices.Repeat([]string{"twelve-chars"}, 50)

// instantModel sends a tag and the chunks, each in a write of its own.
func instantModel(t *trial) rig.Settings {
	return rig.OpenAI(t, model.Fixed(model.Say(emotionTag), model.Say(chunks...)))
}

func turnsPerCPUSecond(t *trial) {
	robots := t.size(100)
	t.report(turnRate(t, startRelay(t, roomy, instantModel(t)), robots), figure{
		measure:  fmt.Sprintf("Turns per CPU-second, %s robots, history durable", number(robots)),
		baseline: "1,060", atLeast: 2500,
	})
}

// costOfHistory compares two pasts that both overflow what is sent to the model.
func costOfHistory(t *trial) {
	robots := t.size(100)
	for _, turns := range []int{store.MaxHistoryTurns / 5, store.MaxHistoryTurns} {
		relay := rig.NewRelay(t, roomy, instantModel(t))
		fillHistories(t, relay, robots, turns)
		relay.Start()
		t.report(turnRate(t, relay, robots), figure{
			measure: fmt.Sprintf("Turns per CPU-second, %s robots, after %s earlier turns each", number(robots), number(turns)),
		})
	}
}

// turnRate has a fleet take its turns in lockstep.
func turnRate(t *trial, relay *rig.Relay, n int) float64 {
	robots, want := connectFleet(t, relay, n), strings.Join(chunks, "")
	before := cpuTime(t, relay.Process)
	for range turnsEach {
		t.inParallel(n, func(i int) {
			if run := robots[i].Say(question); run.Text != want {
				t.Fatalf("the reply was %q %s", run.Text, run.Abort)
			}
		})
	}
	return float64(n*turnsEach) / (cpuTime(t, relay.Process) - before).Seconds()
}
