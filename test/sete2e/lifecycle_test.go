package sete2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/operand"
)

// awaitObjects waits until these are all the objects in kube-system whose names hold the set's.
func (s scene) awaitObjects(set string, want ...string) {
	s.Helper()
	s.rig.Await(s, func() error {
		all := s.kubectl("get", "configmaps,secrets,pods,serviceaccounts,roles,rolebindings,poddisruptionbudgets", "--output=name")
		if got := regexp.MustCompile(`.*`+set+`.*`).FindAllString(all, -1); fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("the objects are %v, want %v", got, want)
		}
		return nil
	})
}

func deleteSet(s scene) {
	node, set := s.nodes[0], s.newSet("passing")
	set.Spec.Guard = &v1alpha1.Guard{}
	s.roll(set, 1)
	before := s.serving(node)
	s.kubectl("staticpod", "pause", set.Name) // the intent must go with the set
	s.kubectl("delete", "staticpodset", set.Name)
	s.awaitObjects(set.Name, "configmap/passing-config", "pod/passing-"+node.Name)
	if s.serving(node).Boot != before.Boot {
		s.Error("deleting the set restarted its pod")
	}

	// The new set's revision 1 has other content than the one on the node.
	s.rig.Configure(s, set, operand.Config{Value: "second"})
	set.Spec.DeletionPolicy = v1alpha1.DeletionDelete
	s.rig.ApplySet(s, set)
	s.kubectl("wait", "--for=condition=RolledOut", "staticpodset/"+set.Name, "--timeout=90s")
	if value := s.serving(node).Config.Value; value != "second" {
		s.Errorf("the pod of the new set has the value %q", value)
	}

	s.kubectl("delete", "staticpodset", set.Name, "--timeout=60s")
	if files := s.filesOf(node, set.Name); len(files) > 0 {
		s.Errorf("the node still has %v", files)
	}
	s.awaitStopped(node)
	s.awaitObjects(set.Name, "configmap/passing-config")
}

func waitForEdit(s scene) {
	set := s.newSet("awaited")
	s.roll(set, 1)
	set.Spec.Template.Annotations = map[string]string{"edit": "second"}
	s.rig.ApplySet(s, set)
	s.kubectl("wait", "--for=condition=RolledOut", "staticpodset/"+set.Name, "--timeout=90s")
	if status, err := s.ask(s.nodes[0]); err != nil || status.Revision != 2 {
		s.Errorf("kubectl wait returned while the operand said %+v, %v", status, err)
	}

	want := regexp.MustCompile(`^NAME NODES UPDATED REVISION AVAILABLE DEGRADED ROLLOUT AGE awaited 1 1 2 True False Complete \w+$`)
	if table := s.kubectl("get", "sps", set.Name); !want.MatchString(strings.Join(strings.Fields(table), " ")) {
		s.Errorf("kubectl get prints\n%s", table)
	}
}

func revertByHand(s scene) {
	node, set := s.nodes[0], s.newSet("reverted")
	onNode := func(args ...string) string {
		out, err := node.Run(s.Context(), s.rig.Programs.Keelson, append([]string{"node"}, args...)...)
		s.Logf("keelson node %s:\n%s", strings.Join(args, " "), out)
		must.Succeed(s, err)
		return out
	}
	s.roll(set, 1)
	s.rig.Configure(s, set, operand.Config{Value: "second"})
	s.rig.AwaitRevision(s, set.Name, 2)

	onNode("revert", set.Name, "--to-revision=1", "--timeout=60s")
	reverted, err := s.ask(node)
	if err != nil || !reverted.Ready || reverted.Config.Value != "first" {
		s.Fatalf("the revert returned while the operand said %+v, %v", reverted, err)
	}
	must.Succeed(s, mentions(onNode("status", set.Name), "revision 1", "Serving", api.HoldFile(set.Name)))

	s.rig.Configure(s, set, operand.Config{Value: "third"})
	s.rig.AwaitSet(s, set.Name, func(set *v1alpha1.StaticPodSet) error { return mentions(fmt.Sprint(set.Status.LatestRevision), "3") })
	s.awaitWait(set.Name, node, api.HoldFile(set.Name))
	if s.serving(node).Boot != reverted.Boot {
		s.Error("the operator overrode the revert")
	}
	must.Succeed(s, os.Remove(node.Path(api.ResourceDir, api.HoldFile(set.Name))))
	s.rig.AwaitRevision(s, set.Name, 3)
}
