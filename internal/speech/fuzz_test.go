package speech

import (
	"strings"
	"testing"
)

func FuzzWakeWord(f *testing.F) {
	f.Add("Hey, Ritchie! Look left.", "hey reachy")
	f.Add("你好小白，跳舞", "小白")
	f.Add("\xff İ", "")
	f.Fuzz(func(t *testing.T, transcript, wakeWord string) {
		rest, found := AfterWakeWord(transcript, wakeWord)
		if !strings.HasSuffix(transcript, rest) || found == (rest == transcript) {
			t.Errorf("after %q in %q comes %q (%v)", wakeWord, transcript, rest, found)
		}
		if _, found := AfterWakeWord(transcript+" "+wakeWord, wakeWord); !found && len(tokens(wakeWord)) > 0 {
			t.Errorf("%q was not heard after %q", wakeWord, transcript)
		}
	})
}

func FuzzParseLanguage(f *testing.F) {
	for _, seed := range []string{" pt_BR", "ZH-cn", "und", "x-../a", "english"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// It becomes an argument of a speech program.
		if code, err := ParseLanguage(text); err == nil && (code == "" || strings.Trim(string(code), "abcdefghijklmnopqrstuvwxyz") != "") {
			t.Errorf("%q gave %q", text, code)
		}
	})
}
