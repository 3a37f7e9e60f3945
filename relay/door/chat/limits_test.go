package chat_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/relay/agent"
)

func TestMaxConnections(t *testing.T) {
	withRelay(t, noAuth+"limits: {maxConnections: 1}", func(t *testing.T, r *relay) {
		first := r.join("")
		r.dial("").read().expect("error Too many connections", "close 1013…")
		must(t, first.WS.Close())
		synctest.Wait()
		r.join("")
	})
}

func TestSizes(t *testing.T) {
	withRelay(t, noAuth+"limits: {maxInboundMessageBytes: 100, maxWsPayloadBytes: 200}", func(t *testing.T, r *relay) {
		p := r.join("")
		p.say(strings.Repeat("x", 100), `"messageId":"m"`)
		equal(t, p.Received()[0], `{"type":"chat.error","messageId":"m","error":"Message too large: it has 149 bytes, and the limit is 100"}`)
		p.ask()
		p.say(strings.Repeat("x", 200))
		p.expect("close 1009…")
	})
}

func TestRate(t *testing.T) {
	withRelay(t, noAuth+"limits: {inboundRateLimit: {maxPerMinute: 30, burst: 2}}", func(t *testing.T, r *relay) {
		p := r.join("")
		p.ask()
		p.ask()
		time.Sleep(1999 * time.Millisecond)
		p.say("Hi")
		p.expect("error Rate limit exceeded…")
		time.Sleep(2 * time.Millisecond)
		p.ask()
		for range 1001 {
			p.say("Hi")
		}
		frames := p.Received()
		equal(t, frames[len(frames)-1], `{"type":"close","error":"1008 (policy violation): too many frames"}`)
	})
}

func TestUnansweredMessagesAreBoundedAcrossConversations(t *testing.T) {
	for size, fit := range map[int]int{1: 64, 9000: 4} {
		withRelay(t, noAuth+"limits: {maxWsPayloadBytes: 10000, inboundRateLimit: {burst: 999}}", func(t *testing.T, r *relay) {
			p := r.join("")
			for i := range 200 { // more conversations than a socket follows
				p.ask(group(fmt.Sprint(i)))
			}
			r.reply = slowly(time.Minute, "OK.")
			for i := range fit {
				p.say(strings.Repeat("x", size), group(fmt.Sprint(i)), `"sessionKey":"k"`)
				p.expect("typing", "stream OK.")
			}
			p.say(strings.Repeat("x", size))
			p.expect("error Too many messages are waiting…")
			time.Sleep(time.Minute)
			equal(t, len(p.Received()), fit)
		})
	}
}

func TestAClientThatFallsBehindLosesOnlyTypingAndStream(t *testing.T) {
	withRelay(t, noAuth+"limits: {dropNonEssentialWhenBufferedOverBytes: 150}", func(_ *testing.T, r *relay) {
		r.reply = slowly(time.Second, "a", "b", "c")
		p := r.dial("")
		// The welcome may or may not have come with the handshake, so it is taken out of the backlog.
		_, _, err := p.WS.ReadMessage()
		must(r.t, err)
		synctest.Wait()
		p.say("1", `"messageId":"1"`)
		p.say("2", `"messageId":"2"`)
		time.Sleep(4500 * time.Millisecond)
		p.read().expect("typing", "stream a", "stream b", "response abc")
		time.Sleep(2 * time.Second)
		p.expect("stream abc", "response abc")
	})
}

func TestAClientThatStopsReadingIsClosedWithAReason(t *testing.T) {
	withRelay(t, noAuth+"limits: {maxWsBufferedAmountBytes: 1500}", func(_ *testing.T, r *relay) {
		r.reply = func(_ context.Context, _ agent.Turn, out agent.Listener) { out.Text(strings.Repeat("x", 1000)) }
		p := r.dial("")
		for range 3 {
			p.say("Hi")
		}
		synctest.Wait()
		p.read().expect(welcome, "typing", "stream x…", "response x…", "close 1013: reading too slowly")
	})
}

func TestMessagesThatOutliveTheirSocketsAreBounded(t *testing.T) {
	withRelay(t, noAuth, func(t *testing.T, r *relay) {
		r.reply = slowly(time.Minute, "OK.")
		r.ShrinkLoad(3)
		for range 3 {
			p := r.join("")
			p.say("Hi")
			p.expect("typing", "stream OK.")
			must(t, p.WS.Close())
		}
		p := r.join("")
		p.say("Hi")
		p.expect("error Not accepted: the relay has too many messages…")
		time.Sleep(time.Minute + time.Second)
		p.say("Hi")
		p.expect("typing", "stream OK.")
	})
}
