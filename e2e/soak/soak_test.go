//go:build soak

// Package soak keeps a built relay busy for a long time while things go wrong, on Linux.
//
// Links are cut, readers stall and the model fails throughout. The relay is killed now and then
// in the first part, and left alone in the rest, where what it holds must level off.
package soak

import (
	"context"
	"flag"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
)

var (
	length = flag.Duration("length", 20*time.Minute, "how long the clients talk")
	robots = flag.Int("robots", 1000, "how many robots; one in four is a plain client, and the rest resume")
	users  = flag.Int("users", 200, "how many chat users")
	pause  = flag.Duration("pause", 30*time.Second, "the mean time between one client's messages")
	kills  = flag.Int("kills", 4, "how often the relay gets SIGKILL in the first two fifths")
)

func TestRelay(t *testing.T) {
	chatDoor, chatURL := rig.ChatDoor(t)
	agent := serveAgent(t)
	relay := rig.NewRelay(t, chatDoor, agent.settings(), rig.Settings{rig.RobotChannel + "session.maxSessions": *robots})
	books := newLedger()
	clients := newCrowd(books, relay.URL, chatURL)
	fillHistories(t, relay, clients)
	stored := weigh(t, relay)
	gauges := newGauges(t, relay)
	relay.Start()
	alone := gauges.read()

	online, leave := context.WithCancel(t.Context())
	talking, hush := context.WithCancel(online)
	var everyone sync.WaitGroup
	defer everyone.Wait()
	defer leave()
	defer hush()
	for _, c := range clients {
		everyone.Go(func() { c.line.keep(online) })
		everyone.Go(func() { c.live(talking) })
	}

	start, storm := time.Now(), *length*2/5
	for i := range *kills {
		gauges.follow(start.Add(storm*time.Duration(i+1)/time.Duration(*kills)), books)
		t.Log("kill -9")
		relay.Kill()
		if i == *kills-1 {
			stored = weigh(t, relay)
		}
		time.Sleep(rand.N(3 * time.Second))
		relay.Start()
	}
	calm := gauges.follow(time.Now().Add(*length-storm), books)

	hush()
	books.awaitPromises(t)
	leave()
	everyone.Wait()
	agent.CloseClientConnections()
	gauges.awaitReturnTo(alone)
	gauges.checkLevel(calm)

	relay.Kill()
	checkStoreIsLevel(t, stored, weigh(t, relay), len(clients))
	checkStoreIsSound(t, relay)
	checkStoreHolds(t, relay, clients, books)
	books.check(t)
	if _, crash, found := strings.Cut(relay.Stderr.String(), "panic"); found {
		t.Errorf("the relay logged a panic%.2000s", crash)
	}
	t.Log(books)
}
