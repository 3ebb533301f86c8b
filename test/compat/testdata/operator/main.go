// This operator is written against library-go, and uses each of its static pod
// identifiers that OpenShift's four control plane operators do. It is compiled,
// never run.
package main

import (
	"context"
	"os"

	operatorv1 "github.com/openshift/api/operator/v1"
	operatorclientv1 "github.com/openshift/client-go/operator/clientset/versioned/typed/operator/v1"
	"github.com/openshift/library-go/pkg/operator/staticpod/certsyncpod"
	"github.com/openshift/library-go/pkg/operator/staticpod/installerpod"
	"github.com/openshift/library-go/pkg/operator/staticpod/prune"
	"github.com/openshift/library-go/pkg/operator/staticpod/startupmonitor"
	"github.com/openshift/library-go/pkg/operator/staticpod/startupmonitor/annotations"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
)

type checker struct{}

func (checker) IsReady(context.Context, int) (ready bool, reason, message string, err error) {
	return false, annotations.FallbackReason, annotations.FallbackMessage + annotations.FallbackForRevision, nil
}

func (checker) SetRestConfig(*rest.Config) {}
func (checker) SetNodeName(string)         {}

var (
	_ startupmonitor.ReadinessChecker = checker{}
	_ startupmonitor.WantsRestConfig  = checker{}
	_ startupmonitor.WantsNodeName    = checker{}
)

func monitorPod(spec *operatorv1.StaticPodOperatorSpec) (string, error) {
	return startupmonitor.GeneratePodTemplate(spec, []string{"operator", "startup-monitor"}, "operand", "operand", "image", "/var/log/operand/startup.log")
}

func main() {
	root := &cobra.Command{Use: "operator"}
	root.AddCommand(
		installerpod.NewInstaller(context.Background()),
		prune.NewPrune(),
		certsyncpod.NewCertSyncControllerCommand(certConfigMaps, certSecrets),
		startupmonitor.NewCommand(checker{}, func(config *rest.Config) (operatorclientv1.KubeAPIServerInterface, error) {
			client, err := operatorclientv1.NewForConfig(config)
			if err != nil {
				return nil, err
			}
			return client.KubeAPIServers(), nil
		}),
	)
	if root.Execute() != nil {
		os.Exit(1)
	}
}
