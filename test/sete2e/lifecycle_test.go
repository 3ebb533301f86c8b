package sete2e

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/keelson-project/keelson/api/v1alpha1"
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
