package offline_test

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/agenttest"
	"github.com/reachylink/reachy-link/relay/agent/offline"
)

func ask(t *testing.T, relay *agenttest.Relay, turn agent.Turn) (said, commands string) {
	t.Helper()
	var reply agenttest.Reply
	if err := offline.New(relay.Host()).Reply(t.Context(), turn, &reply); err != nil {
		t.Fatal(err)
	}
	return reply.Said, strings.Join(relay.Commands(), " ")
}

func TestCommands(t *testing.T) {
	const left, right = `move_head{"yaw":30}`, `move_head{"yaw":-30}`
	for text, want := range map[string]string{
		"look left":                             left,
		"Hey Reachy, could you LOOK LEFT?":      left,
		"turn your head to the right please":    right,
		"look a bit up":                         `move_head{"pitch":-10}`,
		"look down 12 degrees":                  `move_head{"pitch":12}`,
		"look all the way right":                `move_head{"yaw":-45}`,
		"look up and to the left":               `move_head{"pitch":-20,"yaw":30}`,
		"look left and right":                   left + " " + right,
		"look left, then up":                    left + ` move_head{"pitch":-20}`,
		"follow me":                             `follow_faces{"enabled":true}`,
		"stop watching me":                      `follow_faces{"enabled":false}`,
		"look at me":                            `move_head{}`,
		"tilt your head left":                   `move_head{"roll":-15}`,
		"lower your left antenna":               `move_antennas{"left":150}`,
		"antennas up":                           `move_antennas{"left":0,"right":0}`,
		"be happy":                              `play_emotion{"emotion":"happy"}`,
		"look scared":                           `play_emotion{"emotion":"fear"}`,
		"look left and do the lobster":          left + ` dance{"dance_name":"lobster"}`,
		"look around":                           `dance{"dance_name":"curious_look"}`,
		"volume 30":                             `set_volume{"level":30}`,
		"turn the volume down to 20%":           `set_volume{"level":20}`,
		"volume -5":                             `set_volume{"level":"-5"}`,
		"louder":                                `set_volume{"level":"+10"}`,
		"turn down the volume by 25":            `set_volume{"level":"-25"}`,
		"What do you see?":                      `capture_image{}`,
		"stop!":                                 `stop_moving{}`,
		"go to sleep":                           `sleep{}`,
		"wake up":                               `wake{}`,
		"turn your body to the right":           `turn_body{"yaw":-60}`,
		"be quiet":                              `stop_conversation{}`,
		"you can talk again":                    `resume_conversation{}`,
		"how are you":                           `status{}`,
		"no, look right":                        right,
		"don't dance but look left":             left,
		"don’t look left, look right instead":   right,
		"look left, not right":                  left,
		"don't dance":                           "",
		"do not look left or dance":             "",
		"never look left and dance":             "",
		"please don't nod, wiggle or celebrate": "",
		"if I clap, dance":                      "",
		"I left my keys":                        "",
		"that's right":                          "",
		"look up the weather":                   "",
		"I am sad":                              "",
		"look left 90":                          "",
		".":                                     "",
		strings.Repeat("nod, ", 13):             "",
	} {
		if said, got := ask(t, new(agenttest.Relay), agenttest.Turn("c", text)); got != want {
			t.Errorf("%q ran %q and said %q; want %q", text, got, said, want)
		}
	}
	if _, got := ask(t, new(agenttest.Relay), agenttest.Turn("c", "look left and dance")); !strings.HasPrefix(got, left+" dance{") {
		t.Errorf("ran %q", got)
	}
}

func TestRepliesTellWhatHappened(t *testing.T) {
	success := agent.Result{Text: `{"ok":true}`}
	for _, c := range []struct {
		text   string
		result agent.Result
		want   string
	}{
		{"look up and left and nod", success, "[emotion:happy] I looked up and left. That was my nod dance."},
		{"nod and fly", success, "I didn't understand the rest."},
		{"write a poem", success, "I'm not a language model"},
		{"don't dance", success, "I won't."},
		{"look left 90", success, "yaw must be from -45 to 45"},
		{"look left and dance", agent.Refusal(errors.New("motors off")), "[emotion:sad] That didn't work: motors off. I skipped the rest."},
		{"nod", agent.Refusal(errors.New("[emotion:happy]")), "(emotion:happy)"},
		{"nod", agent.Result{Text: `{"status":"unconfirmed"}`}, "did not confirm"},
		{"louder", agent.Result{Text: `{"volume":60}`}, "The volume is 60 percent."},
		{"take a photo", agent.Result{Text: `{}`, Image: new(protocol.Image)}, "I took a picture"},
		{"take a photo", success, "sent no picture"},
	} {
		relay := &agenttest.Relay{Robot: func(context.Context, string) agent.Result { return c.result }}
		if said, _ := ask(t, relay, agenttest.Turn("c", c.text)); !strings.Contains(said, c.want) {
			t.Errorf("%q: said %q, want %q", c.text, said, c.want)
		}
	}
}

func TestOnlyTheProfilesToolsAreUsed(t *testing.T) {
	turn := agenttest.Turn("c", "look left")
	turn.Profile.Tools = nil
	if said, commands := ask(t, new(agenttest.Relay), turn); commands != "" || !strings.Contains(said, "no move head tool") {
		t.Errorf("ran %q and said %q", commands, said)
	}
}

func TestNoCommandFollowsAnAbort(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	relay := &agenttest.Relay{Robot: func(context.Context, string) agent.Result {
		cancel()
		return agent.Result{Text: "{}"}
	}}
	err := offline.New(relay.Host()).Reply(ctx, agenttest.Turn("c", "look left and dance"), new(agenttest.Reply))
	if !errors.Is(err, context.Canceled) || len(relay.Commands()) != 1 {
		t.Errorf("got %v after %q", err, relay.Commands())
	}
}

func FuzzReply(f *testing.F) {
	for _, seed := range []string{"look up and left 20", "antennas 1.2.3", "volume +", "don't & no", "\xff", "[emotion:sad]", "antennas " + strings.Repeat("9", 400)} {
		f.Add(seed)
	}
	tagged := regexp.MustCompile(`^\[emotion:[a-z]+\] [^\[]+$`)
	f.Fuzz(func(t *testing.T, text string) {
		if said, _ := ask(t, new(agenttest.Relay), agenttest.Turn("c", text)); !tagged.MatchString(said) {
			t.Errorf("said %q", said)
		}
	})
}
