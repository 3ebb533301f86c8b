package sete2e

import (
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/sets"
)

// runExampleOperator runs examples/scheduler, which is built with the Builder, as a pod beside the sets.
func runExampleOperator(s scene, program string) {
	const namespace, profile = "kube-scheduler", "second-profile"
	kubectl := func(args ...string) string {
		return s.rig.Kubectl(s, append([]string{"--namespace=" + namespace}, args...)...)
	}
	awaitRevision := func(revision string) {
		s.rig.Await(s, func() error {
			return mentions(kubectl("get", "kubescheduler", "cluster", "--output=jsonpath=[{.status.nodeStatuses[*].currentRevision}]"), "["+revision+"]")
		})
	}
	node := s.nodes[0]
	kubectl("label", "nodes", "--selector="+corev1.LabelHostname+"!="+node.Name, api.LabelMaster+"-", api.LabelControlPlane+"-")
	must.Succeed(s, node.LoadImages(s.Context(),
		cluster.Image{Ref: "localhost/scheduler-operator:1", Programs: []string{program}},
		cluster.Image{Ref: "localhost/kube-scheduler:1", Programs: []string{"kube-scheduler"}}))
	kubeconfig, err := s.rig.KubeconfigFile("system:kube-scheduler")
	must.Succeed(s, err)
	s.rig.Kubectl(s, "apply", "--filename="+path.Join(sets.Root(s), "examples/scheduler/manifests"))
	kubectl("create", "secret", "generic", "kubeconfig", "--from-file=kubeconfig="+kubeconfig)
	awaitRevision("1")

	kubectl("run", "proof", "--image="+sets.Image, `--overrides={"spec": {"schedulerName": "`+profile+`"}}`, "--restart=Never", "--command", "--", "keelson", "version")
	configs := s.rig.Client.CoreV1().ConfigMaps(namespace)
	config, err := configs.Get(s.Context(), "config", metav1.GetOptions{})
	must.Succeed(s, err)
	config.Data["config.yaml"] += "  - schedulerName: " + profile + "\n"
	_, err = configs.Update(s.Context(), config, metav1.UpdateOptions{})
	must.Succeed(s, err)
	awaitRevision("2")
	kubectl("wait", "--for=condition=PodScheduled", "pod/proof", "--timeout=60s")

	if restarts := kubectl("get", "pod", "operator", "--output=jsonpath={.status.containerStatuses[0].restartCount}"); restarts != "0" {
		s.Errorf("the operator restarted %s times", restarts)
	}
	s.expectNothingForbidden("system:serviceaccount:"+namespace+":operator", "")
}
