//go:build real

package voice

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/titanous/json5"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
)

const answer = "It is time for tea."

// recipe returns a relay with the settings that docs/voice.md prints under a heading, and its model.
func recipe(t *testing.T, heading string) (*rig.Relay, *model.Server) {
	page, err := os.ReadFile("../../../docs/voice.md")
	rig.Check(t, err)
	_, section, _ := strings.Cut(string(page), "\n### "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n#")
	block := regexp.MustCompile("(?s)```json5\n(.*?)```").FindStringSubmatch(section)
	if block == nil {
		t.Fatalf("docs/voice.md has no settings under %q", heading)
	}
	var printed rig.Settings
	rig.Check(t, json5.Unmarshal([]byte(block[1]), &printed))
	mind := model.New(func(*model.Request) model.Reply { return model.Reply{model.Say(answer)} })
	return rig.NewRelay(t, printed, rig.OpenAI(t, mind), rig.Settings{rig.RobotChannel + "auth.token": "a token for the robots"}), mind
}

// ask says something to a robot of the relay, and checks what the model gets.
func ask(t *testing.T, relay *rig.Relay, mind *model.Server, say, want string) *robot {
	relay.Start()
	r := startRobot(t, relay, "--token", "a token for the robots")
	r.Stderr.Await("hears through the relay")
	r.room.Make(spoken(t, "rms", say))
	r.Stdout.Await(answer)
	if got := mind.Requests()[0].UserText(); !strings.Contains(got, want) {
		t.Errorf("the model was asked %q, want %q", got, want)
	}
	return r
}

func TestTheFullyLocalRecipe(t *testing.T) {
	t.Parallel()
	relay, mind := recipe(t, "Fully local")
	ask(t, relay, mind, "hey reachy, what time is it", "what time is it").awaitSpeech(answer)
}

func TestTheHostedRecipe(t *testing.T) {
	t.Parallel()
	relay, mind := recipe(t, "Hosted")
	service := &hosted{t: t, key: "sk-for-the-test", transcript: "What time is it?"}
	relay.Env = append(relay.Env, service.start()...)
	r := ask(t, relay, mind, "what time is it", service.transcript)
	r.Eventually("aplay to play the service's sound, at its own length and pitch", func() bool { return isHostedTone(r.sound()) })
	if said := service.input.Load(); said != answer {
		t.Errorf("the service was asked to say %q", said)
	}
}
