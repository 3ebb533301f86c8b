package confirm

import (
	"bytes"
	"encoding/base64"
	"iter"
	"strings"
	"unicode"
)

const (
	// detailLimit keeps a whole report within a termination message.
	detailLimit = 600
	// searchLimit bounds the text that is searched for secrets, from its end.
	searchLimit = 8 << 10
	// A run of fragmentLength bytes from a private value is hidden wherever it
	// stands: a token out of a kubeconfig, or a key that a log's tail has cut.
	fragmentLength = 16
	// shortestLine spares lines such as "}" or "---", which would hide everything.
	shortestLine = 4
	redacted     = "[redacted]"
)

// A detail is foreign text, with where it came from.
type detail struct{ source, text string }

// explain adds details to a summary, fit to be shown to anyone.
func explain(summary string, details []detail, private iter.Seq[[]byte]) string {
	for _, d := range details {
		summary += "; " + d.source
		if text := tail(printable(redact(tail(d.text, searchLimit), private)), detailLimit); text != "" {
			summary += ": " + text
		}
	}
	return summary
}

// tail keeps the end, where a program says why it stops.
func tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return "..." + strings.ToValidUTF8(text[len(text)-limit:], "")
}

func printable(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	}), " ")
}

func redact(text string, private iter.Seq[[]byte]) string {
	m := newMask(text)
	for value := range private {
		m.hide(bytes.TrimSpace(value))
		m.hide(base64.StdEncoding.AppendEncode(nil, value))
		for line := range bytes.Lines(value) {
			if line = bytes.TrimSpace(line); len(line) >= shortestLine && len(line) < fragmentLength {
				m.hide(line)
			}
		}
	}
	var shown strings.Builder
	for i, hidden := range m.hidden {
		if !hidden {
			shown.WriteByte(text[i])
		} else if i == 0 || !m.hidden[i-1] {
			shown.WriteString(redacted)
		}
	}
	return shown.String()
}

// A mask marks bytes rather than replacing them, so that overlapping values are all found.
type mask struct {
	text      string
	hidden    []bool
	fragments map[string][]int
}

func newMask(text string) mask {
	m := mask{text: text, hidden: make([]bool, len(text)), fragments: map[string][]int{}}
	for i := 0; i+fragmentLength <= len(text); i++ {
		fragment := text[i : i+fragmentLength]
		m.fragments[fragment] = append(m.fragments[fragment], i)
	}
	return m
}

func (m mask) hide(value []byte) {
	for i := 0; i+fragmentLength <= len(value); i++ {
		if places, found := m.fragments[string(value[i:i+fragmentLength])]; found {
			for _, at := range places {
				m.mark(at, fragmentLength)
			}
			delete(m.fragments, string(value[i:i+fragmentLength]))
		}
	}
	if len(value) == 0 || len(value) >= fragmentLength {
		return
	}
	for from, short := 0, string(value); ; from++ {
		at := strings.Index(m.text[from:], short)
		if at < 0 {
			return
		}
		from += at
		m.mark(from, len(short))
	}
}

func (m mask) mark(at, length int) {
	for i := range length {
		m.hidden[at+i] = true
	}
}
