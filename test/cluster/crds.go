package cluster

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// A CRD is the path of a manifest in the module github.com/openshift/api.
type CRD string

// The CRDs of the static pod operators, and those that they read.
const (
	Etcd                  CRD = operatorCRDs + "0000_12_etcd_01_etcds-Default.crd.yaml"
	KubeAPIServer         CRD = operatorCRDs + "0000_20_kube-apiserver_01_kubeapiservers-Default.crd.yaml"
	KubeControllerManager CRD = operatorCRDs + "0000_25_kube-controller-manager_01_kubecontrollermanagers.crd.yaml"
	KubeScheduler         CRD = operatorCRDs + "0000_25_kube-scheduler_01_kubeschedulers.crd.yaml"
	ClusterOperator       CRD = configCRDs + "0000_00_cluster-version-operator_01_clusteroperators.crd.yaml"
	Infrastructure        CRD = configCRDs + "0000_10_config-operator_01_infrastructures-Default.crd.yaml"

	operatorCRDs = "operator/v1/zz_generated.crd-manifests/"
	configCRDs   = "config/v1/zz_generated.crd-manifests/"
)

// InstallCRDs installs CRDs from the version of openshift/api that the working
// directory's module requires, and waits until they are served.
func (c *Cluster) InstallCRDs(ctx context.Context, crds ...CRD) error {
	if len(crds) == 0 {
		return nil
	}
	module, err := output(exec.CommandContext(ctx, "go", "list", "-f", "{{.Module.Dir}}", "-find", "github.com/openshift/api/operator/v1"))
	if err != nil {
		return fmt.Errorf("finding the CRDs: %w", err)
	}
	var files []string
	for _, crd := range crds {
		files = append(files, "--filename="+filepath.Join(strings.TrimSpace(module), string(crd)))
	}
	// Applied on the server, they would be refused before Kubernetes 1.23 for their validation rules.
	if _, err := c.Run(ctx, "kubectl", append([]string{"apply", "--validate=false"}, files...)...); err != nil {
		return err
	}
	return await(ctx, "the CRDs", nil, func(ctx context.Context) error {
		_, err := c.Run(ctx, "kubectl", append([]string{"wait", "--for=condition=Established"}, files...)...)
		return err
	})
}
