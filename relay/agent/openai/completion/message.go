package completion

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/reachylink/reachy-link/protocol"
)

// Role says who a Message is from.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one entry of a conversation.
type Message struct {
	Role Role
	Text string
	// Images go only with User: servers refuse them in a tool's result.
	Images []*protocol.Image
	// Reasoning and Calls go with Assistant. Some servers refuse a tool's result
	// unless the reasoning that led to the call comes back with it.
	Reasoning string
	Calls     []Call
	// CallID is the call that a Tool message answers.
	CallID string
}

// A Call is the model's use of a tool.
type Call struct {
	ID, Name string
	Args     string // as the model wrote them, which may not be JSON
	// Extra is the server's own data, such as a signature, which it wants back.
	Extra json.RawMessage
}

// Encoded is messages as they stand in a request, each followed by a comma, so
// that stored ones are spliced in without being parsed.
type Encoded []byte

// Append adds messages to e.
func (e Encoded) Append(messages ...Message) Encoded {
	for _, m := range messages {
		e = slices.Grow(e, len(m.Text)+len(m.Text)/8+64)
		e = field(append(e, '{'), `"role":`, string(m.Role))
		e = appendContent(append(e, `,"content":`...), m)
		if m.Reasoning != "" {
			e = field(e, `,"reasoning_content":`, m.Reasoning)
		}
		if m.CallID != "" {
			e = field(e, `,"tool_call_id":`, m.CallID)
		}
		if len(m.Calls) > 0 {
			e = append(e, `,"tool_calls":[`...)
			for _, call := range m.Calls {
				e = appendCall(e, call)
			}
			e = closeList(e)
		}
		e = append(e, "},"...)
	}
	return e
}

func appendContent(b []byte, m Message) []byte {
	switch {
	case m.Text == "" && len(m.Calls) > 0:
		return append(b, "null"...)
	case len(m.Images) == 0:
		return field(b, "", m.Text)
	}
	b = append(field(b, `[{"type":"text","text":`, m.Text), "},"...)
	for _, image := range m.Images {
		b = field(b, `{"type":"image_url","image_url":{"url":`, "data:"+image.MIMEType+";base64,")
		b = append(base64.StdEncoding.AppendEncode(b[:len(b)-1], image.Data), `"}},`...)
	}
	return closeList(b)
}

func appendCall(b []byte, call Call) []byte {
	// Servers parse past arguments, and refuse the whole request for a bad one.
	if !call.WellFormed() {
		call.Args = "{}"
	}
	b = field(b, `{"type":"function","id":`, call.ID)
	b = field(b, `,"function":{"name":`, call.Name)
	b = append(field(b, `,"arguments":`, call.Args), '}')
	if call.Extra != nil {
		b = append(append(b, `,"extra_content":`...), call.Extra...)
	}
	return append(b, "},"...)
}

// WellFormed reports whether the arguments are a JSON object.
func (c Call) WellFormed() bool {
	return c.Args != "" && c.Args[0] == '{' && json.Valid([]byte(c.Args))
}

// An Offer is a tool as it stands in a request, followed by a comma.
type Offer []byte

// NewOffer encodes a tool, whose schema must be valid JSON.
func NewOffer(name, description string, schema json.RawMessage) Offer {
	b := field(nil, `{"type":"function","function":{"name":`, name)
	b = field(b, `,"description":`, description)
	return append(append(append(b, `,"parameters":`...), schema...), "}},"...)
}

func field(b []byte, key, text string) []byte {
	return fastjson.AppendEscape(append(b, key...), text, 0)
}

// closeList turns the comma after a list's last item into its bracket.
func closeList(b []byte) []byte { return append(b[:len(b)-1], ']') }
