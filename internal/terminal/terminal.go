// Package terminal makes text from elsewhere safe to show: it cannot move the
// cursor, set a colour or title, or reorder what stands around it.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean writes control characters, bidirectional overrides and bytes that are
// not UTF-8 as Go escapes, such as \x1b. It keeps newlines and tabs.
func Clean(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if invalid := r == utf8.RuneError && size == 1; invalid || steers(r) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// Line is Clean for text that must stay on one line: each run of white space becomes one space.
func Line(text string) string { return Clean(strings.Join(strings.Fields(text), " ")) }

func steers(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
