package terminal

import "testing"

func TestTextCannotSteerATerminal(t *testing.T) {
	for _, c := range []struct{ name, text, clean, line string }{
		{"plain", `naïve 節点 "a\b" �`, `naïve 節点 "a\b" �`, `naïve 節点 "a\b" �`},
		{"white space", " a\n\tb\n", " a\n\tb\n", "a b"},
		{"colour and title", "\x1b[31m\x1b]0;x\a", `\x1b[31m\x1b]0;x\a`, `\x1b[31m\x1b]0;x\a`},
		{"overwriting", "bad\rok\b\x7f\x00", `bad\rok\b\x7f\x00`, `bad ok\b\x7f\x00`},
		{"C1", "\u009b2J", `\u009b2J`, `\u009b2J`},
		{"not UTF-8", "\x9b2J\xff", `\x9b2J\xff`, `\x9b2J\xff`},
		{"direction", "a\u202eb\u2066c", `a\u202eb\u2066c`, `a\u202eb\u2066c`},
		{"line separator", "a\u2028b", `a\u2028b`, "a b"},
	} {
		if got := Clean(c.text); got != c.clean {
			t.Errorf("%s: Clean gives %q, want %q", c.name, got, c.clean)
		}
		if got := Line(c.text); got != c.line {
			t.Errorf("%s: Line gives %q, want %q", c.name, got, c.line)
		}
	}
}
