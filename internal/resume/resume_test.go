package resume

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A pipe holds frames and receipts until the test lets them through, or loses them.
type pipe struct {
	mu    sync.Mutex
	queue []any // []byte or func()
}

func (p *pipe) Send(frame []byte) error { p.put(frame); return nil }

func (p *pipe) Confirm(delivered func()) { p.put(delivered) }

func (p *pipe) put(item any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, item)
}

func (p *pipe) pass(n int, take func([]byte)) {
	p.mu.Lock()
	n = min(n, len(p.queue))
	items := p.queue[:n]
	p.queue = p.queue[n:]
	p.mu.Unlock()
	for _, item := range items {
		if frame, ok := item.([]byte); ok {
			take(frame)
		} else {
			item.(func())()
		}
	}
}

const all = 1 << 30

func TestEveryFrameArrivesOnceAndInOrderWhereverTheLinkIsCut(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			from, to, conn := New(), New(), new(pipe)
			var sent, got []int
			asked, confirmed := 0, 0
			take := func(frame []byte) {
				var f struct{ N int }
				if _, fresh := to.Receive(frame); fresh && json.Unmarshal(frame, &f) == nil {
					got = append(got, f.N)
				}
			}
			reconnect := func() {
				received, old := to.Received(), conn
				if !from.CanResume(received) {
					t.Fatalf("seed %d: cannot resume from %d", seed, received)
				}
				conn = new(pipe)
				from.Attach(conn, received)
				old.pass(random.IntN(3), take) // the old connection's reader was not quite done
			}
			from.Attach(conn, 0)
			for range 200 {
				switch random.IntN(10) {
				case 0:
					from.Detach()
				case 1:
					reconnect()
				case 2:
					asked++
					upTo := len(sent)
					from.Confirm(func() {
						if confirmed++; len(got) < upTo {
							t.Errorf("seed %d: %d frames were confirmed when %d had come", seed, upTo, len(got))
						}
					})
				case 3:
					time.Sleep(700 * time.Millisecond)
				case 4, 5:
					conn.pass(random.IntN(5), take)
				default:
					from.Send(fmt.Appendf(nil, `{"n":%d}`, len(sent)))
					sent = append(sent, len(sent))
				}
			}
			reconnect()
			conn.pass(all, take)
			if !slices.Equal(got, sent) || confirmed != asked || from.keptBytes != 0 {
				t.Errorf("seed %d: got %v of %d frames, %d of %d confirmations, and %d bytes are still kept",
					seed, got, len(sent), confirmed, asked, from.keptBytes)
			}
		})
	}
}

func TestFramesAreForgottenOnceThePeerHasThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, conn := New(), new(pipe)
		s.Attach(conn, 0)
		s.Send([]byte(`{"n":1}`))
		time.Sleep(2 * receiptDelay)
		conn.pass(all, func([]byte) {})
		if s.kept != nil || s.CanResume(0) || !s.CanResume(1) || s.CanResume(2) {
			t.Errorf("kept %q", s.kept)
		}
	})
}

func TestAPeerThatMissedTooMuchCannotResume(t *testing.T) {
	s := New()
	for range 9 {
		s.Send([]byte(`{"text":"` + strings.Repeat("x", 1<<20) + `"}`))
	}
	if s.keptBytes > MaxKeptBytes || s.CanResume(1) || !s.CanResume(2) {
		t.Errorf("%d bytes are kept, from frame %d on", s.keptBytes, s.forgotten()+1)
	}
}

func TestAFrameThatWaitedForAConnectionIsLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from := New()
		time.Sleep(time.Hour) // the two clocks have nothing in common
		to, conn := New(), new(pipe)
		from.Send([]byte(`{"n":1}`))
		time.Sleep(8 * time.Second)
		to.Sync(from.Clock())
		from.Attach(conn, 0)
		from.Send([]byte(`{"n":2}`))
		var lateness []time.Duration
		conn.pass(all, func(frame []byte) {
			late, _ := to.Receive(frame)
			lateness = append(lateness, late)
		})
		if want := []time.Duration{8 * time.Second, 0}; !slices.Equal(lateness, want) {
			t.Errorf("lateness %v, want %v", lateness, want)
		}
	})
}

func TestClocksThatDriftApartMakeNoFrameLate(t *testing.T) {
	for _, ppm := range []int64{-500, 500} {
		var tr transit
		var now int64
		for ; now < 30*24*3600_000; now += 60_000 {
			if late := tr.lateness(now, now+now*ppm/1e6); late > 0 {
				t.Fatalf("%d ppm: %v late after %d ms", ppm, late, now)
			}
		}
		if late := tr.lateness(now+7000, now+now*ppm/1e6); late < 6800*time.Millisecond || late > 7*time.Second {
			t.Errorf("%d ppm: a frame held for 7 s is %v late", ppm, late)
		}
	}
}

func FuzzReceive(f *testing.F) {
	f.Add([]byte(`{"seq":1,"at":0}`), []byte(`{"seq":2,"at":-9223372036854775808}`))
	f.Add([]byte(`{"seq":1,"at":0}`), []byte(`{"seq":2,"at":-10000000000000}`))
	f.Add([]byte(`{"seq":"1"}`), []byte(`{"seq":18446744073709551615,"at":9223372036854775807}`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		s := New()
		for _, frame := range [][]byte{first, second} {
			before := s.received
			if late, _ := s.Receive(frame); late < 0 {
				t.Errorf("%s is late by %v", frame, late)
			}
			if _, again := s.Receive(frame); again && s.received != before {
				t.Errorf("%s was taken twice", frame)
			}
		}
	})
}
