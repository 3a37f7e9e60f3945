package openai_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/agenttest"
)

func spawn(task string) model.Step {
	return model.Call("sessions_spawn", fmt.Sprintf(`{"task":%q,"label":%q}`, task, strings.ToUpper(task)))
}

func after(d time.Duration, text string) []model.Reply {
	return []model.Reply{{model.Pause(d), model.Say(text)}}
}

func TestTasksRunBesideTheConversationAndKeepTheirOwnResults(t *testing.T) {
	cues := model.Cues{
		"research": {{spawn("tides"), spawn("moons")}, done},
		"tides":    after(time.Minute, "High at noon."), "moons": after(time.Second, "<think>count</think>Mars has two."),
	}
	inWorld(t, cues.Script, func(w *world) {
		reply := w.say("research")
		w.expectContains(list(reply.Events), "task TIDES", "task MOONS")
		expect(w, "meanwhile", w.say("hello").Said, "OK.")
		expect(w, "early notices", len(w.relay.Notices()), 0)

		pass(2 * time.Minute)
		var got []string
		for _, n := range w.relay.Notices() {
			got = append(got, fmt.Sprintf("%d %s %s", slices.Index(reply.Tasks, n.TaskID), n.Outcome, n.Text))
		}
		expect(w, "notices", list(got), "1 ok Mars has two.; 0 ok High at noon.")
		w.say("what did you find?")
		expect(w, "in the history", w.lastRequest().Mentions("High at noon.") && w.lastRequest().Mentions("Mars has two."), true)

		w.restart()
		expect(w, "notices after a restart", len(w.relay.Notices()), 2)
	})
}

func TestATaskThatDoesNotSucceedIsReported(t *testing.T) {
	for outcome, c := range map[agent.Outcome]struct {
		reply model.Reply
		then  func(*world)
	}{
		agent.OutcomeError:       {model.Reply{model.Status(401, token)}, func(*world) {}},
		agent.OutcomeTimeout:     {model.Reply{model.Pace(time.Minute), model.Say(strings.Split("a very long answer", "")...)}, func(*world) { pass(time.Hour) }},
		agent.OutcomeInterrupted: {model.Reply{model.Stall()}, (*world).restart},
	} {
		t.Run(string(outcome), func(t *testing.T) {
			inWorld(t, model.Cues{"research": {{spawn("tides")}, done}, "tides": {c.reply}}.Script, func(w *world) {
				id := w.say("research").Tasks[0]
				pass(time.Second)
				c.then(w)
				notices := w.relay.Notices()
				if len(notices) != 1 || notices[0].TaskID != id || notices[0].Outcome != outcome || !strings.Contains(notices[0].Text, "TIDES") {
					w.Errorf("got %+v", notices)
				}
			})
		})
	}
}

func TestATaskStartsAgainAfterACutButHasNoBodyAndNoTasks(t *testing.T) {
	work := inTurn(model.Reply{model.Say("Half"), model.Cut()}, model.Reply{lookLeft, spawn("deeper")})
	script := func(r *model.Request) model.Reply {
		if r.UserText() == "tides" {
			return work(r)
		}
		return model.Cues{"": {{spawn("tides")}, done}}.Script(r)
	}
	inWorld(t, script, func(w *world) {
		w.say("research")
		pass(time.Minute)
		expect(w, "refusals", strings.Count(list(w.lastRequest().Results()), "no tool named"), 2)
		expect(w, "commands", len(w.relay.Commands()), 0)
		expect(w, "result", w.relay.Notices()[0].Text, "Done.")
	})
}

func TestTasksAreBoundedInNumber(t *testing.T) {
	cues := model.Cues{"research": {{spawn("tides"), spawn("tides"), spawn("tides")}, done}, "tides": after(time.Minute, "Noon.")}
	inWorld(t, cues.Script, func(w *world) {
		w.settings.Tasks.Max, w.settings.Tasks.MaxPerConversation = 3, 2
		w.restart()
		expect(w, "of one conversation", len(w.say("research").Tasks), 2)
		expect(w, "of the next", len(w.answer(agenttest.Turn("other", "research")).Tasks), 1)
		pass(2 * time.Minute)
		expect(w, "once they have ended", len(w.say("research").Tasks), 2)
	})
}

func TestAReminderIsAnnouncedAcrossARestartAndRemembered(t *testing.T) {
	inWorld(t, model.Cues{"remind": {{model.Call("cron", `{"action":"add","in":"10m","text":"Tea is ready."}`)}, done}}.Script, func(w *world) {
		w.say("remind me")
		w.restart()
		pass(9 * time.Minute)
		expect(w, "early notices", len(w.relay.Notices()), 0)
		pass(time.Minute)
		expect(w, "notice", w.relay.Notices()[0].Text, "Tea is ready.")
		w.say("what?")
		messages := w.lastRequest().Messages
		expect(w, "last thing said", messages[len(messages)-2].Content.Text, "Tea is ready.")
	})
}

func TestATaskWaitsForItsAcknowledgement(t *testing.T) {
	cues := model.Cues{"research": {{spawn("tides")}, {model.Pause(time.Second), model.Say("On it.")}}, "tides": after(0, "Noon.")}
	inWorld(t, cues.Script, func(w *world) {
		w.say("research")
		pass(time.Second)
		expect(w, "the last request", w.lastRequest().UserText(), "tides")
		w.say("well?")
		messages := w.lastRequest().Messages
		expect(w, "the last thing said", messages[len(messages)-2].Content.Text, "Noon.")
	})
}

func TestATaskHasThirtyRoundsAndWaitsTwoMinutesForABusyModel(t *testing.T) {
	busy := func(seconds string) model.Reply {
		return model.Reply{model.Header("Retry-After", seconds), model.Status(429, "")}
	}
	for name, c := range map[string]struct {
		reply    model.Reply
		requests int
	}{
		"rounds":             {model.Reply{lookLeft}, 30 + 1},
		"one wait that fits": {busy("110"), 2},
		"none that fits":     {busy("121"), 1},
	} {
		inWorld(t, func(r *model.Request) model.Reply {
			if r.UserText() == "tides" {
				return c.reply
			}
			return model.Cues{"": {{spawn("tides")}, done}}.Script(r)
		}, func(w *world) {
			w.say("research")
			pass(5 * time.Minute)
			expect(w, name, len(w.model.Requests())-2, c.requests)
			expect(w, name, w.relay.Notices()[0].Outcome, agent.OutcomeError)
		})
	}
}
