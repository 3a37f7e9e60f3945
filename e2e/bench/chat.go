package main

import (
	"fmt"
	"strings"

	"github.com/reachylink/reachy-link/e2e/rig"
)

func chatTurns(t *trial) { measureChat(t, "the relay's file") }

func chatTurnsOnRedis(t *trial) {
	redis := rig.NewRedis(t)
	redis.Start()
	measureChat(t, "Redis", redis.Store())
}

// measureChat is turnsPerCPUSecond at the other door.
func measureChat(t *trial, store string, settings ...rig.Settings) {
	door, url := rig.ChatDoor(t)
	relay := startRelay(t, append(settings, door, instantModel(t))...)
	if t.secure {
		url = strings.Replace(relay.Console, "https", "wss", 1) + "/ws"
	}
	users, want := make([]*rig.Chatter, t.size(100)), strings.Join(chunks, "")
	for i := range users {
		users[i] = rig.JoinChat(t, fmt.Sprint(url, "?senderId=user-", i))
	}
	before := cpuTime(t, relay.Process)
	for range turnsEach {
		t.inParallel(len(users), func(i int) {
			if reply := users[i].Ask(question); reply != want {
				t.Fatalf("the reply was %q", reply)
			}
		})
	}
	t.report(float64(len(users)*turnsEach)/(cpuTime(t, relay.Process)-before).Seconds(), figure{
		measure: fmt.Sprintf("Chat turns per CPU-second, %s users, history in %s", number(len(users)), store), atLeast: 2500,
	})
}
