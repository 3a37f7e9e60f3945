package main

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

const (
	tokensPerReply = 50
	tokenInterval  = 20 * time.Millisecond
	warmUpTurns    = 2 // for each robot
	timedTurns     = 5
)

// A token is four characters that tell when the model sent it: a count of steps
// in base 36, which wraps after 6.7 s.
const (
	tokenChars = 4
	tokenStep  = 4 * time.Microsecond
	tokenWrap  = 36 * 36 * 36 * 36
)

var epoch = time.Now()

func tokenClock() int64 { return int64(time.Since(epoch) / tokenStep) }

func stampedToken() string {
	return fmt.Sprintf("%0*s", tokenChars, strconv.FormatInt(tokenClock()%tokenWrap, 36))
}

func ageOf(t *trial, token string) time.Duration {
	now := tokenClock()
	sent, err := strconv.ParseInt(token, 36, 64)
	rig.Check(t, err)
	return time.Duration((now-sent)%tokenWrap) * tokenStep
}

func chunkLatency(t *trial) {
	if t.tenfold {
		measureLatency(t, 1000, model.Beat, figure{})
		return
	}
	measureLatency(t, 100, model.Beat, figure{baseline: "1.5 ms, agent in process", atMost: 0.7})
	measureLatency(t, 500, model.Beat, figure{atMost: 5})
	// Pauses that end late together start together, so the tokens come in bursts.
	measureLatency(t, 100, model.Pause, figure{measure: " in bursts"})
}

// A pacing spaces a reply's tokens.
type pacing func(time.Duration) model.Step

func stampedReply(wait pacing) model.Reply {
	return slices.Concat(model.Reply{model.Say(emotionTag)},
		slices.Repeat(model.Reply{wait(tokenInterval), model.SayNow(stampedToken)}, tokensPerReply))
}

// measureLatency reports tail as the p99, with its measure added to the usual words.
func measureLatency(t *trial, n int, wait pacing, tail figure) {
	relay := rig.StartRelay(t, roomy, rig.OpenAI(t, model.Fixed(stampedReply(wait)...)), rig.Settings{rig.RobotChannel + "streaming.minChunkChars": 1})
	robots := connectFleet(t, relay, n)

	delays := converse(t, n, func(i int) []time.Duration { return tokenDelays(t, robots[i]) })
	relay.Kill()

	subject := fmt.Sprintf("Model's chunk to the robot's frame, %s robots%s, ", number(n), tail.measure)
	t.report(milliseconds(quantile(delays, 0.5)), figure{measure: subject + "p50", unit: " ms"})
	tail.measure, tail.unit = subject+"p99", " ms"
	t.report(milliseconds(quantile(delays, 0.99)), tail)
}

// converse has n clients take their turns, and returns the delays of the timed ones.
func converse(t *trial, n int, turn func(client int) []time.Duration) []time.Duration {
	// The benchmark's own collector would pause the model and the robots.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	delays := make([][]time.Duration, n)
	t.inParallel(n, func(i int) {
		// People do not all speak at once: the starts are spread over one reply and one token.
		time.Sleep((tokensPerReply + 1) * tokenInterval * time.Duration(i) / time.Duration(n))
		for range warmUpTurns + timedTurns {
			delays[i] = append(delays[i], turn(i)...)
		}
		delays[i] = delays[i][warmUpTurns*tokensPerReply:]
	})
	return slices.Concat(delays...)
}

// tokenDelays takes one turn and returns each token's age on arrival.
func tokenDelays(t *trial, robot *rig.Robot) (delays []time.Duration) {
	robot.Send(protocol.Message{Text: question})
	for len(delays) < tokensPerReply {
		for text := rig.Await[protocol.StreamDelta](robot).Text; text != ""; text = text[tokenChars:] {
			delays = append(delays, ageOf(t, text[:tokenChars]))
		}
	}
	rig.Await[protocol.StreamEnd](robot)
	return delays
}
