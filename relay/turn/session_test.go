package turn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/store/storetest"
)

// A script is a runtime that does one thing.
type script func(ctx context.Context, out agent.Listener) error

func (s script) Reply(ctx context.Context, _ agent.Turn, out agent.Listener) error {
	return s(ctx, out)
}
func (script) Run(context.Context) error { return nil }

// slowly says each piece, a second apart, whether it is cancelled or not.
func slowly(pieces ...string) Request {
	return Request{Runtime: script(func(_ context.Context, out agent.Listener) error {
		for _, piece := range pieces {
			out.Text(piece)
			time.Sleep(time.Second)
		}
		return nil
	})}
}

// An audience notes the events that it sees.
type audience struct {
	*Watch
	t    *testing.T
	mu   sync.Mutex
	seen []string
}

var kindNames = map[Kind]string{
	Started: "start", Said: "say", Felt: "feel", Ended: "end", Aborted: "abort", Heard: "heard", Offered: "offer", Idled: "idle",
}

func watch(t *testing.T, e *Engine, after uint64) *audience {
	a := &audience{t: t}
	a.Watch = e.Watch("c", after, func(e Event) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.seen = append(a.seen, strings.TrimSpace(kindNames[e.Kind]+" "+e.Text+e.ID))
	})
	return a
}

func (a *audience) expectAfter(wait time.Duration, want string) {
	a.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	if got := strings.Join(a.seen, "|"); got != want {
		a.t.Fatalf("\n got %.300s\nwant %s", got, want)
	}
	a.seen = nil
}

func withSession(t *testing.T, test func(*testing.T, *Engine, *audience)) {
	synctest.Test(t, func(t *testing.T) {
		e := New(storetest.New(t), log.New(io.Discard))
		defer e.Stop()
		test(t, e, watch(t, e, FromNow))
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestChunks(t *testing.T) {
	withSession(t, func(t *testing.T, _ *Engine, a *audience) {
		req := slowly("Yes.", "好。", "一二三四", "五六", "七八九十", "a", "b", "c", "d[emotion:sad]")
		req.Chunking = Chunking{MinChars: 10, Interval: 2500 * time.Millisecond}
		must(t, a.Replace(req))
		a.expectAfter(0, "heard|start|say Yes.")
		a.expectAfter(time.Second, "say 好。")
		a.expectAfter(2*time.Second, "")
		a.expectAfter(time.Second, "say 一二三四五六七八九十")
		a.expectAfter(3499*time.Millisecond, "")
		a.expectAfter(time.Millisecond, "say abc")
		a.expectAfter(time.Minute, "say d|feel sad|end Yes.好。一二三四五六七八九十abcd")
	})
}

func TestReplacedRunIsSilentAndFinishesBeforeItsSuccessorBegins(t *testing.T) {
	withSession(t, func(t *testing.T, _ *Engine, a *audience) {
		must(t, a.Replace(slowly("old", "[emotion:sad] older")))
		a.expectAfter(0, "heard|start|say old")
		must(t, a.Replace(slowly("new", "newer")))
		a.expectAfter(time.Second, "heard|abort new_message|start")
		a.expectAfter(time.Second, "say new")
		a.Abort(protocol.ReasonInterrupt)
		a.expectAfter(time.Minute, "abort interrupt")
	})
}

func TestQueuedMessagesAreAnsweredInOrder(t *testing.T) {
	withSession(t, func(t *testing.T, _ *Engine, a *audience) {
		must(t, a.Enqueue(slowly("1")))
		synctest.Wait()
		must(t, a.Enqueue(slowly("2")))
		a.expectAfter(time.Minute, "heard|start|say 1|heard|end 1|start|say 2|end 2")
		for range MaxWaiting + 1 {
			must(t, a.Enqueue(slowly("x")))
		}
		if err := a.Enqueue(slowly("x")); !errors.Is(err, ErrBacklog) {
			t.Error(err)
		}
	})
}

func TestFailuresGiveASafeReason(t *testing.T) {
	for want, runtime := range map[string]script{
		"Something went wrong while I was answering.": func(context.Context, agent.Listener) error { return errors.New("key sk-123 refused") },
		"The model is busy.": func(context.Context, agent.Listener) error {
			return fmt.Errorf("round 2: %w", agent.Fail("The model is busy.", errors.New("sk-123")))
		},
		"The answer took too long.": func(ctx context.Context, _ agent.Listener) error {
			<-ctx.Done()
			return ctx.Err()
		},
		"The answer grew too long.": func(_ context.Context, out agent.Listener) error {
			out.Text(strings.Repeat("a", MaxReplyBytes+1))
			return nil
		},
	} {
		withSession(t, func(t *testing.T, _ *Engine, a *audience) {
			must(t, a.Replace(Request{Runtime: runtime}))
			a.expectAfter(MaxReplyTime, "heard|start|abort "+want)
		})
	}
}

func TestActivityFollowsTheCycle(t *testing.T) {
	withSession(t, func(t *testing.T, _ *Engine, a *audience) {
		var cycle []protocol.Activity
		for _, step := range []func(){
			func() {},
			func() { a.Report(protocol.Listening) },
			func() { must(t, a.Replace(slowly("", "Hi."))) },
			func() { time.Sleep(time.Minute) },
			func() { a.Report("stopped") },
			func() { a.Report(protocol.SpeakingDone) },
		} {
			step()
			cycle = append(cycle, a.Activity())
		}
		if got := fmt.Sprint(cycle); got != "[idle listening processing speaking speaking idle]" {
			t.Error(got)
		}
	})
}

func TestNoticesWaitBehindALiveRun(t *testing.T) {
	withSession(t, func(t *testing.T, e *Engine, a *audience) {
		a.TakeNotices(nil)
		must(t, a.Replace(slowly("a", "b")))
		must(t, e.Announce(t.Context(), "c", agent.Notice{ID: "n1", Text: "Tea."}))
		must(t, e.Announce(t.Context(), "c", agent.Notice{ID: "n2", Text: "Cake."}))
		a.expectAfter(time.Minute, "heard|start|say a|say b|end ab|start|say Tea.|end Tea.|offer n1")
		a.Delivered("n2")
		a.expectAfter(0, "")
		a.Delivered("n1")
		a.expectAfter(0, "start|say Cake.|end Cake.|offer n2")
	})
}

func TestSessionOutlivesItsWatchersForAWhile(t *testing.T) {
	withSession(t, func(t *testing.T, e *Engine, first *audience) {
		must(t, first.Replace(slowly("a", "b")))
		first.expectAfter(0, "heard|start|say a")
		first.Close()
		time.Sleep(memory - time.Second)
		second := watch(t, e, 3)
		second.expectAfter(0, "say b|end ab")
		second.Close()

		time.Sleep(memory)
		synctest.Wait()
		if len(e.sessions) != 0 || e.unwatched != 0 {
			t.Errorf("%d sessions are kept, %d counted as unwatched", len(e.sessions), e.unwatched)
		}
	})
}

func TestLogIsBounded(t *testing.T) {
	for _, text := range []string{"a", strings.Repeat("a", 10_000)} {
		var l eventLog
		for range 5000 {
			l.add(Event{Text: text})
		}
		kept := l.after(0)
		if len(kept) > maxLogEvents || len(kept)*len(text) > maxLogBytes || kept[len(kept)-1].Seq != 5000 || l.after(4998)[0].Seq != 4999 {
			t.Errorf("%d events of %d bytes are kept", len(kept), len(text))
		}
	}
}

func TestLogOfASteadyTalkerStaysShort(t *testing.T) {
	withSession(t, func(t *testing.T, e *Engine, a *audience) {
		for i := range 20 {
			time.Sleep(2 * maxLogAge)
			must(t, a.Replace(slowly(fmt.Sprint(i))))
		}
		watch(t, e, 0).expectAfter(time.Minute, "heard|start|say 19|end 19")
	})
}

func BenchmarkTurn(b *testing.B) {
	e := New(storetest.New(b), log.New(io.Discard))
	defer e.Stop()
	ended := make(chan struct{}, 1)
	w := e.Watch("c", FromNow, func(e Event) {
		if e.Kind == Ended {
			ended <- struct{}{}
		}
	})
	req := Request{Chunking: Chunking{10, 100 * time.Millisecond}, Runtime: script(func(_ context.Context, out agent.Listener) error {
		out.Text("[emotion:happy]")
		for range 50 {
			out.Text("twelve chars")
		}
		return nil
	})}
	for b.Loop() {
		_ = w.Replace(req)
		<-ended
	}
}
