package completion

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/reachylink/reachy-link/relay/agent/quickjson"
)

// Limits on one answer.
const (
	maxLineBytes      = 1 << 20
	maxTextBytes      = 128 << 10
	maxReasoningBytes = 1 << 20
	maxCallBytes      = 256 << 10 // of all calls together
	maxCalls          = 32
)

var (
	errCut       = errors.New("the stream ended before the answer did")
	errNotStream = errors.New("the response is not a stream of chat completions: check relay.runtime.url, which usually ends in /v1")
	errMalformed = errors.New("the stream is malformed")
	errTooLong   = errors.New("the answer is over a limit")
	errFiltered  = errors.New("the server's content filter stopped the answer")
	errTruncated = errors.New("the model ran out of tokens before it answered: raise max_tokens or turn reasoning off in relay.runtime.extra")
)

// An assembler puts one answer together from its stream.
type assembler struct {
	say      func(string)
	progress func() // called when the answer grew; keep-alives do not count

	envelope        envelope
	text, reasoning strings.Builder
	calls           []*partialCall
	thought         int // bytes of reasoning, kept or not
	callBytes       int
	finish          string
	events          int
}

type partialCall struct {
	Call
	index *int
	args  []byte
}

var lineBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// read consumes server-sent events up to [DONE].
func (a *assembler) read(stream io.Reader) error {
	buffer := lineBuffers.Get().(*[16 << 10]byte)
	defer lineBuffers.Put(buffer)
	lines := bufio.NewScanner(stream)
	lines.Buffer(buffer[:], maxLineBytes)
	lines.Split(scanLines)
	for lines.Scan() {
		name, data, _ := bytes.Cut(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")), []byte(":"))
		switch data = bytes.TrimSpace(data); {
		case string(name) == "error": // llama.cpp's own field
			return &serverError{body: string(data)}
		case string(name) != "data" || len(data) == 0:
		case string(data) == "[DONE]":
			return a.outcome()
		default:
			err := a.event(data)
			if errors.Is(err, errMalformed) && !lines.Scan() {
				return cmp.Or(lines.Err(), errCut) // half a line, and then no more
			}
			if err != nil {
				return err
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%w of %d bytes a line", errTooLong, maxLineBytes)
	case a.finish != "":
		return a.outcome()
	case err != nil:
		return err
	case a.events == 0:
		return errNotStream
	}
	return errCut
}

// scanLines ends a line at LF or at CR. A CRLF adds an empty line, which does no harm.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	line, _, whole := bytes.Cut(data, []byte("\n"))
	if end := bytes.IndexByte(line, '\r'); end >= 0 {
		return end + 1, line[:end], nil
	}
	if whole || atEOF && len(line) > 0 {
		return min(len(line)+1, len(data)), line, nil
	}
	return 0, nil, nil
}

func (a *assembler) event(data []byte) error {
	a.events++
	if text, ok := a.envelope.open(data); ok {
		return a.add(text, &delta{})
	}
	var c chunk
	if err := quickjson.Unmarshal(data, &c); err != nil {
		return fmt.Errorf("%w: %.200s", errMalformed, err.Error())
	}
	if present(c.Error) {
		return &serverError{body: string(data)}
	}
	for _, choice := range c.Choices {
		if choice.Index != 0 {
			continue
		}
		if len(c.Choices) == 1 && choice.FinishReason == "" && choice.Delta.onlyText() {
			a.envelope.learn(data, string(choice.Delta.Content))
		}
		a.finish = cmp.Or(choice.FinishReason, a.finish)
		if err := a.add([]byte(string(choice.Delta.Content)+choice.Delta.Refusal), &choice.Delta); err != nil {
			return err
		}
	}
	return nil
}

// add takes some text, and the rest of the delta that brought it.
func (a *assembler) add(text []byte, d *delta) error {
	before := a.size()
	a.thought += len(d.ReasoningContent) + len(d.Reasoning)
	a.reasoning.WriteString(d.ReasoningContent)
	a.text.Write(text)
	for _, call := range d.Calls {
		a.addToCall(call)
	}
	if a.text.Len() > maxTextBytes || a.thought > maxReasoningBytes || a.callBytes > maxCallBytes || len(a.calls) > maxCalls {
		return fmt.Errorf("%w: %d bytes of text, %d of reasoning and %d in %d tool calls", errTooLong, a.text.Len(), a.thought, a.callBytes, len(a.calls))
	}
	if a.size() > before {
		a.progress()
	}
	if len(text) > 0 {
		a.say(a.text.String()[a.text.Len()-len(text):]) // which saves a copy
	}
	return nil
}

func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

func (a *assembler) size() int { return a.text.Len() + a.thought + a.callBytes }

// addToCall finds the call that a delta continues, or starts one. The index alone
// does not tell: Gemini sends none, and some servers give every call index 0.
func (a *assembler) addToCall(d callDelta) {
	var call *partialCall
	for _, c := range slices.Backward(a.calls) {
		if d.Index == nil || c.index == nil || *d.Index == *c.index {
			call = c
			break
		}
	}
	if call == nil || call.followedBy(d) {
		call = &partialCall{index: d.Index}
		a.calls = append(a.calls, call)
	}
	call.ID, call.Name = cmp.Or(call.ID, d.ID), cmp.Or(call.Name, d.Function.Name)
	call.args = append(call.args, d.Function.Args...)
	if present(d.Extra) {
		call.Extra = d.Extra
	}
	a.callBytes += len(d.ID) + len(d.Function.Name) + len(d.Function.Args) + len(d.Extra)
}

// followedBy reports whether d starts the call after c. Some servers repeat the
// id and name in every delta, and some give no id.
func (c *partialCall) followedBy(d callDelta) bool {
	switch {
	case d.Function.Name == "" || c.Name == "":
		return false
	case d.Function.Name != c.Name || d.ID != "" && d.ID != c.ID:
		return true
	}
	return strings.HasPrefix(string(d.Function.Args), "{") && bytes.HasSuffix(c.args, []byte("}")) && json.Valid(c.args)
}

// outcome judges a stream that ended in good order. Calls count whatever the
// finish reason says, as many servers end them with "stop".
func (a *assembler) outcome() error {
	switch {
	case a.finish == "content_filter":
		return errFiltered
	case a.finish == "error":
		return errCut
	case a.finish == "length" && (len(a.calls) > 0 || a.text.Len() == 0):
		return errTruncated // half of a call must not run
	}
	return nil
}

// message returns the whole answer.
func (a *assembler) message() Message {
	m := Message{Role: Assistant, Text: a.text.String(), Reasoning: a.reasoning.String()}
	for _, c := range a.calls {
		if c.Args = strings.TrimSpace(string(c.args)); c.Args == "" || c.Args == "null" {
			c.Args = "{}"
		}
		if c.ID == "" || slices.ContainsFunc(m.Calls, func(other Call) bool { return other.ID == c.ID }) {
			c.ID = rand.Text()[:9] // the one length that Mistral takes
		}
		m.Calls = append(m.Calls, c.Call)
	}
	return m
}
