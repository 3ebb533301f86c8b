package main

import (
	"testing"
	"time"

	"github.com/keelson-project/keelson/test/operand"
)

func TestBehaviorOverTime(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		behavior            operand.Behavior
		age, sinceTerminate time.Duration
		want                string
	}{
		"healthy":               {want: "ready"},
		"crash":                 {behavior: operand.Behavior{Crash: "bad"}, want: "fails"},
		"unready":               {behavior: operand.Behavior{Unready: true}, age: time.Hour, want: "unready"},
		"slow start":            {behavior: operand.Behavior{ReadyAfter: 2 * s}, age: s, want: "unready"},
		"before a late failure": {behavior: operand.Behavior{ReadyAfter: 2 * s, FailAfter: 5 * s}, age: 6 * s, want: "ready"},
		"late failure":          {behavior: operand.Behavior{ReadyAfter: 2 * s, FailAfter: 5 * s}, age: 7 * s, want: "fails"},
		"hang ignores SIGTERM":  {behavior: operand.Behavior{Hang: true}, sinceTerminate: s, want: "hangs"},
		"during a slow stop":    {behavior: operand.Behavior{StopDelay: 2 * s}, sinceTerminate: s, want: "unready"},
		"after a slow stop":     {behavior: operand.Behavior{StopDelay: 2 * s}, sinceTerminate: 2 * s, want: "exits"},
	} {
		now, terminated := time.Now(), time.Time{}
		if c.sinceTerminate > 0 {
			terminated = now.Add(-c.sinceTerminate)
		}
		m, got := decide(c.behavior, now.Add(-c.age), terminated, now), "unready"
		switch {
		case m.failure != nil && m.exit:
			got = "fails"
		case m.exit:
			got = "exits"
		case m.hung:
			got = "hangs"
		case m.ready:
			got = "ready"
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
