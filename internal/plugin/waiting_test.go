package plugin

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	clienttesting "k8s.io/client-go/testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status/nodereport"
)

// late is off the beat of a watch's own refresh, so only an event can explain a reaction in time.
const late = time.Minute + 2200*time.Millisecond

func TestWatch(t *testing.T) {
	inWorld(t, "a rollout that had ended", func(w *world) {
		w.exitsAt(settleTime, 0, "status web -w", "Complete: 2 of 2")
		w.exits(0, "status web -w --timeout 1s -o yaml", "---\n", "state: Complete")
		w.report(namespace, "web", failed(2))
		w.exitsAt(settleTime, 1, "status web -w", "Failed: it crashed", "kubectl staticpod undo web")
	})
	for name, previous := range map[string]nodereport.Rollout{"Complete: 2 of 2 nodes are at revision 2": complete(2), "Failed": failed(2)} {
		inWorld(t, "straight after an edit", func(w *world) {
			w.report(namespace, "web", previous)
			w.after(time.Second, func() { w.report(namespace, "web", rollout(3, 0)) })
			w.after(late, func() { w.report(namespace, "web", complete(3)) })
			w.exitsAt(late, 0, "status web -w", "!"+name, "Progressing: 0 of 2 nodes are at revision 3\nComplete: 2 of 2 nodes are at revision 3\n")
		})
	}
	inWorld(t, "a pause outlasts the timeout", func(w *world) {
		paused := rollout(2, 1)
		paused.Progress.Paused = true
		w.setIntent("paused: true")
		w.report(namespace, "web", paused)
		w.exitsAt(time.Hour, 1, "status web -w --timeout 1h", "timed out after 1h0m0s, with the rollout Paused", "!revision 2\nPaused: 1 of 2 nodes are at revision 2\nPaused")
	})
	inWorld(t, "before the first report", func(w *world) {
		w.addSet("new", "")
		w.addSet("rival", "", refusal)
		w.exitsAt(0, 1, "status rival -w", "was refused")
		w.exitsAt(0, 1, "status site -w", "is a StaticPodSet")
		w.exitsAt(patience, 1, "status typo -w", `Waiting: no static pod "typo"`)
		w.exitsAt(time.Minute, 1, "status new -w --timeout 1m", "timed out after 1m0s: no operator has reported")
		w.after(late, func() { w.report(namespace, "new", complete(2)) })
		w.exitsAt(late+settleTime, 0, "status new -w", "Waiting: no operator has reported", "Complete")
	})
	inWorld(t, "through an outage", func(w *world) {
		w.report(namespace, "web", rollout(2, 1))
		w.after(2*time.Second, func() {
			w.fail(func(clienttesting.Action) error { return errors.New("connection refused") })
			for len(w.watches) > 0 {
				(<-w.watches).Stop()
			}
		})
		// An API server that has just started refuses everyone.
		w.after(45*time.Second, func() { w.forbid(func(clienttesting.Action) bool { return true }) })
		w.after(50*time.Second, func() { w.forbid(func(clienttesting.Action) bool { return false }) })
		w.after(late, func() { w.report(namespace, "web", complete(2)) })
		w.exitsAt(late, 0, "status web -w", "the API server does not answer", "Complete")
	})
	inWorld(t, "with no right to watch", func(w *world) {
		w.forbid(func(a clienttesting.Action) bool { return a.GetVerb() == "watch" })
		w.report(namespace, "web", rollout(2, 1))
		w.after(late, func() { w.report(namespace, "web", complete(2)) })
		w.exits(0, "status web -w --timeout 70s", "Complete")
	})
	inWorld(t, "the set is deleted", func(w *world) {
		w.report(namespace, "web", rollout(2, 1))
		w.after(late, func() { must.Succeed(w.t, w.kube.Tracker().Delete(configMaps, namespace, api.ReportConfigMap("web"))) })
		w.exits(1, "status web -w", `error: configmaps "web-rollout-report" not found`)
	})
}

func TestUndo(t *testing.T) {
	inWorld(t, "answered", func(w *world) {
		w.setIntent("paused: true")
		w.after(time.Second, func() { w.revise(3, 1) })
		w.exitsAt(time.Second, 0, "undo web --force", "revision 3 brings back revision 1", "The rollout is paused", "status web --watch")
		w.wantIntent(`{"paused":true,"undo":{"from":2,"to":1,"force":true}}`)
	})
	inWorld(t, "refused, after an earlier refusal", func(w *world) {
		w.setIntent("undo: {from: 2, to: 1, refused: earlier}")
		w.after(time.Second, func() { w.setIntent(`undo: {from: 2, to: 1, refused: "secrets/key differs\e[2J"}`) })
		w.exitsAt(time.Second, 1, "undo web", "refused: secrets/key differs", "diff web 2 1", "--force")
	})
	inWorld(t, "overtaken by an edit", func(w *world) {
		w.after(time.Second, func() { w.revise(3, 0) })
		w.exitsAt(time.Second, 1, "undo web", "another change came before")
	})
	inWorld(t, "of an edit that has no revision yet", func(w *world) {
		making := complete(2)
		making.Inputs.Revision = 3
		w.report(namespace, "web", making)
		w.after(time.Second, func() { w.revise(3, 0); w.report(namespace, "web", rollout(3, 0)) })
		w.after(2*time.Second, func() { w.revise(4, 2) })
		w.exits(0, "undo web", "revision 4 brings back revision 2")
	})
	inWorld(t, "unanswered", func(w *world) {
		w.exitsAt(30*time.Second, 1, "undo web", "was withdrawn")
		w.wantIntent("{}")
	})
	inWorld(t, "interrupted", func(w *world) {
		ctx, interrupt := context.WithCancel(w.ctx)
		defer interrupt()
		w.ctx = ctx
		w.after(time.Second, interrupt)
		w.exitsAt(time.Second, 1, "undo web", "was withdrawn")
		w.wantIntent("{}")
	})
}

func TestAFrameReplacesTheOneBeforeAndOnlyTheLastMayScroll(t *testing.T) {
	var out strings.Builder
	s, tall := screen{out: &out}, "1\n2\n3\n4\n5\n"
	must.Succeed(t, errors.Join(s.draw("a\nb\n", 4, false), s.draw(tall, 4, false), s.draw(tall, 4, true)))
	want := wrapOff + "a\nb\n" + wrapOn + "\x1b[2A" + eraseBelow + wrapOff + "1\n2\n… and 3 more lines\n" + wrapOn + "\x1b[3A" + eraseBelow + tall
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
