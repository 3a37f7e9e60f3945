// Package phrase turns a reply that arrives in chunks into phrases for a speech
// engine, each as early as it can be known. Where the chunks break changes nothing.
package phrase

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reachylink/reachy-link/internal/speech"
)

// Lengths of a phrase, in characters. One of Chinese or Japanese counts as three,
// since it takes that long to say.
const (
	// The first phrase may end at a comma from here on, so that speech starts early.
	firstClause = 18
	// Later ones sound better whole, but an engine takes longer over a long one.
	laterClause = 120
	atAnySpace  = 280
	// MaxLength ends a phrase wherever it is.
	MaxLength = 400
)

// A Splitter splits one reply. Its zero value is ready for use.
type Splitter struct {
	cleaner cleaner
	text    []rune // the phrase so far
	length  int
	// mayEnd is set after a mark that ends the phrase only if a space follows.
	mayEnd bool
	begun  bool // a phrase has gone out
	ready  []string
}

// Write takes the next chunk, and returns the phrases that it completes.
func (s *Splitter) Write(chunk string) []string {
	s.cleaner.emit = s.add
	s.cleaner.write(chunk, false)
	return s.take()
}

// Break ends the phrase here, as before a tool call. A code block stays open.
func (s *Splitter) Break() []string {
	s.cleaner.emit = s.add
	s.cleaner.write("", true)
	s.end()
	return s.take()
}

func (s *Splitter) take() (phrases []string) {
	phrases, s.ready = s.ready, nil
	return phrases
}

func (s *Splitter) add(r rune) {
	if r == '\n' || r == ' ' && (s.mayEnd || s.length >= atAnySpace) {
		s.end()
		return
	}
	s.mayEnd = s.mayEnd && strings.ContainsRune(`"')”’»`, r)
	if len(s.text) == 0 && strings.ContainsRune(" ,;:!?、，。！？)）」』”’", r) || r == ' ' && s.previous() == ' ' {
		return
	}
	if r == ',' && s.previous() == ' ' {
		s.text = s.text[:len(s.text)-1] // something was taken out before it
	}
	endsNow := s.judge(r)
	s.text = append(s.text, r)
	if s.length++; isWide(r) {
		s.length += 2
	}
	if endsNow || s.length >= MaxLength {
		s.end()
	}
}

// judge reports whether the mark r ends the phrase whatever follows, and notes if it may.
func (s *Splitter) judge(r rune) (endsNow bool) {
	clause := s.length >= laterClause || !s.begun && s.length >= firstClause
	switch r {
	case '。', '！', '？', '｡', '।', '؟':
		return true
	case '．':
		return !unicode.IsDigit(s.previous())
	case '，', '、', '；', '：':
		return clause && !unicode.IsDigit(s.previous())
	case ',', ';', ':', '—', '…':
		s.mayEnd = clause
	case '!', '?':
		s.mayEnd = true
		return s.previous() != ' '
	case '.':
		word := s.lastWord()
		if s.mayEnd = !isAbbreviation(word); s.mayEnd {
			// The space tells a sentence's end from "example.com". Waiting for it costs
			// nothing while an earlier phrase plays, but the first has none to hide behind.
			return !s.begun && word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' && r != '’' && r != '-' })
		}
	}
	return false
}

func (s *Splitter) previous() rune {
	if len(s.text) == 0 {
		return 0
	}
	return s.text[len(s.text)-1]
}

func (s *Splitter) lastWord() string {
	start := len(s.text)
	for start > 0 && s.text[start-1] != ' ' {
		start--
	}
	return strings.TrimLeft(string(s.text[start:]), `"'(“‘«`)
}

func (s *Splitter) end() {
	text := strings.TrimRight(string(s.text), " ")
	if before, ok := strings.CutSuffix(text, " ."); ok {
		text = before + "."
	}
	if rest := strings.TrimLeft(text, `."'`); strings.HasPrefix(rest, " ") {
		text = rest[1:] // the tail of the sentence before
	}
	if speech.HasWords(text) {
		s.ready, s.begun = append(s.ready, text), true
	}
	s.text, s.length, s.mayEnd = s.text[:0], 0, false
}

var abbreviations = strings.Fields(`mr mrs ms mx dr prof sr jr st mt ft capt lt sgt gen gov sen rev hon mme mlle sra
	vs etc approx dept est inc ltd corp co ave blvd rd vol fig pp cf ca ph bzw usw nr tel ext
	jan feb apr jun jul aug sep sept oct nov dec tue tues thu thurs fri lb lbs oz hr hrs min sec tsp tbsp`)

// isAbbreviation reports whether a full stop after word belongs to it, as in "Dr.", "J." and "p.m.".
func isAbbreviation(word string) bool {
	last := []rune(word[strings.LastIndexByte(word, '.')+1:])
	initial := len(last) == 1 && unicode.IsLetter(last[0]) && !isWide(last[0])
	return initial || slices.Contains(abbreviations, strings.ToLower(word))
}

func isWide(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}
