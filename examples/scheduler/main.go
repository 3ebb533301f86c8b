// Scheduler is a complete operator that runs kube-scheduler as a static pod on
// each control plane node. Apply the files in manifests to run it.
package main

import (
	"context"
	"os"

	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/spf13/cobra"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/cli"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/examples/scheduler/schedulerclient"
	"github.com/keelson-project/keelson/node/installerpod"
	"github.com/keelson-project/keelson/node/prune"
	"github.com/keelson-project/keelson/revision"
	"github.com/keelson-project/keelson/staticpod"
)

const namespace = "kube-scheduler"

func main() {
	root := &cobra.Command{Use: "scheduler-operator", RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd.Context()) }}
	// The same program runs on the nodes, in the pods that install and prune revisions.
	root.AddCommand(installerpod.NewInstaller(context.Background()), prune.NewPrune())
	os.Exit(cli.Run(root))
}

func run(ctx context.Context) error {
	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	operator, operatorInformers, err := schedulerclient.New(config)
	if err != nil {
		return err
	}
	kube := kubernetes.NewForConfigOrDie(config)
	namespaced, clusterWide := v1helpers.NewKubeInformersForNamespaces(kube, namespace), informers.NewSharedInformerFactory(kube, 0)

	controllers, err := staticpod.NewBuilder(operator, kube, namespaced, clusterWide, nil, clock.RealClock{}).
		WithRevisionedResources(namespace, "kube-scheduler",
			[]revision.RevisionResource{{Name: "kube-scheduler-pod"}, {Name: "config"}},
			[]revision.RevisionResource{{Name: "kubeconfig"}}).
		WithInstaller([]string{"scheduler-operator", "installer"}).
		WithPruning([]string{"scheduler-operator", "prune"}, "kube-scheduler-pod").
		ToControllers()
	if err != nil {
		return err
	}
	operatorInformers.Start(ctx.Done())
	namespaced.Start(ctx.Done())
	clusterWide.Start(ctx.Done())
	controllers.Start(ctx)
	return nil
}
