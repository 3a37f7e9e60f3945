// Package quickjson decodes the JSON that stands between a question and its answer,
// several times as fast as the standard library does.
package quickjson

import (
	"bytes"
	"encoding/json"

	fastjson "github.com/segmentio/encoding/json"
)

// maxBrackets bounds the depth of what the fast decoder is given. It has no limit of its
// own, so a peer could overflow its stack, and the standard one has.
const maxBrackets = 4 << 10

// Unmarshal is [json.Unmarshal].
func Unmarshal(data []byte, value any) error {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		return json.Unmarshal(data, value)
	}
	return fastjson.Unmarshal(data, value)
}
