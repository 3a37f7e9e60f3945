package robot_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
)

// resume says hello with the extension, and returns the welcome's resume block and the frames after it.
func (r *relay) resume(from frame) (*peer, frame, []frame) {
	r.t.Helper()
	block, err := json.Marshal(from)
	must(r.t, err)
	p := r.dial(dialing{})
	p.send(`{"type":"hello","sessionId":"a","robot":{"actions":["status"]},"features":["resume"],"resume":%s}`, block)
	frames := p.Received()
	return p, frames[0]["resume"].(frame), frames[1:]
}

// cut breaks the connection with no close frame.
func (p *peer) cut() {
	_ = p.WS.NetConn().Close()
	synctest.Wait()
}

func types(frames []frame) string {
	names := make([]string, len(frames))
	for i, f := range frames {
		names[i] = f["type"].(string)
	}
	return strings.Join(names, " ")
}

func TestARunAndItsCommandGoOnOverADrop(t *testing.T) {
	withRelay(t, `{}`, func(t *testing.T, r *relay) {
		turns := 0
		r.reply = func(ctx context.Context, turn agent.Turn, out agent.Listener) error {
			turns++
			out.Text("One.")
			time.Sleep(time.Second)
			out.Text(r.call(ctx, turn, out, "reachy_status", `{}`).Text)
			return nil
		}
		p, first, _ := r.resume(frame{})
		const message = `{"type":"message","text":"Go","seq":1,"at":0}`
		p.send(message)
		p.expect("state processing", "stream_start", "stream_delta One.")
		p.cut()
		time.Sleep(20 * time.Second)
		if len(r.online()) != 0 {
			t.Error("a robot with no link counts as online")
		}

		p, second, missed := r.resume(frame{"id": first["id"], "received": 2})
		if second["id"] != first["id"] || second["received"] != 1.0 || types(missed) != "stream_delta tool_start robot_command" {
			t.Fatalf("welcomed with %v, then %v", second, missed)
		}
		if waited := second["at"].(float64) - missed[2]["at"].(float64); waited != 19_000 {
			t.Errorf("the command seems to have waited %v ms", waited)
		}
		p.send(message)
		p.send(`{"type":"robot_result","commandId":%q,"result":{"ok":1},"seq":2,"at":0}`, missed[2]["commandId"])
		p.expect("tool_end reachy_status", `stream_delta  {"ok":1}`, `stream_end One. {"ok":1}`)
		if turns != 1 || len(r.online()) != 1 {
			t.Errorf("%d turns ran, and %d robots are online", turns, len(r.online()))
		}
	})
}

func TestASessionThatCannotGoOnStartsAfreshAndItsRunIsAborted(t *testing.T) {
	for name, leave := range map[string]func(p *peer, from frame){
		"too long away":  func(p *peer, _ frame) { p.cut(); time.Sleep(protocol.ResumeWindow + time.Second) },
		"another ticket": func(p *peer, from frame) { p.cut(); from["id"] = "other" },
		"from the future": func(p *peer, from frame) {
			p.cut()
			from["received"] = 99
		},
		"goodbye": func(p *peer, _ frame) {
			_ = p.WS.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseGoingAway, ""))
			synctest.Wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRelay(t, `{session: {maxSessions: 1}}`, func(t *testing.T, r *relay) {
				aborted := make(chan struct{})
				r.reply = func(ctx context.Context, _ agent.Turn, _ agent.Listener) error {
					<-ctx.Done()
					close(aborted)
					return nil
				}
				p, first, _ := r.resume(frame{})
				p.say("Go")
				from := frame{"id": first["id"], "received": len(p.Received())}
				leave(p, from)
				if _, second, missed := r.resume(from); second["id"] == first["id"] || len(missed) > 0 {
					t.Errorf("welcomed with %v, then %v", second, missed)
				}
				select {
				case <-aborted:
				default:
					t.Error("the old run goes on")
				}
			})
		})
	}
}

func TestASilentRobotThatCanResumeIsFoundWithinFifteenSeconds(t *testing.T) {
	withRelay(t, `{}`, func(t *testing.T, r *relay) {
		r.resume(frame{})
		time.Sleep(15 * time.Second)
		if len(r.online()) != 0 {
			t.Error("it still counts as online")
		}
	})
}

func TestANoticeWhoseReceiptWasLostIsNotToldAgain(t *testing.T) {
	withRelay(t, `{}`, func(t *testing.T, r *relay) {
		p, _, _ := r.resume(frame{})
		conversation := r.online()[0].Conversation
		p.cut()
		time.Sleep(time.Minute)
		for _, id := range []string{"n1", "n2"} {
			must(t, r.Engine.Announce(t.Context(), conversation, agent.Notice{ID: id, Text: id}))
		}
		_, _, told := r.resume(frame{"notice": "n1"})
		if types(told) != "stream_start stream_delta stream_end notice_end" || told[1]["text"] != "n2" || told[3]["noticeId"] != "n2" {
			t.Errorf("told %v", told)
		}
		if pending, err := r.Store.PendingNotices(t.Context(), conversation); err != nil || len(pending) > 0 {
			t.Errorf("still stored: %v, %v", pending, err)
		}
	})
}
