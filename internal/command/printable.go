package command

import (
	"strings"
	"unicode"
)

// Printable drops control characters, with which a model's or a robot's text could command the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
