package chat_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/turn"
)

// slowly says each word after a pause.
func slowly(pause time.Duration, words ...string) func(context.Context, agent.Turn, agent.Listener) {
	return func(_ context.Context, _ agent.Turn, out agent.Listener) {
		for _, word := range words {
			out.Text(word)
			time.Sleep(pause)
		}
	}
}

func TestFramesAreAsDocumented(t *testing.T) {
	withRelay(t, noAuth+`path: "/talk"`, func(t *testing.T, r *relay) {
		r.path = "/talk"
		p := r.dial("").read()
		p.say("Hi", `"messageId":"msg_001"`)
		equal(t, strings.Join(p.Received(), "\n"), `{"type":"chat.response","content":"Connected to WebSocket chat server"}
{"type":"chat.typing"}
{"type":"chat.stream","messageId":"msg_001","content":"OK.","done":false}
{"type":"chat.response","messageId":"msg_001","content":"OK.","done":true}`)

		p.say("fail", `"messageId":12345678901234567890`)
		equal(t, p.Received()[1], `{"type":"chat.error","messageId":12345678901234567890,"error":"Something went wrong while I was answering."}`)

		r.reply = slowly(0)
		p.say("Hi")
		if last := p.expect("typing", "response")[1]; !strings.Contains(last, `"messageId":"`) || !strings.HasSuffix(last, `"content":"","done":true}`) {
			t.Errorf("an empty reply to a message with no id: %s", last)
		}
	})
}

func TestBadInputIsAnsweredAndTheSocketStaysOpen(t *testing.T) {
	withRelay(t, noAuth, func(t *testing.T, r *relay) {
		p := r.join("")
		p.Write("{")
		p.expect("error Failed to parse message")
		p.say(" ", `"messageId":"m"`)
		equal(t, p.Received()[0], `{"type":"chat.error","messageId":"m","error":"Invalid message format: content is empty"}`)
		p.ask()
	})
}

func TestStreamIsPaced(t *testing.T) {
	for channel, want := range map[string][]string{
		"":                                 {"a.", "b.c.", "d.e."},
		"stream: {partialDebounceMs: 100}": {"a.", "b.c.d.", "e."},
		"stream: {partialDebounceMs: 0}":   {"a.", "b.", "c.", "d.", "e."},
		"| cumulativeStream: true":         {"a.", "a.b.c.", "a.b.c.d.e."},
	} {
		withRelay(t, noAuth+channel, func(_ *testing.T, r *relay) {
			r.reply = slowly(30*time.Millisecond, "a.", "b.", "c.", "d.", "e.")
			p := r.join("")
			p.say("Hi")
			time.Sleep(time.Second)
			p.expect(strings.Split("typing,stream "+strings.Join(want, ",stream ")+",response a.b.c.d.e.", ",")...)
		})
	}
}

func TestTagsAndReasoningDoNotLeak(t *testing.T) {
	withRelay(t, noAuth, func(_ *testing.T, r *relay) {
		r.reply = slowly(time.Second, "<thi", "nk>hm</think>[emo", "tion:happy] Hello")
		p := r.join("")
		p.say("Hi")
		time.Sleep(time.Minute)
		p.expect("typing", "stream Hello", "response Hello")
	})
}

func TestMessagesAreAnsweredInOrderFromABoundedQueue(t *testing.T) {
	withRelay(t, noAuth, func(_ *testing.T, r *relay) {
		r.reply = func(_ context.Context, turn agent.Turn, out agent.Listener) {
			time.Sleep(time.Second)
			out.Text(turn.Text)
		}
		p, want := r.join(""), []string{"typing", "error Not accepted: 32 messages are already waiting…"}
		for i := range turn.MaxWaiting + 1 {
			p.say(fmt.Sprint(i))
			want = append(want, fmt.Sprint("stream ", i), fmt.Sprint("response ", i), "typing")
		}
		p.say("one too many")
		time.Sleep(time.Minute)
		p.expect(want[:len(want)-1]...)
	})
}

func TestShutdownEndsEachMessage(t *testing.T) {
	withRelay(t, noAuth, func(_ *testing.T, r *relay) {
		r.reply = func(ctx context.Context, _ agent.Turn, _ agent.Listener) { <-ctx.Done() }
		p := r.join("")
		p.say("1")
		p.say("2")
		p.expect("typing")
		r.Engine.Stop()
		r.Close()
		p.expect("error The relay is restarting.", "typing", "error The relay is restarting.", "close 1012…")
	})
}

func TestNoticesArriveOnce(t *testing.T) {
	withRelay(t, noAuth+`sessionRouting: {directMode: "per-connection"}`, func(t *testing.T, r *relay) {
		announce := func(to agent.Conversation, text string) {
			must(t, r.Engine.Announce(t.Context(), to, agent.Notice{ID: text, Text: "[emotion:happy] " + text, TaskID: text}))
		}
		first, other, bob := r.join("senderId=alice"), r.join("senderId=alice"), r.join("senderId=bob")
		conversation := first.ask().Conversation
		announce(conversation, "here")
		first.expect("response here")
		other.expect()

		must(t, first.WS.Close())
		other.expect()
		announce(conversation, "moved")
		other.expect("response moved")

		// This one hangs up without having read its notice.
		must(t, other.WS.Close())
		deaf := r.dial("senderId=alice")
		deaf.say("Hi")
		deaf.expect()
		announce(r.lastTurn().Conversation, "unread")
		deaf.expect()
		must(t, deaf.WS.Close())
		deaf.expect()
		announce(conversation, "away")
		r.dial("senderId=alice").read().expect(welcome, "response unread", "response away")
		r.join("senderId=alice")
		bob.expect()
	})
}
