package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

type door struct {
	Port  int      `json:"port" flag:"port"`
	Token Secret   `json:"authToken"`
	Allow []string `json:"allowFrom"`
}

func (d *door) Defaults() { d.Port = 80 }

type sample struct {
	Voice bool           `json:"voice" flag:"voice"`
	Wait  Millis         `json:"waitMs"`
	Door  *door          `json:"front-door" env:"DOOR"`
	Extra map[string]any `json:"extra"`
}

func load(t *testing.T, text string, args ...string) (sample, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.json5")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Int("port", 1, "")
	flags.Bool("voice", true, "")
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	s := sample{Voice: true, Wait: 5}
	tree, err := ReadFile(path)
	if err == nil {
		err = Load(&s, tree, flags)
	}
	return s, err
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	t.Setenv("REACHY_DOOR_PORT", "2")
	t.Setenv("REACHY_DOOR_AUTH_TOKEN", "${KEPT}")
	t.Setenv("REACHY_DOOR_ALLOW_FROM", "a, b")
	got, err := load(t, `{waitMs: 7, "front-door": {port: 1, authToken: "file"}}`, "--port=3", "--voice=false")
	if want := (sample{Wait: 7, Door: &door{3, "${KEPT}", []string{"a", "b"}}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v %+v, %v", got, got.Door, err)
	}
}

func TestUnsetBlockStaysNil(t *testing.T) {
	if got, err := load(t, ""); err != nil || !reflect.DeepEqual(got, sample{Voice: true, Wait: 5}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	t.Setenv("TOKEN", "t")
	want := sample{Voice: true, Wait: 9, Door: &door{80, "t", []string{"12"}}, Extra: Tree{"gpt-4.1": Tree{"API_Key": true}}}
	const extra = `extra: {"gpt-4.1": {API_Key: true}}`
	for _, text := range []string{
		`{waitMs: 9, "front-door": {authToken: "t", allowFrom: ["12"]}, ` + extra + `}`,
		"\ufeff{\r\n// note\r\nWAITMS: '9', 'Front-Door': {authToken: '${TOKEN}', allowFrom: [12,],}, " + extra + "} // end",
	} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v %+v, %v", text, got, got.Door, err)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"{\nvoice: true\nwaitMs: 1}":                           "line 3:",
		`[]`:                                                   "must hold one object",
		`{"front-door": {authTokn: "x"}}`:                      "front-door.authTokn is not a setting; the nearest is front-door.authToken",
		"{extra: {a: 1},\n'extra': {b: 2}}":                    "line 2: extra is set twice, first on line 1",
		`{extra: {l: [{a: 1}, {a: "}", a: 2}]}}`:               "extra.l.a is set twice",
		`{voice: true, Voice: false}`:                          "voice is set twice",
		`{waitMs: Infinity}`:                                   "waitMs must be a whole number",
		"```json5\n{}\n```":                                    "line 1: remove the lines of backticks",
		"{\nvoice: “true”}":                                    "line 2: type a straight quote",
		"{voice:\u00a0true}":                                   "no-break",
		`{waitMs: 1.5}`:                                        "waitMs must be a whole number",
		`{waitMs: 1e15}`:                                       "waitMs must be a whole number",
		`{voice: "maybe"}`:                                     "voice must be true or false",
		`{"front-door": 3}`:                                    "front-door must be a block",
		`{"front-door": {allowFrom: "a"}}`:                     "front-door.allowFrom must be a list",
		`{"front-door": {authToken: "${UNSET_ONE}"}}`:          "front-door.authToken uses ${UNSET_ONE}, which is not set",
		`{"front-door": {allowFrom: [123456789012345678901]}}`: "allowFrom[0] has more digits",
		strings.Repeat(" ", MaxFileBytes+1):                    "over the limit",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q gave %v, want %q", text, err, want)
		}
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	if got := fmt.Sprintf("%+v", door{Token: "hunter2"}); strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(`{waitMs: 0x10, "front-door": {allowFrom: [null, 'a']}, extra: {a: null}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		tree, err := Parse(text)
		if err == nil {
			err = checkRepeats(text, nil)
		}
		if err == nil {
			err = Load(new(sample), tree, nil)
		}
		if err != nil && err.Error() == "" {
			t.Error("an error without a cause")
		}
	})
}

func TestCommentsEndWhereTheyShould(t *testing.T) {
	tree, err := Parse([]byte("{ /* reachy_* and http://x */ a/* it's */: '/* \\' // */' } // end"))
	if err != nil || len(tree) != 1 || tree["a"] != "/* ' // */" {
		t.Errorf("got %q, %v", tree, err)
	}
	if _, err := Parse([]byte("{\n/* * / a: 1 }")); err == nil || !strings.HasPrefix(err.Error(), "line 2") {
		t.Errorf("a comment that is never closed gave %v", err)
	}
}

func TestAKeyMayRepeatInAnotherProgramsBlock(t *testing.T) {
	for text, refused := range map[string]bool{
		`{theirs: {a: 1, a: 2}, shared: {other: 1, other: 2}}`:    false,
		`{shared: {ours: {a: "a: 1, a: 2", b: {a: 1}} /* a: */}}`: false,
		`{shared: {ours: {a: 1, a: 2}}}`:                          true,
		`{shared: {ours: {}}, shared: {}}`:                        true,
	} {
		if err := checkRepeats([]byte(text), []string{"shared.ours"}); (err != nil) != refused {
			t.Errorf("%s: %v", text, err)
		}
	}
}
