package mcptools

import (
	"errors"
	"fmt"
	"io"
	"net/http"
)

// maxValues is the limit on the JSON values of one message from a server's address. The SDK
// decodes a message whole, and a list of empty objects then takes fifty times its size.
const maxValues = 200_000

var errTooManyValues = fmt.Errorf("a message has more than %d values", maxValues)

// An answer is the body of a response: one message, or a stream of them.
type answer struct {
	io.ReadCloser

	depth, commas   int
	quoted, escaped bool
}

func (a *answer) Read(data []byte) (int, error) {
	n, err := a.ReadCloser.Read(data)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok { // whose own words blame the request
		err = fmt.Errorf("the answer is too large; the limit is %d MiB", tooLarge.Limit>>20)
	}
	for _, b := range data[:n] {
		if a.count(b); a.commas >= maxValues {
			return 0, errTooManyValues
		}
	}
	return n, err
}

func (a *answer) count(b byte) {
	switch {
	case b == '\n': // which no string holds, but a stream's comment may leave one open
		a.quoted, a.escaped = false, false
	case a.quoted:
		a.quoted, a.escaped = a.escaped || b != '"', !a.escaped && b == '\\'
	case b == '"':
		a.quoted = true
	case b == '{':
		a.depth++
	case b == '}' && a.depth > 1:
		a.depth--
	case b == '}':
		a.depth, a.commas = 0, 0
	case b == ',':
		a.commas++
	}
}
