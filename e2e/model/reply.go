package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// A Reply is what the model does about one request. Unless a step ends it
// another way, it ends with a finish reason and [DONE].
type Reply []Step

// A Step is one part of a Reply. It may be used in many replies at once.
type Step func(*stream)

type stream struct {
	ctx     context.Context
	w       http.ResponseWriter
	pace    time.Duration
	beat    time.Time
	burst   bool
	calls   int
	started bool
	ended   bool
}

// play reports whether the client stayed to the end.
func (r Reply) play(ctx context.Context, w http.ResponseWriter) bool {
	s := &stream{ctx: ctx, w: w}
	for _, step := range r {
		if step(s); s.ended {
			return true
		}
		if ctx.Err() != nil {
			return false
		}
	}
	s.pace, s.burst = 0, true
	if s.calls > 0 {
		s.send(finishWithCalls)
	} else {
		s.send(finish)
	}
	return true
}

const done = "data: [DONE]\n\n"

var (
	finish          = append(chunk("{}", `"stop"`), done...)
	finishWithCalls = append(chunk("{}", `"tool_calls"`), done...)
	opening         = chunk(`{"role":"assistant","content":""}`, "null")
	callIDs         atomic.Int64
)

// chunk has the fields, and so the size, of a real server's.
func chunk(delta, finishReason string) []byte {
	return fmt.Appendf(nil, `data: {"id":"chatcmpl-417","object":"chat.completion.chunk","created":1799000000,`+
		`"model":"scripted","system_fingerprint":"fp_scripted","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`+"\n\n",
		delta, finishReason)
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // strings always encode
	return quoted
}

// A failed write ends the request's context, which play watches.
func (s *stream) send(data []byte) {
	if s.pace > 0 {
		Pause(s.pace)(s)
	}
	if !s.started {
		s.started = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		_, _ = s.w.Write(opening)
	}
	_, _ = s.w.Write(data)
	if !s.burst {
		s.flush()
	}
}

func (s *stream) flush() {
	if s.started {
		_ = http.NewResponseController(s.w).Flush()
	}
}

func deltas(field string, texts []string) Step {
	chunks := make([][]byte, len(texts))
	for i, text := range texts {
		chunks[i] = chunk(fmt.Sprintf(`{%q:%s}`, field, quote(text)), "null")
	}
	return func(s *stream) {
		for _, data := range chunks {
			if s.ctx.Err() == nil {
				s.send(data)
			}
		}
	}
}

// Say sends each text as one chunk.
func Say(texts ...string) Step { return deltas("content", texts) }

// SayNow sends one chunk, whose text is made at the moment of sending.
func SayNow(text func() string) Step { return func(s *stream) { Say(text())(s) } }

// Think sends each text as one chunk of reasoning, which no user should hear.
func Think(texts ...string) Step { return deltas("reasoning_content", texts) }

// Call calls a tool, with its arguments split over chunks of a few characters.
// Several in one reply are parallel calls.
func Call(name, args string) Step {
	return func(s *stream) {
		s.send(chunk(fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":"call_%d","type":"function","function":{"name":%s,"arguments":""}}]}`,
			s.calls, callIDs.Add(1), quote(name)), "null"))
		for part := range slices.Chunk([]rune(args), 7) {
			s.send(chunk(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, s.calls, quote(string(part))), "null"))
		}
		s.calls++
	}
}

// Raw sends data as it is, for a server's quirks and faults.
func Raw(data string) Step { return func(s *stream) { s.send([]byte(data)) } }

// Pace waits for d before each later chunk.
func Pace(d time.Duration) Step { return func(s *stream) { s.pace = d } }

// Pause waits for d.
func Pause(d time.Duration) Step { return func(s *stream) { wait(s, time.After(d)) } }

// Beat waits until d after the reply's last Beat was due, or else after now. Unlike
// pauses, beats keep their rate when the machine is late, and replies do not drift into step.
func Beat(d time.Duration) Step {
	return func(s *stream) {
		s.beat = cmp.Or(s.beat, time.Now()).Add(d)
		Pause(time.Until(s.beat))(s)
	}
}

// Until waits for gate to be closed.
func Until(gate <-chan struct{}) Step { return func(s *stream) { wait(s, gate) } }

// Stall waits until the client hangs up.
func Stall() Step { return Until(nil) }

func wait[T any](s *stream, event <-chan T) {
	s.flush()
	select {
	case <-event:
	case <-s.ctx.Done():
	}
}

// Repeat takes a step so many times, or until the client hangs up.
func Repeat(times int, step Step) Step {
	return func(s *stream) {
		for i := 0; i < times && s.ctx.Err() == nil; i++ {
			step(s)
		}
	}
}

// Do calls f when the reply gets this far.
func Do(f func()) Step { return func(*stream) { f() } }

// Cut drops the connection.
func Cut() Step {
	return func(s *stream) {
		s.flush()
		panic(http.ErrAbortHandler)
	}
}

// End ends the response in good order, but with no finish reason and no [DONE].
func End() Step { return func(s *stream) { s.ended = true } }

// Header sets a header of the response, such as Retry-After. It must come first.
func Header(name, value string) Step { return func(s *stream) { s.w.Header().Set(name, value) } }

// Status answers with an error in place of a stream.
func Status(code int, message string) Step {
	return func(s *stream) {
		s.w.Header().Set("Content-Type", "application/json")
		s.w.WriteHeader(code)
		_, _ = fmt.Fprintf(s.w, `{"error":{"message":%s,"type":"api_error","param":null,"code":null}}`, quote(message))
		s.ended = true
	}
}
