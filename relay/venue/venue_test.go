package venue

import (
	"slices"
	"strings"
	"testing"
	"time"

	reachylink "github.com/reachylink/reachy-link"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
)

func testChannel() Channel {
	skills, _ := skill.Parse(reachylink.Skill)
	return Channel{AgentID: "robot", Tools: []string{"reachy_*", "cron", "sessions_*"}, Skills: skills, Zone: time.UTC}
}

func read(text string) (sheet Sheet, err error) {
	tree, err := settings.Parse([]byte(text))
	if err == nil {
		err = settings.Load(&sheet, tree, nil)
	}
	if err != nil {
		return sheet, err
	}
	return testChannel().Tidy(sheet)
}

func book(t *testing.T, file, console string) *Book {
	t.Helper()
	var sheets [2]Sheet
	for i, text := range []string{file, console} {
		var err error
		if sheets[i], err = read(text); err != nil {
			t.Fatal(err)
		}
	}
	return NewBook(testChannel(), sheets[0], sheets[1])
}

func TestARobotIsOverItsGroupsAndTheyOverTheDefaults(t *testing.T) {
	b := book(t, `{settings: {"@all": {maxVolume: 10, gentle: true}, "@a": {maxVolume: 20, persona: "guide", notes: "Whales."}, "@b": {maxVolume: 30}, Hall: {maxVolume: 40}}}`,
		`{settings: {"@all": {maxVolume: 15}, hall: {gentle: false, persona: "companion"}}}`)
	for want, place := range map[int]Place{15: {}, 20: {"x", []string{"a"}}, 30: {"x", []string{"a", "b"}}, 40: {"hall", []string{"a"}}} {
		if got := b.For(place); got.MaxVolume != want || got.Gentle != (want != 40) {
			t.Errorf("%v has the volume %d, from %v", place, got.MaxVolume, got.sources["maxVolume"])
		}
	}
	guide, hall := b.For(Place{"x", []string{"a"}}), b.For(Place{"hall", []string{"a"}})
	if guide != b.For(Place{"y", []string{"a", "other"}}) {
		t.Error("robots that are alike share no settings")
	}
	if guide.Commands.Allows("reachy_sleep") || !hall.Commands.Allows("reachy_sleep") || !strings.Contains(hall.Profile.Prompt, "Whales.") {
		t.Errorf("the guide has %q, and a robot with another persona %q", guide.Commands, hall.Commands)
	}
	if guide.Profile.AgentID == "robot" || hall.Profile.AgentID != "robot" {
		t.Errorf("the agents are %q and %q", guide.Profile.AgentID, hall.Profile.AgentID)
	}
}

func TestNoWildcardBringsRemindersOrTasksBack(t *testing.T) {
	for _, rule := range []string{"remindersAndTasks: false", "transcripts: false", "forgetVisitors: true"} {
		allow := book(t, `{settings: {"@all": {tools: ["*"], `+rule+`}}}`, `{}`).For(Place{}).Profile.Allow
		if allow.Allows("cron") || allow.Allows("sessions_spawn") || allow.Allows("exec") || !allow.Allows("reachy_dance") {
			t.Errorf("with %s it allows %q", rule, allow)
		}
	}
}

func TestNoVisitorCanSearchForAnEarlierOne(t *testing.T) {
	channel := testChannel()
	channel.Tools = []string{"*"}
	b := NewBook(channel, Sheet{Settings: map[Scope]Values{"hall": {"forgetVisitors": true}}}, Sheet{})
	if b.For(Place{Robot: "hall"}).Profile.Allow.Allows("memory_search") || !b.For(Place{}).Profile.Allow.Allows("memory_search") {
		t.Error("memory_search does not follow forgetVisitors")
	}
}

func TestTheRobotIsToldWhenNothingIsToBeStored(t *testing.T) {
	b := book(t, `{settings: {hall: {transcripts: false}}}`, `{}`)
	if b.For(Place{Robot: "hall"}).Rules.KeepsPictures() || !b.For(Place{}).Rules.KeepsPictures() {
		t.Error("the robot's album does not follow transcripts")
	}
}

func TestTheShippedPersonasPassTheirOwnChecks(t *testing.T) {
	if _, err := testChannel().Tidy(Sheet{Personas: shipped}); err != nil {
		t.Error(err)
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for values, want := range map[string]string{
		`greting: "Hi"`:               "the nearest is greeting",
		`maxVolume: 101`:              "maxVolume must be from 0 to 100",
		`tools: ["exec"]`:             "can only narrow",
		`tools: ["!cron"]`:            "cannot take a tool away",
		`actions: ["dnace"]`:          `the nearest is "reachy_dance"`,
		`dailyTurns: -1`:              "dailyTurns must be",
		`webhook: "ftp://s3cret"`:     "webhook must be an address",
		`timeZone: "Paris"`:           "timeZone",
		`quietHours: "6pm-9am"`:       "24-hour clock",
		`openingHours: "sat"`:         "sat has no times",
		`openingHours: "9:00-09:00"`:  "could be no time or all",
		`openingHours: "9:00-17:00"`:  "needs a timeZone",
		`dailyTurns: 5`:               "needs a timeZone",
		`persona: "giude"`:            `the nearest is "guide"`,
		`gentle: true, Gentle: false`: "set twice",
	} {
		sheet, err := read(`{settings: {hall: {` + values + `}}}`)
		if err == nil {
			err = NewBook(testChannel(), sheet, Sheet{}).NewFaults(NewBook(testChannel(), Sheet{}, Sheet{}))
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gave %v, want %s", values, err, want)
		}
	}
}

const typedHours = "Fri - Mon 9:00–12:30, 14:00-18:00 wednesday 22:00-02:00"

func TestHoursAreReadAsPeopleWriteThem(t *testing.T) {
	r := book(t, `{settings: {"@all": {timeZone: "Asia/Tokyo", openingHours: "`+typedHours+`"}}}`, `{}`).For(Place{})
	var open []string
	for _, moment := range []string{"03 09:00", "04 13:00", "04 17:59", "05 10:00", "06 10:00", "07 01:00"} { // the third is a Sunday
		if at, _ := time.Parse("2006-01-02 15:04 -07", "2027-01-"+moment+" +09"); r.Open(at) {
			open = append(open, moment)
		}
	}
	if !slices.Equal(open, []string{"03 09:00", "04 17:59", "07 01:00"}) {
		t.Errorf("it is open at %q", open)
	}
}

func FuzzHoursThatAreReadAreHoursToTheRobot(f *testing.F) {
	f.Add(typedHours)
	f.Add("0:00-24:00;;sun")
	f.Fuzz(func(t *testing.T, text string) {
		spans, _ := readHours(text)
		if _, err := (protocol.Hours{Zone: "UTC", Spans: spans}).Week(); err != nil {
			t.Errorf("%q gave %v", text, err)
		}
	})
}
