package openclaw

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzViewsOfAReply(f *testing.F) {
	f.Add("Hello  there,\n", " my friend. ")
	f.Add("你好", "吗")
	f.Fuzz(func(t *testing.T, start, end string) {
		if !utf8.ValidString(start) || !utf8.ValidString(end) {
			return // JSON holds no such text
		}
		tidy := func(text string) string { return strings.Join(strings.Fields(text), " ") }
		letters := func(text string) string { return strings.Join(strings.Fields(text), "") }
		var s speech
		said := s.update("a", start) + s.update("a", tidy(start)) + s.update("a", start+end) + s.update("b", start) + s.complete(tidy(start+end))
		if letters(said) != letters(start+end) {
			t.Errorf("%q and %q were said as %q", start, end, said)
		}
	})
}
