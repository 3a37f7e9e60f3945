//go:build real

package console_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/reachylink/reachy-link/e2e/browser"
	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/protocol"
)

// eyes is an expression for where the likeness's dark lenses are across the canvas, from -0.5 to 0.5.
const eyes = `((canvas) => {
	const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
	let [sum, found] = [0, 0];
	for (let i = 0; i < data.length; i += 4) {
		if (data[i + 3] === 255 && data[i] < 20) [sum, found] = [sum + ((i / 4) % width), found + 1];
	}
	return sum / found / width - 0.5;
})(document.querySelector(".likeness"))`

func TestAnOperatorTalksToSteersAndStopsARobot(t *testing.T) {
	s := newSite(t)
	edge := s.startRobot("kitchen")
	page := s.signIn("--robot", "kitchen")
	page.See("h1", "kitchen")
	page.See(".plot", "°C")
	if address := browser.Eval[string](page, "location.href"); strings.Contains(address, "rll_") {
		t.Errorf("the secret is still in %s", address)
	}

	// A conversation, with a tool, a picture and its timing, which the likeness follows.
	page.Type(".entry input", "look right\r")
	page.See(".tool.done", "Move head")
	page.See(".bubble.robot", "right")
	page.See(".timing", "tools")
	page.Await(eyes + " < -0.03")
	page.Click(".tries button", "What do you see?")
	page.Await(`document.querySelector(".turn img")?.naturalWidth > 0`)
	edge.Type("look left")
	page.See(".bubble.user", "look left")
	page.Await(eyes + " > 0.03")
	page.See(".bubble.robot", "left")
	page.Click(".segments button", "Make it say")
	page.Type(".entry input", "Dinner is ready.\r")
	edge.Stdout.Await("Dinner is ready.")
	review(t, page, "robot")

	// A loaded machine may hold a drag up past its lease, and then it must move nothing; a person would drag again.
	rig.Eventually(t, "the head to follow a drag", func() bool {
		x, y := page.Centre(".steerable", "")
		page.Do(chromedp.DragAndDropXY(x+40, y, x-40, y))
		return statusOf(t, edge).Position.Yaw < -10
	})
	page.See(".hold", "You have the controls")
	rig.Eventually(t, "the head to follow the keys", func() bool {
		page.Do(chromedp.Focus(".steerable"), chromedp.KeyEvent(kb.ArrowDown))
		return statusOf(t, edge).Position.Pitch > 10
	})
	page.Click("button", "Nod")
	page.See(".tool", "nod, by admin")
	page.Do(chromedp.Focus("input[type=range]"), chromedp.KeyEvent(kb.Home))
	page.See(".tool.done", "level 0")

	// A second operator cannot move it meanwhile, but can stop it.
	s.AddOperator("guard")
	other := s.signIn("guard", "--robot", "kitchen")
	other.See(".bubble.robot", "Dinner is ready.")
	page.Do(chromedp.Focus(".steerable"), chromedp.KeyEvent(kb.ArrowUp))
	other.Await(browser.Find(".hold", "admin has the controls") + " && " + browser.Find("button:disabled", "Nod"))
	other.Click(".emergency", "")
	page.See(".banner", "pressed by guard")
	if got := statusOf(t, edge).Motors; got != "stopped" {
		t.Errorf("the motors are %s", got)
	}
	other.Close()
	page.Click("button", "Run the doctor")
	page.See(".findings .fault", "Motors")
	page.Click("summary", "Recent log")
	page.See(".log", "Connected")
	review(t, page, "stopped")
	page.Click("button", "Clear the stop")
	page.See(".name", "Asleep")
	if got := browser.Eval[string](page, `fetch(document.querySelector("a[download]").href).then((r) => r.text())`); !strings.Contains(got, "Connected") || strings.Contains(got, "Dinner") {
		t.Errorf("the diagnostics are %s", got)
	}

	// The page says when it is cut off, and heals.
	s.Stop()
	page.See(".banner", "cannot be reached")
	s.Start()
	page.See(".name", "Asleep")
	page.See(".bubble.robot", "Dinner is ready.")
	page.Click("button", "Erase")
	page.Click("dialog button", "Erase")
	page.See(".nothing", "Nothing has been said")
	if got := browser.Eval[string](page, unusedControls); got != "steer release" {
		t.Errorf("just before and after 20 s unused, the page last sent: %s", got)
	}
}

// unusedControls takes the controls on a false clock, and gives the last message at two later times.
const unusedControls = `(async () => {
	const { Helm } = await import(new URL("helm.js", document.querySelector("script").src));
	let now = 0, last;
	performance.now = () => now;
	new Helm(({ type }) => (last = type), new AbortController().signal).take();
	const at = (time) => new Promise((done) => ((now = time), setTimeout(() => done(last), 150)));
	return (await at(19_999)) + " " + (await at(20_001));
})()`

func TestAViewerIsRefusedEveryControl(t *testing.T) {
	s := newSite(t)
	edge := s.startRobot("kitchen")
	token := s.AddOperator("guest", "--role", "viewer")
	page := s.browser.Open(t, s.Console+"/#/robots/kitchen")
	page.Type("input", "rlt_guest_WRONG\r")
	page.See("[role=alert]", "wrong")
	review(t, page, "signin")
	page.Do(chromedp.Reload())
	page.Type("input", token+"\r")
	page.See(".plot", "°C")
	review(t, page, "viewer")

	if usable := browser.Eval[[]string](page, `[...document.querySelectorAll("main :is(button, input, select, .steerable):not(:disabled, .video *)")]
		.filter((e) => e.checkVisibility()).map((e) => e.innerText)`); len(usable) != 1 || usable[0] != "Read aloud" {
		t.Errorf("a viewer can use %q", usable)
	}
	// Hiding them is a courtesy. The relay is what refuses.
	for _, order := range []string{"commands", "say", "messages", "stop", "clear-stop", "doctor"} {
		if got := browser.Eval[int](page, fmt.Sprintf(`fetch("/api/robots/kitchen/%s", {method: "POST"}).then((r) => r.status)`, order)); got != 403 {
			t.Errorf("%s gave a viewer %d", order, got)
		}
	}
	refusal := browser.Eval[string](page, `new Promise((done) => {
		const feed = new WebSocket("ws://" + location.host + "/api/robots/kitchen/feed");
		feed.onmessage = ({ data }) => {
			const { pose, error } = JSON.parse(data);
			if (pose) feed.send(JSON.stringify({ type: "steer", seen: pose.at, head: { yaw: 40 } }));
			if (error) done(error);
		};
	})`)
	if got := statusOf(t, edge); !strings.Contains(refusal, "role") || got.Motors != "asleep" || math.Abs(got.Position.Yaw) > 5 {
		t.Errorf("steering was answered with %q, and the robot is %+v", refusal, got)
	}

	s.command("operators", "revoke", "guest")
	page.See("[role=alert]", "session has ended")
}

func TestWhatOthersWroteStaysText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><b>bold</b>`
	s := newSite(t)
	robot := rig.Dial(t, s.URL)
	robot.Send(protocol.Hello{SessionID: markup, Features: []protocol.Feature{protocol.FeatureTelemetry}})
	rig.Await[protocol.Welcome](robot)
	robot.Send(protocol.Vitals{Mode: markup, Faults: []protocol.Fault{{Problem: markup, Remedy: markup}}})
	robot.Act = func(protocol.RobotCommand) any {
		return protocol.Outcome{Status: protocol.StatusError, Message: markup}
	}

	page := s.signIn()
	page.See(".health", markup)
	page.Click("td a", markup)
	page.See(".banner", markup)
	robot.Say(markup)
	run := rig.All[protocol.StreamEnd](robot.Say("look left"))[0].RunID
	robot.Send(protocol.TurnTiming{RunID: run, Stages: []protocol.Stage{{Name: markup, Millis: 400}, {Name: "synthesis", Millis: 100}}})
	page.See(".bubble.user", markup)
	page.See(".tool.failed", markup)
	page.See(".timing", "500 ms to the first sound")
	review(t, page, "markup")
	if n := browser.Eval[int](page, `document.querySelectorAll("b, [onerror]").length`); n > 0 {
		t.Errorf("%d elements were made from text", n)
	}
}

// Chromium has no voice on a server, so this one is played by a script.
func TestRepliesAreReadOnlyByALocalVoice(t *testing.T) {
	s := newSite(t)
	s.startRobot("demo")
	page := s.signIn("--robot", "demo")
	page.See(".facts", "simulated")
	page.Await(`window.spoken = [], window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text } },
		Object.assign(speechSynthesis, {
			getVoices: () => [{ name: "cloud", lang: "en", default: true }, { name: "local", lang: "en", localService: true }],
			speak: ({ text, voice }) => spoken.push(voice.name + ": " + text),
		})`)
	page.See("[aria-pressed=true]", "Read aloud")
	page.Click(".tries button", "Hello!")
	page.Await(`spoken.join() === "local: Hello!"`)
}
