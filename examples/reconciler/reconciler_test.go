package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-project/keelson/test/cluster"
)

func TestASiteReportsThroughARealManager(t *testing.T) {
	ctrl.SetLogger(klog.Background())
	c := cluster.ForTest(t, cluster.Options{NoControllerManager: true})
	kubectl := func(args ...string) error {
		_, err := c.Run(t.Context(), "kubectl", args...)
		return err
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	eventually := func(check func() error) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); check() != nil && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
		}
		must(check())
	}
	expect := func(wanted ...string) {
		t.Helper()
		eventually(func() error {
			got, err := c.Run(t.Context(), "kubectl", "get", "site", "site", "-o",
				`jsonpath=observed={.status.observedVersion};{range .status.conditions[*]} {.type}={.status} {.reason}: {.message};{end}`)
			for _, want := range wanted {
				if err == nil && !strings.Contains(got, want) {
					err = fmt.Errorf("want %q in %q", want, got)
				}
			}
			return err
		})
	}
	setImage := func(image string) error {
		return c.Apply(t.Context(), fmt.Sprintf(`{"apiVersion": "example.com/v1", "kind": "Site", "metadata": {"name": "site"}, "spec": {"image": %q}}`, image))
	}

	crd, err := os.ReadFile("crd.yaml")
	must(err)
	must(c.Apply(t.Context(), string(crd)))
	eventually(func() error { return setImage("") })

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- run(ctx, c.Config, types.NamespacedName{Namespace: "default", Name: "site"}) }()
	defer func() {
		stop()
		must(<-stopped)
	}()

	expect(" Degraded=True InvalidSpec: spec.image is empty;")
	must(setImage("localhost/site:1"))
	expect(" Degraded=False", " Progressing=True RollingOut: waiting for Secret default/site to be created;")
	must(kubectl("create", "secret", "generic", "site"))
	expect("observed=;", " Available=False", " Progressing=True RollingOut: Deployment default/site")

	// This cluster has no Deployment controller, so the test plays it.
	must(kubectl("patch", "deployment", "site", "--subresource=status", "--type=merge", "-p",
		`{"status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}}`))
	expect("observed=1.0.0;", " Available=True", " Progressing=False", " Degraded=False")

	must(setImage(""))
	expect(" Degraded=True InvalidSpec", " Available=True")
}
