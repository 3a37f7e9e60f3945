// Package settings fills a program's settings from flags, then REACHY_*
// variables, then a JSON5 file, then the defaults already in the struct.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/titanous/json5"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the limit on a settings file.
const MaxFileBytes = 1 << 20

// A Tree is a settings file as parsed.
type Tree = map[string]any

// ReadFile parses a JSON5 file. An error names the file and the line. If the file
// is shared with another program, blocks are the dotted paths of what is ours.
func ReadFile(path string, blocks ...string) (Tree, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	tree, err := Parse(text)
	if err == nil {
		err = checkRepeats(text, blocks)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tree, nil
}

// ReadText returns a settings file as UTF-8, cut where Parse will refuse it as too long.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(Decoded(file), MaxFileBytes+1))
}

// Decoded reads text as UTF-8, whatever byte-order mark an editor gave it.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

var (
	stringOrComment = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//[^\r\n]*|/\*.*?\*/|/\*.*`)
	openComment     = []byte("/?") // a syntax error in the place where it opened
)

// BlankComments returns JSON5 text with spaces in place of its comments, so that
// all else keeps its line and offset.
func BlankComments(text []byte) []byte {
	return stringOrComment.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] != '/' {
			return match
		}
		if match[1] == '*' && !bytes.HasSuffix(match[2:], []byte("*/")) {
			return openComment
		}
		blank := bytes.Clone(match)
		for i, c := range blank {
			if c != '\n' {
				blank[i] = ' '
			}
		}
		return blank
	})
}

// pasted names what comes along from a web page or a word processor, which the parser would show as a stray byte.
var pasted = map[string]string{
	"```":    "remove the lines of backticks around the text",
	"“":      `type a straight quote (") in place of the curly one`,
	"‘":      `type a straight quote (') in place of the curly one`,
	"\u00a0": "type a plain space in place of the no-break one",
}

// Parse reads JSON5 text that holds one object, or nothing.
func Parse(text []byte) (Tree, error) {
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("the file is over the limit of %d bytes", MaxFileBytes)
	}
	// The parser would end a block comment at any slash that follows a star, however far.
	text = BlankComments(text)
	if len(bytes.TrimSpace(text)) == 0 {
		return Tree{}, nil
	}
	var value any
	err := json5.Unmarshal(text, &value)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		before := text[:max(0, min(int(syntax.Offset)-1, len(text)))]
		for mark, advice := range pasted {
			if bytes.HasPrefix(text[len(before):], []byte(mark)) {
				err = errors.New(advice)
			}
		}
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(before, []byte("\n")), err)
	}
	if err != nil {
		return nil, err
	}
	tree, ok := value.(Tree)
	if !ok {
		return nil, errors.New("the file must hold one object, as in { key: value }")
	}
	return tree, nil
}
