package quickjson_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/relay/agent/quickjson"
)

func TestWideJSONIsReadAndDeepJSONRefused(t *testing.T) {
	for _, c := range []struct {
		name, payload string
		refused       bool
	}{
		{"small", `{"a":[1]}`, false},
		{"wide", "[" + strings.Repeat("{},", 100_000) + "{}]", false},
		{"deep lists", strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000), true},
		{"deep objects", strings.Repeat(`{"a":`, 100_000) + "1" + strings.Repeat("}", 100_000), true},
	} {
		var got struct{ Payload json.RawMessage }
		err := quickjson.Unmarshal([]byte(`{"payload":`+c.payload+"}"), &got)
		if (err != nil) != c.refused || !c.refused && string(got.Payload) != c.payload {
			t.Errorf("%s gave %.40q and %v", c.name, got.Payload, err)
		}
	}
}
