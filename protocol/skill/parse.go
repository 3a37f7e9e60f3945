package skill

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a file. The last two are also the OpenClaw gateway's.
const (
	MaxFileBytes        = 256 << 10
	MaxParams           = 32
	MaxTools            = 128
	MaxDescriptionChars = 1024
)

var (
	heading   = regexp.MustCompile(`^(#{1,6})\s*(.*?)[\s#]*$`)
	toolTitle = regexp.MustCompile("^`\\s*([\\w-]{1,64})\\s*`$|^((?i:" + Prefix + ")[\\w-]{1,57})$")
	listItem  = regexp.MustCompile(`^(?:[-*+•–]|\d{1,2}[.)])(?:\s+|(` + "`))")
	// paramLike matches an item that was meant as a parameter, well formed or not.
	paramLike = regexp.MustCompile("^`|^\\W*\\w+\\W*\\((?i:\\s*(float|number|int|bool|string))")
)

// Parse reads a SKILL.md. An error names the line at fault.
func Parse(file []byte) (Set, error) {
	if len(file) > MaxFileBytes {
		return nil, fmt.Errorf("the file has %d bytes; the limit is %d", len(file), MaxFileBytes)
	}
	file, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil || !utf8.Valid(file) || slices.Contains(file, 0) {
		return nil, errors.New("the file is not UTF-8 text")
	}
	var p parser
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(file))
	for line := range strings.Lines(text) {
		p.line++
		if err := p.read(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", p.line, err)
		}
	}
	if p.fence != "" {
		return nil, fmt.Errorf("line %d: this code block is never closed", p.fenceLine)
	}
	return p.finish()
}

type parser struct {
	line      int
	fence     string // what ends the code block or comment that is open
	fenceLine int
	drafts    []*draft
	tool      *draft  // nil outside a tool's section
	below     *draft  // the tool whose section a lower heading has cut short
	paragraph *string // the text that a wrapped line continues
}

// A draft is a tool as written, before its parameters' prose is read.
type draft struct {
	line              int
	name, description string
	items             []*item
}

type item struct {
	line int
	text string
}

func (p *parser) read(raw string) error {
	line := strings.Join(strings.Fields(raw), " ")
	if p.skips(line) {
		return nil
	}
	if m := heading.FindStringSubmatch(line); m != nil {
		return p.section(len(m[1]), m[2])
	}
	switch {
	case p.below != nil && listItem.MatchString(line) && paramItem.MatchString(listItem.ReplaceAllString(line, "$1")):
		return fmt.Errorf("is this a parameter of %s? If so, remove the heading above it; if not, its type in parentheses", p.below.name)
	case p.tool == nil:
	case line == "":
		p.paragraph = nil
	case listItem.MatchString(line):
		p.item(listItem.ReplaceAllString(line, "$1"), raw[0] == ' ' || raw[0] == '\t')
	case p.paragraph != nil:
		*p.paragraph += " " + line
	case p.tool.description == "":
		p.tool.description = line
		p.paragraph = &p.tool.description
	}
	return nil
}

// skips reports whether line belongs to a fenced code block or an HTML comment.
func (p *parser) skips(line string) bool {
	if p.fence != "" {
		if strings.HasPrefix(line, p.fence) || p.fence == "-->" && strings.Contains(line, p.fence) {
			p.fence = ""
		}
		return true
	}
	switch {
	case strings.HasPrefix(line, "<!--"):
		if !strings.Contains(line, "-->") {
			p.fence = "-->"
		}
	case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
		p.fence = line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
	default:
		return false
	}
	p.fenceLine, p.paragraph = p.line, nil
	return true
}

func (p *parser) section(level int, title string) error {
	if p.below = cmp.Or(p.tool, p.below); level <= 3 {
		p.below = nil
	}
	p.tool, p.paragraph = nil, nil
	m := toolTitle.FindStringSubmatch(title)
	if m == nil || level != 3 {
		if strings.HasPrefix(strings.ToLower(strings.TrimLeft(title, "`* ")), Prefix) {
			return fmt.Errorf("write a tool's heading as ### `%sname`, with nothing else in it", Prefix)
		}
		return nil
	}
	name := strings.ToLower(m[1] + m[2])
	switch {
	case !strings.HasPrefix(name, Prefix) || name == Prefix:
		return fmt.Errorf("tool %q: a robot tool's name starts with %q", name, Prefix)
	case slices.ContainsFunc(p.drafts, func(d *draft) bool { return d.name == name }):
		return fmt.Errorf("tool %q is defined twice", name)
	case len(p.drafts) == MaxTools:
		return fmt.Errorf("more than %d tools", MaxTools)
	}
	p.tool = &draft{line: p.line, name: name}
	p.drafts = append(p.drafts, p.tool)
	return nil
}

func (p *parser) item(text string, indented bool) {
	switch {
	case paramItem.MatchString(text), !indented && paramLike.MatchString(text):
		next := &item{p.line, text}
		p.tool.items = append(p.tool.items, next)
		p.paragraph = &next.text
	case indented && p.paragraph != nil:
		*p.paragraph += " " + text
	default:
		p.paragraph = nil // a remark for people
	}
}

func (p *parser) finish() (Set, error) {
	if len(p.drafts) == 0 {
		return nil, fmt.Errorf("no tools: each starts at a heading such as ### `%sstatus`", Prefix)
	}
	set := make(Set, len(p.drafts))
	for i, d := range p.drafts {
		if utf8.RuneCountInString(d.description) > MaxDescriptionChars {
			return nil, fmt.Errorf("line %d: %s's description is over %d characters", d.line, d.name, MaxDescriptionChars)
		}
		set[i] = Tool{Name: d.name, Description: d.description}
		for _, it := range d.items {
			if err := set[i].addParam(it.text); err != nil {
				return nil, fmt.Errorf("line %d: %w", it.line, err)
			}
		}
	}
	return set, nil
}
