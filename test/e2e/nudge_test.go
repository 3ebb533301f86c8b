package e2e_test

import (
	"slices"
	"testing"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/harness"
)

func withoutTheNudgeARolloutLeavesTheMirrorPodAloneAndIsStillRight(t *testing.T, env *harness.Env) {
	o := env.Deploy(t, harness.Spec{})
	o.Settings.MinReady, o.Settings.Keelson.NoNudge = new(time.Duration(0)), true
	o.Run(harness.Keelson)
	o.AwaitRevision(1)
	prober := o.Probe()
	mark, err := env.MarkAudit()
	must.Succeed(t, err)

	awaitServing(o, o.Roll("second"), env.Nodes...)
	wantBoots(t, prober, env.Nodes, 1, 2)
	wantNeverDegraded(t, o)
	events, err := mark.Audit()
	must.Succeed(t, err)
	if slices.ContainsFunc(events, func(event auditv1.Event) bool {
		ref := event.ObjectRef
		return event.Verb == "patch" && ref != nil && ref.Subresource == "" && ref.Name == api.MirrorPod(o.Name, env.Nodes[0].Name)
	}) {
		t.Error("the mirror pod was nudged")
	}
}
