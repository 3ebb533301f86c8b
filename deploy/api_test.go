package deploy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
)

const set = `apiVersion: keelson.dev/v1alpha1
kind: StaticPodSet
metadata: {name: web}
spec:
  adopt: true
  template:
    metadata: {labels: {tier: front}}
    spec:
      containers: [{name: web, image: "localhost/web:1"}]
`

func TestAnAPIServerTakesTheBaseAndKeepsItsRules(t *testing.T) {
	c := cluster.ForTest(t, cluster.Options{NoControllerManager: true})
	kubectl := func(args ...string) string {
		t.Helper()
		out, err := c.Run(t.Context(), "kubectl", args...)
		must.Succeed(t, err)
		return out
	}
	base, err := os.Getwd()
	must.Succeed(t, err)
	kubectl("apply", "--kustomize", base, "--warnings-as-errors") // such as Pod Security's
	kubectl("wait", "--for=condition=Established", "crd/staticpodsets.keelson.dev")

	apply := func(text string) error {
		file := filepath.Join(t.TempDir(), "set.yaml")
		must.Succeed(t, os.WriteFile(file, []byte(text), 0o600))
		_, err := c.Run(t.Context(), "kubectl", "apply", "--filename", file)
		return err
	}
	must.Succeed(t, apply(set))
	must.Succeed(t, apply(strings.Replace(set, "web:1", "web:2", 1)))
	if tier := kubectl("get", "sps/web", "--output=jsonpath={.spec.template.metadata.labels.tier}"); tier != "front" {
		t.Errorf("the template's label is %q", tier)
	}
	for _, bad := range []struct{ from, to, cause string }{
		{"image:", "imag:", `unknown field "spec.template.spec.containers[0].imag"`},
		{"labels:", "lables:", `unknown field "spec.template.metadata.lables"`},
		{"adopt: true", "adopt: false", "adopt cannot be turned off"},
		{"adopt: true", "adopt: true\n  manifestFile: other.yaml", "manifestFile cannot be changed"},
		{"{labels:", "{name: other, labels:", "the pod's name cannot be changed"},
		{"{labels:", "{namespace: other, labels:", "the pod's namespace cannot be changed"},
		{"{name: web}", "{name: web.example}", "no dot"},
		{"adopt: true", "adopt: true\n  revisionHistoryLimit: 0", "must be -1, or at least 1"},
		{"adopt: true", "adopt: true\n  deletionPolicy: Keep", `"Orphan", "Delete"`},
	} {
		if err := apply(strings.Replace(set, bad.from, bad.to, 1)); err == nil || !strings.Contains(err.Error(), bad.cause) {
			t.Errorf("with %q: want an error with %s, got %v", bad.to, bad.cause, err)
		}
	}
	if help := kubectl("explain", "staticpodset.spec.template"); !strings.Contains(help, "$(keelson.nodeIP)") {
		t.Errorf("kubectl explain lacks the field's description: %s", help)
	}
}
