package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/keelson-project/keelson/api"
)

// A process is an installer on its node. It keeps the protocol that package api describes.
type process struct {
	uid      int
	revision *revision
	// frozenUntil covers its start, and any stall.
	frozenUntil instant

	posted              api.Report
	madeAt, attendedAt  instant
	sent                bool
	permit              api.Permit
	trial               *manifest
	swappedAt, steadyAt instant

	exit api.Report
}

func (p *process) kill() {
	if p.exit.Phase == "" {
		p.exit = api.Report{Phase: api.PhaseFailed, Message: "killed"}
	}
}

func (w *world) stepInstallers(n *node) {
	if !w.on(n) || len(n.processes)+len(n.pods.installers) == 0 {
		return
	}
	connected := w.connected(n)
	if connected {
		n.processes = slices.DeleteFunc(n.processes, func(p *process) bool {
			// A stalled process does not hear that its pod has gone.
			return n.pods.find(p.uid) == nil && (w.due(p.frozenUntil) && p.permit.Challenge == "" || p.trial != nil || p.exit.Phase != "")
		})
		for _, pod := range n.pods.installers {
			if !slices.ContainsFunc(n.processes, func(p *process) bool { return p.uid == pod.uid }) {
				start := w.within(2 * time.Second)
				n.processes = append(n.processes, &process{uid: pod.uid, revision: pod.revision, frozenUntil: start, attendedAt: start})
			}
		}
	}
	for _, p := range n.processes {
		if p.exit.Phase == "" && w.due(p.frozenUntil) {
			if p.trial == nil {
				w.handshake(n, p, connected)
			} else {
				w.judge(n, p)
			}
		}
		if pod := n.pods.find(p.uid); connected && pod != nil && pod.exit != p.exit {
			w.log("%s ends: %s %s", pod.name, p.exit.Phase, p.exit.Message)
			w.patchPod(n, p.uid, func(pod *installerPod) { pod.exit = p.exit })
		}
	}
}

func (w *world) assess(n *node, p *process) api.Report {
	report := api.Report{Phase: api.PhaseStaged, Health: api.HealthDown, OnDisk: n.manifest.number()}
	if n.serving {
		report.Health = api.HealthServing
	}
	report.InPlace = n.manifest == manifest{revision: p.revision, attempt: n.manifest.attempt}
	if n.manifest.edited {
		report.Drift = "the manifest is altered"
	}
	if !w.due(n.blockedUntil) {
		report.Phase, report.Message = api.PhaseBlocked, "a hold file is on the node"
	}
	return report
}

func (w *world) handshake(n *node, p *process, connected bool) {
	pod := n.pods.find(p.uid)
	if connected && pod != nil && p.posted.Challenge != "" && pod.permit.Challenge == p.posted.Challenge && p.permit != pod.permit {
		p.permit, p.attendedAt = pod.permit, w.now
		if w.mishap(12) {
			p.frozenUntil = w.within(2 * time.Minute)
			w.log("FAULT %s stalls with its permit", pod.name)
			w.stir()
			return
		}
	}
	found := w.assess(n, p)
	unchanged := found.Phase == p.posted.Phase && found.Health == p.posted.Health
	if p.permit.Challenge != "" {
		permit := p.permit
		p.permit = api.Permit{}
		found.Challenge = p.posted.Challenge
		if found == p.posted && w.now-p.madeAt < api.PermitLifetime || w.sabotage == NoFence && found.Phase == api.PhaseStaged {
			p.permit = permit
			w.swap(n, p)
			return
		}
		unchanged = false
		w.tally.StalePermits++
	}
	switch {
	case w.due(p.attendedAt + api.AttendanceTimeout):
		p.exit = api.Report{Phase: api.PhaseUnattended}
	case p.posted.Phase == "" && !w.due(n.fullUntil):
		p.exit = api.Report{Phase: api.PhaseFailed, Message: "no space left on device"}
	case !unchanged || !p.sent && connected && pod != nil:
		if found.Challenge = ""; found.Phase == api.PhaseStaged {
			w.api.serial++
			found.Challenge = strconv.Itoa(w.api.serial)
		}
		if p.posted, p.madeAt, p.sent = found, w.now, connected && pod != nil; p.sent {
			w.log("%s reports %+v", pod.name, found)
			w.patchPod(n, p.uid, func(pod *installerPod) { pod.report, pod.started = found, true })
		}
	}
}

// swap can be killed before and after each write.
func (w *world) swap(n *node, p *process) {
	w.stir()
	if w.mishap(25) || !w.due(n.fullUntil) {
		p.kill()
		return
	}
	n.directories = append(slices.DeleteFunc(n.directories, func(r *revision) bool { return r.number == p.revision.number }), p.revision)
	if n.lastKnownGood != nil && n.lastKnownGood.number == p.revision.number && n.lastKnownGood != p.revision {
		n.lastKnownGood = nil
	}
	if w.mishap(25) {
		p.kill()
		return
	}
	next := manifest{revision: p.revision}
	switch inPlace := w.assess(n, p).InPlace; {
	case inPlace && n.pod != nil && n.pod.rejected:
		n.manifest.attempt++
	case !inPlace:
		w.checkSwap(n, p.revision)
		n.servedAtSwap = n.serving
		w.replace(n, next)
	}
	next = n.manifest
	p.trial, p.swappedAt, p.steadyAt = &next, w.now, never
	if w.mishap(25) {
		p.kill()
	}
}

func (w *world) replace(n *node, next manifest) {
	w.log("%s: the manifest goes from revision %d to %d", n.name, n.manifest.number(), next.number())
	n.manifest, n.ourDoing = next, n.ourDoing || n.serving
	w.stir()
}

// judge confirms or reverts from the node's own evidence.
func (w *world) judge(n *node, p *process) {
	if n.manifest != *p.trial {
		p.exit = api.Report{Phase: api.PhaseFailed, Message: "the manifest was changed"}
		return
	}
	started := n.pod != nil && n.pod.manifest == n.manifest && n.pod.endsAt == 0
	if started && n.serving {
		if p.steadyAt = min(p.steadyAt, w.now); w.due(p.steadyAt + p.permit.Soak) {
			n.lastKnownGood, n.servedAtSwap, p.exit = p.revision, false, api.Report{Phase: api.PhaseConfirmed}
		}
		return
	}
	p.steadyAt = never
	if started {
		failures, _ := w.failedStarts(n.pod)
		if failures < api.FailedStartLimit && !n.pod.rejected && !w.due(max(n.pod.startedAt, p.swappedAt)+api.ReadyTimeout) {
			return
		}
	} else if !w.due(p.swappedAt + n.grace + 2*time.Minute) {
		return
	}
	p.exit = api.Report{Phase: api.PhaseOperandFailed, Message: "the pod is not ready"}
	if n.servedAtSwap && n.lastKnownGood != nil && n.lastKnownGood != p.revision {
		w.replace(n, manifest{revision: n.lastKnownGood, fallbackFor: p.revision.number})
		n.servedAtSwap, p.exit.Phase = false, api.PhaseReverted
		w.tally.Reverts++
	}
}
