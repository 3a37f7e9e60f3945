package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// A Frame is one message of the protocol: a struct, passed by value.
type Frame interface {
	// Type is the frame's "type" field.
	Type() string
}

// Encode returns f as JSON. It panics if f holds a json.RawMessage that is not
// JSON, which is the caller's bug.
func Encode(f Frame) []byte {
	// Nearly every frame is a delta, and reflection is a tenth of a turn's cost.
	if d, ok := f.(StreamDelta); ok && plain(d.Text) && plain(d.RunID) {
		const opening, middle, closing = `{"type":"stream_delta","text":"`, `","runId":"`, `"}`
		out := make([]byte, 0, len(opening+middle+closing)+len(d.Text)+len(d.RunID))
		out = append(append(out, opening...), d.Text...)
		out = append(append(out, middle...), d.RunID...)
		return append(out, closing...)
	}
	fields, err := json.Marshal(f)
	if err != nil {
		panic(fmt.Errorf("encode %s: %w", f.Type(), err))
	}
	out := make([]byte, 0, len(`{"type":"",`)+len(f.Type())+len(fields))
	out = append(out, `{"type":"`...)
	out = append(out, f.Type()...)
	out = append(out, '"')
	if len(fields) > len("{}") {
		out = append(out, ',')
	}
	return append(out, fields[1:]...)
}

// plain reports whether text is ASCII that JSON takes as it is.
func plain(text string) bool {
	for i := range len(text) {
		if b := text[i]; b < ' ' || b > '~' || b == '"' || b == '\\' {
			return false
		}
	}
	return true
}

// DecodeFromRobot reads a frame that a robot sent. The error is always an
// [Error], ready to be sent back.
func DecodeFromRobot(data []byte) (Frame, error) { return fromRobot.decode(data) }

// DecodeFromRelay reads a frame that a relay sent. The error is always an
// [Error]; a robot ignores those with CodeUnknownType.
func DecodeFromRelay(data []byte) (Frame, error) { return fromRelay.decode(data) }

type decoder struct {
	frameType string
	decode    func([]byte) (Frame, error)
	hasLists  bool
}

// withLists holds a frame to MaxListBytes.
func (d decoder) withLists() decoder {
	d.hasLists = true
	return d
}

func decoderOf[F Frame]() decoder {
	var zero F
	return decoder{frameType: zero.Type(), decode: func(data []byte) (Frame, error) {
		var f F
		err := json.Unmarshal(data, &f)
		return f, err
	}}
}

// A direction is the frames that one end may send, by type.
type direction map[string]decoder

func decoders(all ...decoder) direction {
	d := make(direction, len(all))
	for _, one := range all {
		d[one.frameType] = one
	}
	return d
}

func (d direction) decode(data []byte) (Frame, error) {
	var head struct {
		Type string `json:"type"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, refusal("frame", err)
	}
	if head.Type == "" {
		return nil, Error{`a frame must be a JSON object with a "type"`, CodeInvalidField}
	}
	known, ok := d[head.Type]
	if !ok {
		return nil, Error{fmt.Sprintf("unknown type: %.64s", head.Type), CodeUnknownType}
	}
	if known.hasLists && len(data) > MaxListBytes {
		return nil, Error{fmt.Sprintf("%s has %d bytes; the limit is %d", head.Type, len(data), MaxListBytes), CodeInvalidField}
	}
	f, err := known.decode(data)
	if err != nil {
		return nil, refusal(head.Type, err)
	}
	return f, nil
}

// refusal words a decoding error in terms of JSON rather than Go.
func refusal(subject string, err error) Error {
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return Error{"invalid JSON", CodeInvalidJSON}
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return Error{fmt.Sprintf("%s: %.120v", subject, err), CodeInvalidField}
	}
	if mismatch.Field != "" {
		subject += "." + mismatch.Field
	}
	return Error{fmt.Sprintf("%s must be %s", subject, jsonKind(mismatch.Type)), CodeInvalidField}
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a number"
	}
}

// IsObject reports whether value, which is valid JSON or empty, is an object.
func IsObject(value json.RawMessage) bool {
	return bytes.HasPrefix(bytes.TrimSpace(value), []byte("{"))
}
