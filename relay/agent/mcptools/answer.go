package mcptools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxValues is the limit on the JSON values inside one message from a server. The SDK
// decodes a message whole, and a list of empty objects then takes fifty times its size.
const maxValues = 200_000

var errTooManyValues = fmt.Errorf("a message has more than %d values", maxValues)

// An answer is the body of a response: one message, or a stream of them.
type answer struct {
	io.ReadCloser
	tally tally
}

func (a *answer) Read(data []byte) (int, error) {
	n, err := a.ReadCloser.Read(data)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok { // whose own words blame the request
		err = fmt.Errorf("the answer is too large; the limit is %d MiB", tooLarge.Limit>>20)
	}
	if err := a.tally.add(data[:n]); err != nil {
		return 0, err
	}
	return n, err
}

// A program is a server on standard input and output. The SDK keeps the pipes to
// itself, so each message is counted after its envelope is read, and before its content is.
type program struct {
	*mcp.CommandTransport
	mcp.Connection
}

func (p *program) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	if p.Connection, err = p.CommandTransport.Connect(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *program) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := p.Connection.Read(ctx)
	switch m := message.(type) {
	case *jsonrpc.Request:
		err = new(tally).add(m.Params)
	case *jsonrpc.Response:
		err = new(tally).add(m.Result)
	}
	return message, err
}

// A tally counts the values inside each JSON object of a text that comes in pieces.
type tally struct {
	depth, values   int
	quoted, escaped bool
	opened          bool // a list or an object has begun, and may yet be empty
}

func (t *tally) add(text []byte) error {
	for _, b := range text {
		if t.count(b); t.values > maxValues {
			return errTooManyValues
		}
	}
	return nil
}

func (t *tally) count(b byte) {
	if t.opened && b > ' ' {
		if t.opened = false; b != ']' && b != '}' {
			t.values++
		}
	}
	switch {
	case b == '\n': // which no string holds, but a stream's comment may leave one open
		t.quoted, t.escaped = false, false
	case t.quoted:
		t.quoted, t.escaped = t.escaped || b != '"', !t.escaped && b == '\\'
	case b == '"':
		t.quoted = true
	case b == '[':
		t.opened = true
	case b == '{':
		t.opened = true
		t.depth++
	case b == '}' && t.depth > 1:
		t.depth--
	case b == '}':
		t.depth, t.values = 0, 0
	case b == ',':
		t.values++
	}
}
