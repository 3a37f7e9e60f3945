package settings

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"url":"ws://a/*b*/","n":[1e3,-0.5,null]}`, "{a: 1, /* b * / c */ // d\r\n}", `{"a":"\\"} /*`, `{"a":"\u00e9\/"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		tree, err := Parse(text)
		if blank := BlankComments(text); err == nil && (len(blank) != len(text) || bytes.Count(blank, []byte("\n")) != bytes.Count(text, []byte("\n"))) {
			t.Errorf("without comments, %q is %q", text, blank)
		}
		var want Tree
		if utf8.Valid(text) && json.Unmarshal(text, &want) == nil && want != nil && !reflect.DeepEqual(tree, want) {
			t.Errorf("as JSON, %q is %v, but it was read as %v, %v", text, want, tree, err)
		}
	})
}
