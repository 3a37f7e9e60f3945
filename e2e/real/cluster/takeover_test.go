//go:build real

package cluster_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/protocol"
)

var nameInText = regexp.MustCompile(`robot-\d+`)

func TestARelayIsKilledUnderAThousandRobots(t *testing.T) {
	const size, allowed = 1000, 15 * time.Second
	worked, released := make(chan struct{}), make(chan struct{})
	script := func(r *model.Request) model.Reply {
		switch text := r.UserText(); {
		case strings.Contains(text, "Quick work"):
			return model.Reply{model.Until(worked), model.Say("Result for " + nameInText.FindString(text) + ".")}
		case strings.Contains(text, "Endless work"):
			return model.Reply{model.Stall()}
		case strings.Contains(text, "Hold on"):
			return model.Reply{model.Until(released), model.Say("Held.")}
		case strings.Contains(text, "Who am I"):
			return model.Reply{model.Say(nameInText.FindString(fmt.Sprint(r.Messages[:2])) + ", you said.")}
		case r.Round() == 0:
			return model.Reply{
				model.Call("sessions_spawn", `{"task":"Quick work for `+nameInText.FindString(text)+`"}`),
				model.Call("sessions_spawn", `{"task":"Endless work"}`),
			}
		}
		return model.Reply{model.Say("On it.")}
	}
	s := startSite(t, 3, script, rig.Settings{rig.RobotChannel + "session.maxSessions": size, "relay.runtime.tasks.max": 2 * size})
	victim, survivors := s.relays[0], s.relays[1:]
	address := balance(t, s.relays)

	// Each robot has a history, a task that runs, and a result that waits behind a reply.
	var robots []*robot
	for len(robots) < size {
		for range 50 {
			robots = append(robots, startRobot(t, address, fmt.Sprint("robot-", len(robots))))
		}
		awaitAll(t, "a welcome", robots, func(r *robot) bool { return r.sessions.Load() > 0 })
		for _, r := range robots[len(robots)-50:] {
			r.say("I am " + r.name)
		}
		awaitAll(t, "an acknowledgement", robots, func(r *robot) bool { return r.heard("On it.") > 0 })
	}
	for _, r := range robots {
		r.say("Hold on")
	}
	awaitAll(t, "a reply to start", robots, func(r *robot) bool { return r.replies.Load() == 2 })
	close(worked)
	rig.Eventually(t, "every result to be stored", func() bool {
		stored := 0
		for _, relay := range s.relays {
			stored += strings.Count(relay.Stderr.String(), "Stored a notice")
		}
		return stored == size
	})
	victimsLog := victim.Stderr.String()
	orphans := slices.DeleteFunc(slices.Clone(robots), func(r *robot) bool { return !strings.Contains(victimsLog, "robot="+r.name+" ") })
	if len(orphans) < size/4 {
		t.Fatalf("the victim has only %d robots", len(orphans))
	}

	killed := time.Now()
	victim.Kill()
	awaitAll(t, "the pending result", orphans, func(r *robot) bool { return r.heard("Result for "+r.name+".") > 0 })
	back := time.Since(killed)
	for _, r := range orphans {
		r.say("Who am I?")
	}
	awaitAll(t, "an answer from the history", orphans, func(r *robot) bool { return r.heard(r.name+", you said.") > 0 })
	remembered := time.Since(killed)
	awaitAll(t, "word of the task that died", orphans, func(r *robot) bool { return r.heard("cut short") > 0 })
	t.Logf("%d robots had their results after %v, an answer from their history after %v, and word of their lost tasks after %v",
		len(orphans), back, remembered, time.Since(killed))
	if remembered > allowed {
		t.Errorf("the robots were back with their results and histories after %v; the limit is %v", remembered, allowed)
	}

	close(released)
	awaitAll(t, "the pending result", robots, func(r *robot) bool { return r.heard("Result for "+r.name+".") > 0 })
	for _, relay := range survivors {
		relay.Eventually("it to list every robot", func() bool { return len(s.online(relay)) == size })
	}
	for _, r := range robots {
		lost := 0
		if slices.Contains(orphans, r) {
			lost = 1
		}
		if r.heard("Result for") != 1 || r.heard("cut short") != lost || int(r.sessions.Load()) != 1+lost {
			t.Fatalf("%s, with %d sessions after %d lost relays, heard %q", r.name, r.sessions.Load(), lost, r.said)
		}
	}
}

func awaitAll(t *testing.T, what string, robots []*robot, has func(*robot) bool) {
	t.Helper()
	rig.Eventually(t, "every robot to have "+what, func() bool {
		return !slices.ContainsFunc(robots, func(r *robot) bool { return !has(r) })
	})
}

// A robot is the edge's own link, with its heartbeat, back-off and resume, and no body.
type robot struct {
	*link.Link
	t                 *testing.T
	name              string
	sessions, replies atomic.Int32

	mu   sync.Mutex
	said []string
}

func startRobot(t *testing.T, address, name string) *robot {
	url, err := link.ParseURL("ws://" + address + "/desktop-robot")
	rig.Check(t, err)
	r := &robot{Link: link.New(link.Config{URL: url, Log: log.New(io.Discard)}), t: t, name: name}
	go r.Run(t.Context(), r)
	return r
}

func (r *robot) say(text string) { rig.Check(r.t, r.Send(protocol.Message{Text: text})) }

// heard counts the replies that hold some words.
func (r *robot) heard(words string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(strings.Join(r.said, "\n"), words)
}

func (r *robot) Hello() protocol.Hello                { return protocol.Hello{SessionID: r.name} }
func (r *robot) Connected(*link.Session)              { r.sessions.Add(1) }
func (r *robot) ReceivedBinary(*link.Session, []byte) {}
func (r *robot) Disconnected(*link.Session)           {}
func (r *robot) Lost()                                {}

func (r *robot) Received(_ *link.Session, frame protocol.Frame) {
	switch frame := frame.(type) {
	case protocol.StreamStart:
		r.replies.Add(1)
	case protocol.StreamEnd:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.said = append(r.said, frame.FullText)
	}
}

// balance passes connections to the relays in turn, skipping any that refuses.
func balance(t *testing.T, relays []*rig.Relay) (address string) {
	listener, err := net.Listen("tcp", rig.Loopback(0))
	rig.Check(t, err)
	context.AfterFunc(t.Context(), func() { _ = listener.Close() })
	pour := func(to, from net.Conn) {
		_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 2048)) // splicing would take two more descriptors
		_ = to.Close()
	}
	go func() {
		for turn := 0; ; {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			for range relays {
				turn++
				if relay, err := net.Dial("tcp", rig.Loopback(relays[turn%len(relays)].Port)); err == nil {
					go pour(relay, client)
					go pour(client, relay)
					break
				}
			}
		}
	}()
	return listener.Addr().String()
}
