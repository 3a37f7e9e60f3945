//go:build soak

package soak

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
)

// A message is a verb and a tag of its own, such as "remind #17#". All that comes of it bears the tag.
var (
	tagPattern     = regexp.MustCompile(`#\d+#`)
	messagePattern = regexp.MustCompile(`(\w+) (#\d+#)$`)
)

// The verbs.
const (
	talk     = "talk"
	look     = "look"
	remind   = "remind"
	research = "research"
	recite   = "recite" // more than a stalled reader's socket holds
	work     = "work"   // what research asks of a task
)

// promised starts a reply which says that a reminder or a task's result will follow.
const promised = "Promised"

// The model is down for the end of each period.
const (
	outagePeriod = 150 * time.Second
	outageLength = 12 * time.Second
)

// An agent is an unreliable model.
type agent struct{ *httptest.Server }

func serveAgent(t *testing.T) agent {
	start := time.Now()
	server := httptest.NewServer(model.Unrecorded(func(r *model.Request) model.Reply {
		if time.Since(start)%outagePeriod > outagePeriod-outageLength {
			return model.Reply{model.Status(http.StatusServiceUnavailable, "down")}
		}
		if faults := faults(); rand.N(100) < len(faults) {
			return faults[rand.N(len(faults))]
		}
		return answer(r)
	}))
	t.Cleanup(server.Close)
	return agent{server}
}

func (a agent) settings() rig.Settings {
	return rig.Settings{
		"relay.runtime.kind": "openai", "relay.runtime.url": a.URL, "relay.runtime.model": "scripted", "relay.runtime.timeoutMs": 15_000,
	}
}

// faults each spoil one request in a hundred.
func faults() []model.Reply {
	return []model.Reply{
		{model.Status(http.StatusInternalServerError, "oops")},
		{model.Header("Retry-After", "1"), model.Status(http.StatusTooManyRequests, "slow down")},
		{model.Say("Well, as I was "), model.Cut()},
		{model.Raw("data: {not JSON\n\n"), model.End()},
		{model.Stall()},
	}
}

func answer(r *model.Request) model.Reply {
	message := messagePattern.FindStringSubmatch(r.UserText())
	if message == nil {
		return model.Reply{model.Status(http.StatusBadRequest, "no verb and tag")}
	}
	verb, tag := message[1], message[2]
	say := func(opening string) model.Reply {
		return model.Reply{model.Pace(60 * time.Millisecond), model.Say("[emotion:happy] ", opening+" "+tag, ", and here are ", "a few more words ", "to end with.")}
	}
	switch results := r.Results(); {
	case len(results) > 0 && verb != look && strings.Contains(results[0], `"success"`):
		return say(promised)
	case len(results) > 0:
		return say("So much for")
	}
	switch verb {
	case look:
		return model.Reply{model.Call("reachy_move_head", `{"yaw":20}`)}
	case remind:
		return model.Reply{model.Call("cron", fmt.Sprintf(`{"action":"add","in":"%ds","text":"Time for %s."}`, 5+rand.N(40), tag))}
	case research:
		return model.Reply{model.Call("sessions_spawn", fmt.Sprintf(`{"task":"%s %s","label":%[2]q}`, work, tag))}
	case work:
		return append(model.Reply{model.Pause(rand.N(10 * time.Second))}, say("The result of")...)
	case recite:
		verse := model.Say(strings.Repeat("And so on. ", 1000))
		return append(say("The ballad of"), verse, verse, verse, verse, verse, verse, verse, verse)
	}
	return say("An answer to")
}
