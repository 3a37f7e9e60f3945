package robot_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
)

// A recording is a conversation with the original plugin. In it a placeholder
// such as <run1> stands for a generated id, the same one wherever it appears.
type recording struct {
	Name   string
	Config json.RawMessage
	Agent  []struct {
		On    string
		Steps []struct {
			Text, Tool, Fail string
			Args             json.RawMessage
			WaitMS           int `json:"wait_ms"`
			Spawns           *struct{ Label, TaskRunID string }
		}
	}
	Frames []struct {
		Conn, Dir, Raw string
		Frame, Close   frame
		Open           *struct {
			Query   string
			Headers map[string]string
		}
		TaskEnds *struct{ TaskRunID, Outcome, Result string } `json:"task_ends"`
	}
}

// The replay is stricter than the recordings ask: even the deltas must be the same.
func TestRecordingsOfTheOriginalReplay(t *testing.T) {
	file, err := os.ReadFile("testdata/golden.jsonl")
	must(t, err)
	count := 0
	for line := range bytes.Lines(file) {
		var rec recording
		must(t, json.Unmarshal(line, &rec))
		t.Run(rec.Name, func(t *testing.T) { withRelay(t, string(rec.Config), rec.replay) })
		count++
	}
	if count != 20 {
		t.Errorf("%d recordings", count)
	}
}

func (rec recording) replay(t *testing.T, r *relay) {
	r.reply = rec.agent(r)
	peers, ids := map[string]*peer{}, placeholders{}
	for _, step := range rec.Frames {
		synctest.Wait()
		switch p := peers[step.Conn]; {
		case step.Open != nil:
			header := http.Header{}
			for name, value := range step.Open.Headers {
				header.Set(name, value)
			}
			peers[step.Conn] = r.dial(dialing{query: step.Open.Query, header: header})
		case step.TaskEnds != nil:
			end := step.TaskEnds
			notice := agent.Notice{ID: end.TaskRunID, TaskID: end.TaskRunID, Outcome: agent.Outcome(end.Outcome), Text: end.Result}
			must(t, r.Engine.Announce(t.Context(), r.online()[0].Conversation, notice))
		case step.Dir == "s2c":
			want := step.Frame
			if want == nil {
				want = frame{"type": "close", "code": step.Close["code"], "reason": step.Close["reason"]}
			}
			select {
			case got := <-p.Inbox:
				if !ids.match(want, got) {
					t.Fatalf("\n got %v\nwant %v", got, want)
				}
			case <-time.After(2 * time.Second):
				t.Fatalf("never got %v", want)
			}
		case step.Close != nil:
			must(t, p.WS.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(int(step.Close["code"].(float64)), "")))
			<-p.Inbox
		default:
			p.send("%s", cmp.Or(step.Raw, ids.fill(step.Frame)))
		}
	}
	time.Sleep(9 * time.Second) // past every pause in the scripts
	for _, p := range peers {
		p.expect()
	}
}

func (rec recording) agent(r *relay) func(context.Context, agent.Turn, agent.Listener) error {
	return func(ctx context.Context, turn agent.Turn, out agent.Listener) error {
		for _, script := range rec.Agent {
			if script.On != turn.Text {
				continue
			}
			for _, step := range script.Steps {
				switch {
				case step.Fail != "":
					return agent.Fail(step.Fail, nil)
				case strings.HasPrefix(step.Tool, skill.Prefix):
					r.call(ctx, turn, out, step.Tool, string(step.Args))
				case step.Tool != "":
					out.ToolStarted(step.Tool)
					if step.Spawns != nil {
						out.TaskSpawned(step.Spawns.TaskRunID, step.Spawns.Label)
					}
					out.ToolEnded(step.Tool)
				default:
					// Going on after a cancellation checks that the engine drops the rest.
					_ = backoff.Sleep(ctx, time.Duration(step.WaitMS)*time.Millisecond)
					out.Text(step.Text)
				}
			}
		}
		return nil
	}
}

type placeholders map[string]string

var placeholder = regexp.MustCompile(`<[a-z]+\d+>`)

// match reports whether got has want's fields, and learns the ids that are new.
func (ids placeholders) match(want, got frame) bool {
	for key, value := range want {
		pattern, _ := value.(string)
		if name := placeholder.FindString(pattern); name != "" {
			text, _ := got[key].(string)
			id, _ := strings.CutPrefix(text, strings.TrimSuffix(pattern, name))
			if _, known := ids[name]; !known && id != "" && !slices.Contains(slices.Collect(maps.Values(ids)), id) {
				ids[name] = id
			}
			value = strings.Replace(pattern, name, cmp.Or(ids[name], "a new id"), 1)
		}
		if !reflect.DeepEqual(value, got[key]) {
			return false
		}
	}
	// Only an error's code is new.
	return len(got) == len(want) || got["type"] == "error"
}

func (ids placeholders) fill(f frame) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(f)
	return placeholder.ReplaceAllStringFunc(text.String(), func(name string) string { return ids[name] })
}
