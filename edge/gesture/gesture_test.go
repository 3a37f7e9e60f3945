package gesture

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	reachylink "github.com/reachylink/reachy-link"
	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
)

const bow = "// A bow.\n{\n  steps: [\n    { seconds: 0.5, pitch: 20, antennas: 60 },\n    { repeat: 2, steps: [{ seconds: 0.3, yaw: 5 }, { seconds: 0.3, yaw: -5 }] },\n  ],\n}\n"

func write(t *testing.T, text string, path ...string) {
	t.Helper()
	file := filepath.Join(path...)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func own(t *testing.T, file, text string) (*Gesture, error) {
	t.Helper()
	library := Library{Folder: t.TempDir()}
	write(t, text, library.Folder, "dances", file)
	return library.Find(Dances, "bow")
}

func TestTheBuiltInGesturesAreThoseThatTheToolsOffer(t *testing.T) {
	tools, err := skill.Parse(reachylink.Skill)
	if err != nil {
		t.Fatal(err)
	}
	dance, _ := tools.Find("reachy_dance")
	for kind, offered := range map[Kind][]string{Emotions: protocol.Emotions, Dances: dance.Params[0].Choices} {
		if names := (Library{}).Names(kind); !slices.Equal(names, slices.Sorted(slices.Values(offered))) {
			t.Errorf("%s: have %v, offer %v", kind, names, offered)
		}
	}
}

func TestAPathPassesThroughItsStepsAndNeverOvershoots(t *testing.T) {
	g, err := own(t, "bow.json5", bow)
	if err != nil {
		t.Fatal(err)
	}
	if at := g.At(500 * time.Millisecond); (at.Pitch-20*hw.Degree).Abs() > 1e-9 || (at.RightAntenna-60*hw.Degree).Abs() > 1e-9 {
		t.Errorf("the first step ends at %+v", at)
	}
	for at := time.Duration(0); at < g.Length(); at += time.Millisecond {
		if p := g.At(at); p.Yaw.Abs() > 5.001*hw.Degree || p.Pitch > 20.001*hw.Degree || p.Pitch < 0 {
			t.Fatalf("at %v: %+v", at, p)
		}
	}
	if end := g.At(g.Length() - time.Millisecond); axis.Apart(end, hw.Pose{}, 0.01) != 0 {
		t.Errorf("it ends at %+v", end)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, _ := own(t, "bow.json5", bow)
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(bow)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for _, saved := range [][2]string{
		{"bow.json5", strings.ReplaceAll(bow, "\n", "\r\n")},
		{"bow.json5", strings.ReplaceAll(bow, "\n", "\r")},
		{"bow.json5", "\ufeff" + bow},
		{"bow.json5", wide},
		{"bow.json5", strings.ToUpper(bow)},
		{"bow.json5", strings.ReplaceAll(bow, " ", " \t ")},
		{"Bow.JSON", bow},
	} {
		if got, err := own(t, saved[0], saved[1]); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.60q: got %v, %v", saved, got, err)
		}
	}
}

func TestABadFileNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                      "steps must be a list",
		"{ steps: [\n{ seconds: 1 } }":                          "line 2",
		"{ steps: [{ seconds: 1, pitsh: 3 }] }":                 `step 1: "pitsh" is not a key; the nearest is pitch`,
		"{ steps: [{ pitch: 3 }] }":                             "seconds must be a number",
		"{ steps: [{ seconds: 1, z: NaN }] }":                   "z must be a number",
		"{ steps: [{ seconds: 1, z: 1, Z: 2 }] }":               "z is given twice",
		"{ steps: [{ seconds: 1, left: 1, antennas: 2 }] }":     "antennas or left",
		"{ steps: [{ repeat: 100, steps: [{ seconds: 1 }] }] }": "longer than 30s",
		"{ steps: [{ repeat: 2, steps: [{ repeat: 2, steps: [{seconds: 1}] }] }] }": "cannot hold another",
	} {
		if _, err := own(t, "bow.json5", text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "bow.json5") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestANumberMayBeInQuotes(t *testing.T) {
	if g, err := own(t, "bow.json5", `{ steps: [{ seconds: "0.5", pitch: " 20" }] }`); err != nil || g.At(500*time.Millisecond).Pitch < 19*hw.Degree {
		t.Errorf("got %v, %v", g, err)
	}
}

func TestAnOwnersFilesAddReplaceAndAreChecked(t *testing.T) {
	library := Library{Folder: t.TempDir()}
	write(t, bow, library.Folder, "emotions", "Very Proud.json5")
	write(t, bow, library.Folder, "emotions", "happy.json5")
	write(t, bow, library.Folder, "emotions", "oh!.json5")
	write(t, bow, library.Folder, "stray.json5")
	if names := library.Names(Emotions); len(names) != 15 || names[14] != "very_proud" {
		t.Errorf("names: %v", names)
	}
	if happy, err := library.Find(Emotions, " HAPPY "); err != nil || happy.At(500*time.Millisecond).Pitch < 19*hw.Degree {
		t.Errorf("the owner's happy was not used: %v", err)
	}
	if _, err := library.Find(Emotions, "../dances/nod"); err == nil || !strings.Contains(err.Error(), "very_proud") {
		t.Errorf("got %v, want the choices", err)
	}
	if faults := fmt.Sprint(library.Check()); !strings.Contains(faults, "oh!.json5: a gesture's name") || !strings.Contains(faults, "stray.json5: move it") {
		t.Errorf("faults: %s", faults)
	}
}

// recorded returns a move in the SDK's format that starts 40° to the left and turns back to 20°.
func recorded() string {
	var r recording
	for i := range 101 {
		sin, cos := math.Sincos((40 - float64(i)/5) * math.Pi / 180)
		r.Seconds = append(r.Seconds, 7+float64(i)/100)
		r.Frames = append(r.Frames, frame{
			Head:     &[4][4]float64{{cos, -sin, 0, 0}, {sin, cos, 0, 0}, {0, 0, 1, 0.01}, {0, 0, 0, 1}},
			Antennas: [2]hw.Angle{-0.5, 0.25},
		})
	}
	text, _ := json.Marshal(r)
	return string(text)
}

func TestARecordingIsFoundInTheCacheAndLedInto(t *testing.T) {
	library := Library{Cache: t.TempDir()}
	dataset := filepath.Join(library.Cache, "datasets--pollen-robotics--reachy-mini-emotions-library")
	write(t, "new\n", dataset, "refs", "main")
	write(t, recorded(), dataset, "snapshots", "new", "amazed1.json")
	write(t, recorded(), dataset, "snapshots", "old", "gone1.json")
	if names := library.Names(Emotions); len(names) != 15 || names[14] != "amazed1" {
		t.Fatalf("names: %v", names)
	}
	g, err := library.Find(Emotions, "amazed1")
	if err != nil {
		t.Fatal(err)
	}
	first := hw.Pose{Z: 10 * hw.Millimetre, Yaw: 40 * hw.Degree, RightAntenna: 0.5, LeftAntenna: 0.25}
	if soon, led := g.At(20*time.Millisecond), g.At(667*time.Millisecond); soon.Yaw > hw.Degree || axis.Apart(led, first, 0.1) != 0 {
		t.Errorf("it starts at %+v and leads to %+v", soon, led)
	}
}

func staysInBounds(t *testing.T, keys []key, err error) {
	t.Helper()
	if err != nil {
		return
	}
	g := &Gesture{keys: keys}
	if g.Length() <= 0 || g.Length() > 2*MaxLength {
		t.Fatalf("it lasts %v", g.Length())
	}
	for step := range 50 {
		for a, value := range axis.Of(g.At(g.Length() / 49 * time.Duration(step))) {
			if !(math.Abs(value) <= 1.001*maxOffset*axis.Axis(a).Unit()) {
				t.Fatalf("%v is %v", axis.Axis(a), value)
			}
		}
	}
}

func FuzzSteps(f *testing.F) {
	f.Add(bow)
	f.Add("{ steps: [{ seconds: 0.02, x: 360 }, { repeat: 1.5, steps: null }] }")
	f.Fuzz(func(t *testing.T, text string) {
		if tree, err := settings.Parse([]byte(text)); err == nil {
			keys, err := fromSteps(tree)
			staysInBounds(t, keys, err)
		}
	})
}

func FuzzRecording(f *testing.F) {
	f.Add(`{"time":[0,0,-1,2],"set_target_data":[{"head":[[1]]},{"head":[]},{"head":[]},{"head":[],"antennas":[1,2]}]}`)
	f.Add(`{"time":[1e308],"set_target_data":[{"head":null}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		keys, err := fromRecording(strings.NewReader(text))
		staysInBounds(t, keys, err)
	})
}
