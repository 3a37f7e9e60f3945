package phrase

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func split(chunks ...string) (phrases []string) {
	var s Splitter
	for _, chunk := range chunks {
		phrases = append(phrases, s.Write(chunk)...)
	}
	return append(phrases, s.Break()...)
}

func bytesOf(text string) (chunks []string) {
	for i := range len(text) {
		chunks = append(chunks, text[i:i+1])
	}
	return chunks
}

// In want, a slash stands between two phrases.
var cases = []struct{ text, want string }{
	{"Yes. It works! Does it? Good", "Yes./It works!/Does it?/Good"},
	{"Well, that is a good question, and I will answer it, slowly.", "Well, that is a good question,/and I will answer it, slowly."},
	{"It costs $1,299.99. That is 5.7% more.", "It costs $1,299.99./That is 5.7% more."},
	{"The total for all of it is 1,000,000 at 10:30.", "The total for all of it is 1,000,000 at 10:30."},
	{"Dr. J. Smith, Ph.D. met Mrs. Lee at 5 p.m. in the U.S. today. Fine.", "Dr. J. Smith, Ph.D. met Mrs. Lee at 5 p.m. in the U.S. today./Fine."},
	{`He said "stop." Then he left... Really?! Yes.`, `He said "stop./Then he left.../Really?/Yes.`},
	{"42. That is .5 of it, and 5 != 3.", "42./That is .5 of it, and 5 != 3."},
	{"Write to bob@example.com. Soon.", "Write to bob@example.com./Soon."},
	{"Sure. See example.com for Node.js. Then \"stop.\" Wait... Go.", "Sure./See example.com for Node.js./Then \"stop.\"/Wait.../Go."},
	{"你好。增长5.7%！还有吗？", "你好。/增长5.7%！/还有吗？"},
	{"今天的天气很好，我们出去吧，好吗？", "今天的天气很好，/我们出去吧，好吗？"},
	{"「はい。」値段は３．５ドルです。", "「はい。/値段は３．５ドルです。"},
	{"# Hi **there** 🎉\nSee [the docs](https://x.io/a_(b)).\n```go\nfmt.Println(\"no.\")\n```\n2 * 3 is 2*3", "Hi there/See the docs./2 * 3 is 2*3"},
	{"- one\r\n* two\r\n> three\n---\n-5 degrees, #1", "one/two/three/-5 degrees, #1"},
	{"Go to https://example.com/a.b?c=d. Or www.x.org, now.", "Go to./Or, now."},
	{"请看https://example.com/a。好", "请看。/好"},
	{"Run `make` or `rm -rf ./x` on _my_ file_name ~~now~~", "Run make or on my file name now"},
	{"~~~\ncode\n~~~\nAbout ~5 <b>bold</b><br /> if 1 < 2 and a<b", "About ~5 bold if 1 < 2 and a<b"},
	{"![a cat](cat.png) 👨‍👩‍👧 ❤️ 20°C 1️⃣", "a cat 20°C 1"},
	{"| a | b |\n|---|---|\n| 1 | 2 |", "a, b,/1, 2,"},
	{"[Emotion: happy] Hi [[there]]\x00\x1b", "Hi there"},
	{"[emotion:happy]", ""},
	{"Look:\n```\nnever closed. At all.", "Look:"},
	{"A lone ` tick, what now", "A lone tick, what now"},
}

func TestWhatIsSpoken(t *testing.T) {
	for _, c := range cases {
		for _, chunks := range [][]string{{c.text}, bytesOf(c.text)} {
			if got := strings.Join(split(chunks...), "/"); got != c.want {
				t.Errorf("%q in %d chunks:\n got %s\nwant %s", c.text, len(chunks), got, c.want)
			}
		}
	}
}

func TestTheFirstSentenceAndAnyWithAPlainEndGoOutWithTheirLastCharacter(t *testing.T) {
	var s Splitter
	for _, sentence := range []string{"Yes.", "你好。", "增长5.7%！", "还有吗？", "Is it so?", "Oh wow!"} {
		var got []string
		for _, r := range sentence {
			if got != nil {
				t.Fatalf("%q went out before the end of %q", got, sentence)
			}
			got = s.Write(string(r))
		}
		if !slices.Equal(got, []string{sentence}) {
			t.Errorf("at the end of %q came %q", sentence, got)
		}
	}
}

func TestChunkBoundariesNeverChangeWhatIsSpoken(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	pieces := append(strings.Split("*_`~#>-[]()<>!?.,:;|\\\"\n\r 。，！好は5é🎉\u200d", ""),
		"```", "**", "](", "word", " Dr", "http://", "HTTPS://a.b", "www", "[emotion:", "<b", "3.14", ". ", "\xe4", strings.Repeat("long ", 45))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "text"), "")
		cuts := slices.Sorted(slices.Values(rapid.SliceOf(rapid.IntRange(0, len(text))).Draw(t, "cuts")))
		var chunks []string
		from := 0
		for _, to := range append(cuts, len(text)) {
			chunks, from = append(chunks, text[from:to]), to
		}
		whole := split(text)
		for _, chunks := range [][]string{chunks, bytesOf(text)} {
			if got := split(chunks...); !slices.Equal(got, whole) {
				t.Fatalf("%q gives %q, but whole it gives %q", chunks, got, whole)
			}
		}
	})
}

func FuzzSplitter(f *testing.F) {
	for _, c := range cases {
		f.Add(c.text)
	}
	f.Add(strings.Repeat("a", 1000) + strings.Repeat("*", 500) + strings.Repeat("好", 500))
	f.Fuzz(func(t *testing.T, text string) {
		whole := split(text)
		if got := split(bytesOf(text)...); !slices.Equal(got, whole) {
			t.Errorf("byte by byte it gives %q, but whole it gives %q", got, whole)
		}
		for _, phrase := range whole {
			if !utf8.ValidString(phrase) || utf8.RuneCountInString(phrase) > MaxLength {
				t.Errorf("bad phrase %q", phrase)
			}
		}
	})
}
