package edge

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/edge/talk"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/protocol"
)

func begin(run string) protocol.Frame       { return protocol.StreamStart{RunID: run} }
func delta(run, text string) protocol.Frame { return protocol.StreamDelta{RunID: run, Text: text} }
func end(run, text string) protocol.Frame   { return protocol.StreamEnd{RunID: run, FullText: text} }
func abort(run, why string) protocol.Frame  { return protocol.StreamAbort{RunID: run, Reason: why} }

func tool(run, action string) protocol.Frame {
	return protocol.ToolStart{RunID: run, ToolName: "reachy_" + action}
}

func (b *bench) say(text string) {
	b.Helper()
	b.must(b.edge.Talk.Say(text))
	next[protocol.Message](b)
}

func TestATypedLineIsSentAndItsReplyIsPrintedAndActedOut(t *testing.T) {
	typed := "\ufeff  hello \r\n\r\n" + strings.Repeat("x", 100_000) + "\n"
	simulate(t, func(b *bench) {
		if message := next[protocol.Message](b); message.Text != "hello" {
			b.Errorf("it sent %q", message.Text)
		}
		time.Sleep(25 * time.Second)
		b.near("the right antenna while it thinks", b.sim.Pose().RightAntenna, -10)

		b.send(protocol.Emotion{Emotion: "sad"}, begin("r"), delta("r", "Oh\x1b[2J"), begin("r"), delta("r", " dear."), end("r", "Oh dear."))
		if state := next[protocol.StateChange](b).State; state != protocol.SpeakingDone {
			b.Errorf("it reported %s", state)
		}
		time.Sleep(2 * time.Second)
		if pitch := b.sim.Pose().Pitch; pitch < 15*hw.Degree {
			b.Errorf("sad, its pitch is %v", pitch)
		}
		time.Sleep(3 * time.Second)
		b.near("the right antenna afterwards", b.sim.Pose().RightAntenna, 10)
		b.hasPrinted("reachy: (not sent: the line is over 32768 bytes)\nreachy: [sad] Oh[2J dear.\n")
	}, func(b *bench) { b.options.Input = strings.NewReader(typed) })
}

func TestEveryReplyIsWholeWhateverTheServerSends(t *testing.T) {
	processing := protocol.State{State: protocol.Processing}
	for want, frames := range map[string][]protocol.Frame{
		"<Hi>":                  {end("r", "Hi"), end("r", "Hi")},
		"<*Done>":               {begin("send-1"), delta("send-1", "Done"), end("send-1", "Done")},
		"<A><*B>":               {begin("r"), delta("r", "A"), end("send-1", "B"), delta("r", "C")},
		"<A!The model is down>": {begin("r"), delta("r", "A"), abort("r", "The model is down"), delta("r", "B"), abort("r", "again")},
		"<!No model>":           {abort("r", "No model")},
		"<!too many messages>":  {protocol.Error{Message: "too many messages"}},
		"<B>":                   {processing, protocol.Error{Message: "about another frame"}, delta("old", "A"), begin("r"), end("old", "A"), delta("r", "B"), end("r", "B")},
	} {
		simulate(t, func(b *bench) {
			heard := &text{}
			b.edge.Talk.Voice(func(event talk.Event) {
				switch {
				case event.Kind == talk.Started && event.Pushed:
					fmt.Fprint(heard, "<*")
				case event.Kind == talk.Started:
					fmt.Fprint(heard, "<")
				case event.Kind == talk.Ended && event.Err != nil:
					fmt.Fprint(heard, "!", event.Err, ">")
				case event.Kind == talk.Ended:
					fmt.Fprint(heard, ">")
				default:
					fmt.Fprint(heard, event.Text)
				}
			})
			b.say("hello")
			if b.send(frames...); heard.String() != want {
				b.Errorf("heard %s, want %s", heard, want)
			}
		})
	}
}

func TestNothingMoreOfAnInterruptedRunIsSaidOrMoved(t *testing.T) {
	simulate(t, func(b *bench) {
		b.succeeds(b.do("wake", "{}"))
		b.say("look left slowly")
		b.send(begin("old"), delta("old", "Turning"), tool("old", "move_head"), order("slow", "move_head", `{"yaw":45,"duration":10}`))
		time.Sleep(2 * time.Second)
		b.edge.Talk.Interrupt()
		next[protocol.Interrupt](b)
		b.say("never mind")
		b.send(
			delta("old", " on"), protocol.Emotion{Emotion: "sad"}, tool("old", "dance"), order("before", "dance", `{"dance_name":"nod"}`),
			abort("old", protocol.ReasonInterrupt), begin("new"),
			delta("old", " and on"), tool("old", "turn_body"), order("after", "turn_body", `{"yaw":90}`),
			delta("new", "All right."), end("new", "All right."),
		)
		for _, id := range []string{"slow", "before", "after"} {
			b.fails(b.result(id), "interrupted")
		}
		time.Sleep(10 * time.Second)
		b.near("yaw", b.sim.Pose().Yaw, 3)
		b.hasPrinted("reachy: Turning (the reply was interrupted)\nreachy: All right.\n")
	})
}

func TestAnAbortStopsTheAgentsMotionButNotAnOperators(t *testing.T) {
	simulate(t, func(b *bench) {
		direct := order("operator", "move_antennas", `{"left":90,"duration":4}`)
		direct.Direct = true
		b.send(begin("r"), order("agent", "move_head", `{"yaw":45,"duration":10}`), direct)
		time.Sleep(4 * time.Second)
		b.send(abort("r", protocol.ReasonNewMessage))
		b.fails(b.result("agent"), "interrupted")
		b.succeeds(b.result("operator"))

		b.send(order("taken back", "turn_body", `{"yaw":90}`), protocol.Cancel{CommandID: "taken back"})
		b.fails(b.result("taken back"), "taken back")
	})
}

func TestCommandsSentAtOnceRunInTheirOrder(t *testing.T) {
	simulate(t, func(b *bench) {
		// The original plugin waits for no result, and has ended the run before the first has begun.
		b.send(begin("r"), order("left", "move_head", `{"yaw":30}`), order("right", "move_head", `{"yaw":-30}`), end("r", ""))
		if left, right := b.succeeds(b.result("left")), b.succeeds(b.result("right")); left.Measured.Yaw < 25 || right.Measured.Yaw > -25 {
			b.Errorf("measured %+v, then %+v", left.Measured, right.Measured)
		}

		// Outside a run, the last one wins.
		var burst []protocol.Frame
		for yaw := range 41 {
			burst = append(burst, order(fmt.Sprint(yaw), "move_head", fmt.Sprintf(`{"yaw":%d}`, yaw)))
		}
		b.send(burst...)
		b.fails(b.result("39"), "a newer command took over")
		b.succeeds(b.result("40"))
	})
}

func TestStopMovingOvertakesAndEndsTheCommandsThatWait(t *testing.T) {
	simulate(t, func(b *bench) {
		b.send(begin("r"), order("first", "dance", `{"dance_name":"nod"}`), order("second", "dance", `{"dance_name":"wiggle"}`))
		time.Sleep(4 * time.Second)
		b.succeeds(b.do("status", "{}")) // waits its turn
		b.send(order("third", "move_head", `{"yaw":40,"duration":20}`), order("fourth", "turn_body", `{"yaw":90}`))
		time.Sleep(time.Second)
		b.succeeds(b.do("stop_moving", "{}"))
		b.succeeds(b.result("second"))
		b.fails(b.result("third"), "told to stop")
		b.fails(b.result("fourth"), "told to stop")
	})
}

func TestEachCommandRunsOnceAndAFloodIsRefusedAtOnce(t *testing.T) {
	simulate(t, func(b *bench) {
		louder := order("louder", "set_volume", `{"level":"+10"}`)
		b.send(louder, louder)
		if level := *b.do("set_volume", `{"level":"+0"}`).Volume; level != 70 || len(b.results["louder"]) > 1 {
			b.Errorf("the volume is %d", level)
		}
		b.send(begin("r"))
		for i := range maxCommands + 1 {
			b.send(order(fmt.Sprint(i), "dance", `{"dance_name":"nod"}`))
		}
		began := time.Now()
		if b.fails(b.result(fmt.Sprint(maxCommands)), "already running or waiting"); time.Since(began) > 0 {
			b.Errorf("the refusal took %v", time.Since(began))
		}
	})
}

func TestBadFramesAreSkippedAndTheSessionGoesOn(t *testing.T) {
	simulate(t, func(b *bench) {
		for _, frame := range slices.Repeat([]string{
			"", "null", "[]", "{", `{"type":7}`, `{"type":"from_the_future"}`, `{"type":"stream_delta","text":5}`,
			`{"type":"robot_command","action":[]}`, `{"type":"emotion","emotion":"../../etc"}`, `{"type":"welcome"}`,
			strings.Repeat("[", 20_000),
		}, 20) {
			b.must(b.conn.Send([]byte(frame)))
		}
		b.must(b.conn.SendBinary([]byte{0, 1}))
		b.succeeds(b.do("status", "{}"))
		if n := strings.Count(b.logged.String(), "Ignored a frame"); n == 0 || n > 10 {
			b.Errorf("%d were logged", n)
		}
	})
}

func TestADropEndsTheReplyAndItsMotionAndKeepsTheSession(t *testing.T) {
	simulate(t, func(b *bench) {
		id := b.hello.SessionID
		b.succeeds(b.do("wake", "{}"))
		b.send(order("slow", "move_head", `{"yaw":45,"duration":10}`), begin("r"), delta("r", "So"))
		time.Sleep(2 * time.Second)
		b.conn.Close(protocol.CloseRestarting.Code, "")
		b.welcome()
		time.Sleep(15 * time.Second)
		b.near("yaw", b.sim.Pose().Yaw, 3)
		b.hasPrinted("reachy: So (the link to the relay dropped)\n")

		again := b.hello.SessionID
		b.shutDown()
		if b.start(); id == "" || again != id || b.hello.SessionID != id {
			b.Errorf("the session was %q, then %q, then %q", id, again, b.hello.SessionID)
		}
	})
}

func TestAnOutputThatNobodyReadsHoldsNothingUp(t *testing.T) {
	simulate(t, func(b *bench) {
		b.send(begin("r"))
		for range 40 {
			b.send(delta("r", strings.Repeat("word ", 20_000)))
		}
		b.succeeds(b.do("move_head", `{"yaw":10}`))
	}, func(b *bench) {
		unread, output := io.Pipe()
		b.options.Output = output
		b.Cleanup(func() { unread.CloseWithError(errors.New("the test is over")) })
	})
}

func TestACommandsIDIsKnownWhileItIsAmongTheLast256(t *testing.T) {
	simulate(t, func(b *bench) {
		louder := order("louder", "set_volume", `{"level":"+10"}`)
		volume := func() int { return int(*b.do("set_volume", `{"level":"+0"}`).Volume) }
		b.send(louder)
		for range 255 {
			volume()
		}
		for _, want := range []int{70, 80} {
			if b.send(louder); volume() != want {
				b.Errorf("the volume is not %d", want)
			}
		}
	})
}
