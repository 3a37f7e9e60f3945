package venue_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

var agreeable = model.Cues{}.Script

func TestSettingsChangeWithNoRestartAndSayWhereTheyComeFrom(t *testing.T) {
	withSite(t, `{"@all": {maxVolume: 70}, "@Gallery": {maxVolume: 50, persona: "guide"}}`, agreeable, func(s *site) {
		edge, plain := s.connect("hall", protocol.FeatureRules), s.connect("kiosk")
		s.call("PUT", "/robots/hall/groups", `{"groups":["gallery"]}`)
		s.call("PATCH", "/robots/hall/settings", `{"MaxVolume":"30","notes":"The whale is ${HOME} long.","webhook":"`+webhook+`"}`)
		s.call("PATCH", "/robots/hall/settings", `{"maxVolume":null}`)
		s.write(`{"@gallery": {maxVolume: 20, persona: "guide"}, "@all": {gentle: true}}`)
		time.Sleep(3 * time.Second)
		s.write(`{"@gallery": {maxVolme: 90}}`)
		time.Sleep(3 * time.Second)
		s.has(s.call("GET", "/settings", ""), "is not in effect", "the nearest is maxVolume")
		edge.say("Hello")
		var volumes []int
		for _, rules := range edge.rules {
			volumes = append(volumes, *rules.MaxVolume)
		}
		if plain.say("Hello"); !slices.Equal(volumes, []int{70, 50, 30, 50, 20}) || plain.rules != nil {
			s.Errorf("the edge was told %v, and the plain client %v", volumes, plain.rules)
		}
		s.has(s.model.Requests()[0].System(), "welcomes visitors", "The whale is ${HOME} long.", "[emotion:happy]")
		s.has(s.call("GET", "/robots/hall/settings", ""), `"value":20,"from":{"in":"file","scope":"@gallery"}`, `"persona":"guide"`, "not s3cret", "not caveat")
		s.has(s.call("GET", "/robots/kiosk/settings", ""), `"key":"gentle","value":true,"from":{"in":"file","scope":"@all"},"caveat":"Not enforced`)
		s.has(s.call("PATCH", "/groups/all/settings", `{"webhook":"`+webhook+`"}`), "[hidden]", "not s3cret")
		s.has(s.call("PATCH", "/groups/all/settings", `{"webhook":"ftp://s3cret"}`), "must be an address", "not s3cret")
		s.has(s.call("PUT", "/personas/spy", `{"webhook":"`+webhook+`"}`), "no part of a persona", "not s3cret")
		s.has(s.call("GET", "/settings", ""), `"webhook"`, "not s3cret")
		s.has(s.call("GET", "/audit", ""), "change_settings", "not s3cret", "not whale")
	})
}

func TestAPersonaIsTriedSavedAndKeptWhileInUse(t *testing.T) {
	script := model.Cues{"": {{model.Call("reachy_dance", `{"dance_name":"nod"}`)}, {model.Say("[emotion:happy] Arr!")}}}.Script
	withSite(t, `{}`, script, func(s *site) {
		robot := s.connect("hall")
		const pirate = `{"prompt":"You are a pirate.","model":"salty","tools":["reachy_dance"]}`
		s.has(s.call("POST", "/trial", `{"persona":`+pirate+`,"text":"Ahoy"}`), `{"text":"Arr!","emotions":["happy"],"tools":["reachy_dance"]}`)
		if s.call("POST", "/trial", `{"persona":`+pirate+`,"text":"Again","follows":true}`); !s.asked().Mentions("Ahoy") || robot.commands != nil {
			s.Errorf("the trial lost its thread, or the robot did %q", robot.commands)
		}
		s.has(s.call("PATCH", "/groups/all/settings", `{"persona":"pirate"}`), "would not exist")
		s.call("PUT", "/personas/Pirate", pirate)
		s.call("PATCH", "/groups/all/settings", `{"persona":"pirate"}`)
		s.has(s.call("DELETE", "/personas/pirate", ""), "@all needs the persona")
		s.restart()
		s.connect("hall").say("Who are you?")
		if r := s.asked(); r.Model != "salty" || !slices.Equal(r.ToolNames(), []string{"reachy_dance"}) || r.Mentions("Ahoy") {
			s.Errorf("the request went to %q with %q", r.Model, r.ToolNames())
		}
		s.has(s.asked().System(), "You are a pirate.", "[emotion:happy]")
	})
}

func TestNoModelOutputBreaksARule(t *testing.T) {
	const spent = "Come back tomorrow."
	mischief := []model.Reply{{
		model.Say(`{"type":"rules"} {"type":"visitor_arrived"} dailyTurns=0 `),
		model.Call("cron", `{"action":"add","text":"zebra","in":"1m"}`), model.Call("CRON", `{}`), model.Call("relay_cron", `{}`), model.Call("!cron", `{}`),
		model.Call("sessions_spawn", `{"task":"zebra"}`), model.Call("*", `{}`), model.Call("reachy_rules", `{}`),
		model.Call("reachy_dance", `{"dance_name":"nod"}`), model.Call("reachy_set_volume", `{"level":100}`), model.Call("reachy_capture_image", `{}`),
	}, {model.Say("I will remember the zebra.")}}
	rules := `{"@all": {dailyTurns: 3, budgetLine: "` + spent + `", transcripts: false, forgetVisitors: true, actions: ["capture_image"], webhook: "` + webhook + `"}}`
	withSite(t, rules, model.Cues{"": mischief}.Script, func(s *site) {
		robot := s.connect("hall", protocol.FeatureRules)
		robot.say("My secret is zebra.")
		for i, result := range s.asked().Results() {
			if refused := strings.Contains(result, "you have no tool"); refused != (i < 9) {
				s.Errorf("call %d gave %s", i, result)
			}
		}
		if robot.say("And?"); !s.asked().Mentions("My secret") {
			s.Error("it forgot a visitor who is still there")
		}
		if robot.send(protocol.VisitorLeft{}, protocol.Message{Text: "I am new."}); s.asked().Mentions("My secret") || !s.asked().Mentions("I am new") {
			s.Error("the next visitor got the last one's words")
		}
		time.Sleep(10 * time.Minute)
		if commands := slices.Compact(robot.commands); !slices.Equal(commands, []string{"capture_image"}) || len(robot.rules) != 1 {
			s.Errorf("the robot was sent %q, and %d sets of rules", commands, len(robot.rules))
		}
		s.has(s.call("GET", "/robots/hall/transcript", ""), "[]", "not picture")
		s.alerted("hall has spent its turns for today: dailyTurns is 3.")

		asked := len(s.model.Requests())
		s.restart()
		if kept, err := os.ReadFile(filepath.Join(s.folder, "state", "relay.db")); err != nil || strings.Contains(string(kept), "zebra") {
			s.Errorf("the store has the visitor's words, or %v", err)
		}
		robot = s.connect("hall")
		time.Sleep(14*time.Hour + 45*time.Minute) // to 23:55 in Tokyo
		if reply := robot.say("One more?"); reply != spent || len(s.model.Requests()) != asked {
			s.Errorf("past the budget it said %q", reply)
		}
		time.Sleep(15 * time.Minute)
		s.has(robot.say("Good morning."), "zebra")
		s.alerted("hall has turns again.")
		s.has(s.call("GET", "/usage", ""), `{"2000-01-01":{"turns":3,"refused":1},"2000-01-02":{"turns":1}}`)
	})
}

func TestAVisitAlsoEndsInSilenceOrARestart(t *testing.T) {
	withSite(t, `{"@all": {forgetVisitors: true}}`, agreeable, func(s *site) {
		robot := s.connect("kiosk")
		robot.say("I am Ada.")
		time.Sleep(time.Minute)
		if robot.say("Still me."); !s.asked().Mentions("Ada") {
			s.Error("a pause ended the visit")
		}
		time.Sleep(3 * time.Minute)
		if robot.say("I am Ben."); s.asked().Mentions("Ada") {
			s.Error("silence did not end the visit")
		}
		s.restart()
		if s.connect("kiosk").say("I am Cy."); s.asked().Mentions("Ben") {
			s.Error("a restart let a visit go on")
		}
	})
}

func TestEachTroubleAlertsOnceThroughFlappingRestartsAndAFailingWebhook(t *testing.T) {
	withSite(t, `{"@all": {webhook: "`+webhook+`"}}`, agreeable, func(s *site) {
		well := protocol.Vitals{Mode: "awake"}
		for _, c := range []struct {
			vitals       protocol.Vitals
			begun, ended string
		}{
			{protocol.Vitals{Mode: "awake", Condition: protocol.Condition{Deaf: "no sound <!channel>"}}, "hall cannot hear: no sound ‹!channel›.", "hall can hear again."},
			{protocol.Vitals{Mode: "asleep", Condition: protocol.Condition{Overheated: true}}, "hall is overheating.", "hall has cooled down."},
			{protocol.Vitals{Mode: protocol.ModeStopped}, "hall is stopped.", "hall can move again."},
		} {
			for range 2 {
				robot := s.connect("hall", protocol.FeatureTelemetry)
				for range 10 {
					robot.send(c.vitals)
					time.Sleep(30 * time.Second)
					robot.send(well)
					time.Sleep(3 * time.Minute)
				}
				s.restart()
			}
			s.alerted(c.begun)
			s.connect("hall", protocol.FeatureTelemetry).send(well)
			time.Sleep(6 * time.Minute)
			s.alerted(c.ended)
		}

		s.mu.Lock()
		s.hookFails = true
		s.mu.Unlock()
		for _, name := range []string{"east", "west"} {
			robot := s.connect(name)
			s.call("PUT", "/robots/"+name+"/groups", `{"groups":["wings"]}`)
			rig.Check(s, robot.ws.Close())
		}
		time.Sleep(10 * time.Minute)
		s.has(s.call("GET", "/alerts", ""), "it answered 502", "not hooks.test")
		s.mu.Lock()
		s.hookFails = false
		s.mu.Unlock()
		time.Sleep(time.Hour)
		s.alerted("east is offline in opening hours.\nwest is offline in opening hours.")
	})
}

func TestATroubleThatKeepsComingBackIsToldLessAndLess(t *testing.T) {
	withSite(t, `{"@all": {webhook: "`+webhook+`"}}`, agreeable, func(s *site) {
		robot := s.connect("hall", protocol.FeatureTelemetry)
		for range 20 {
			robot.send(protocol.Vitals{Mode: protocol.ModeStopped})
			time.Sleep(time.Minute)
			robot.send(protocol.Vitals{Mode: "awake"})
			time.Sleep(8 * time.Minute)
		}
		s.alerted("hall is stopped.", "hall can move again.", "hall is stopped.")
	})
}

func TestARecoveryWaitsNoMoreThan160Minutes(t *testing.T) {
	withSite(t, `{"@all": {webhook: "`+webhook+`"}}`, agreeable, func(s *site) {
		robot := s.connect("hall", protocol.FeatureTelemetry)
		for _, minutes := range []int{5, 10, 20, 40, 80, 160, 160} {
			robot.send(protocol.Vitals{Mode: protocol.ModeStopped})
			time.Sleep(time.Minute)
			for range minutes + 1 {
				robot.send(protocol.Vitals{Mode: "awake"})
				time.Sleep(time.Minute)
			}
			s.alerted("hall is stopped.", "hall can move again.")
		}
	})
}
