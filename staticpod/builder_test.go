package staticpod_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/revision"
	"github.com/keelson-project/keelson/staticpod"
)

func TestAWrongSetUpGivesOneErrorWithEveryProblem(t *testing.T) {
	t.Setenv("OPERATOR_IMAGE", "")
	kube := kubernetes.NewForConfigOrDie(&rest.Config{}) // never called
	operator := v1helpers.NewFakeStaticPodOperatorClient(&operatorv1.StaticPodOperatorSpec{}, &operatorv1.StaticPodOperatorStatus{}, nil, nil)
	_, err := staticpod.NewBuilder(operator, kube, v1helpers.NewKubeInformersForNamespaces(kube, "other"), informers.NewSharedInformerFactory(kube, 0), nil, clock.RealClock{}).
		WithRevisionedResources("etcd", "Etcd", []revision.RevisionResource{{Name: "etcd-pod", Optional: true}, {Name: "etcd-pod"}}, []revision.RevisionResource{{Name: "../key"}}).
		WithPruning([]string{"prune"}, "etcd").
		WithUnrevisionedCerts("../manifests", nil, nil).
		WithMinReadyDuration(-1).
		WithStartupMonitor(func() (bool, error) { return true, nil }).
		WithPodDisruptionBudgetGuard("ns", "operator", "9980", "readyz", new(policyv1.UnhealthyPodEvictionPolicyType("Sometimes")), nil).
		ToControllers()
	for _, want := range []string{
		"$OPERATOR_IMAGE", "WithInstaller", `static pod name "Etcd"`, `do not cover "etcd"`, "listed twice", `"../key"`, "cannot be optional",
		"WithPruning", `"../manifests"`, "WithMinReadyDuration", "WithStartupMonitor needs", "WithPodDisruptionBudgetGuard needs", "Sometimes",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s is not in: %v", want, err)
		}
	}

	_, err = staticpod.NewBuilder(nil, nil, nil, nil, nil, nil).ToControllers()
	if err == nil || !strings.Contains(err.Error(), "client is nil") || !strings.Contains(err.Error(), "WithRevisionedResources is required") {
		t.Errorf("an empty Builder gives: %v", err)
	}
}

func TestWriteFileAtomicLeavesOnlyTheFile(t *testing.T) {
	dir := t.TempDir()
	for _, text := range []string{"old", "new"} {
		if err := staticpod.WriteFileAtomic([]byte(text), 0o600, filepath.Join(dir, "etcd-pod.yaml")); err != nil {
			t.Fatal(err)
		}
	}
	entries, _ := os.ReadDir(dir)
	if text, err := os.ReadFile(filepath.Join(dir, "etcd-pod.yaml")); string(text) != "new" || len(entries) != 1 {
		t.Errorf("%q, %v, among %v", text, err, entries)
	}
}
