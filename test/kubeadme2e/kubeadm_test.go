package kubeadme2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/sets"
)

var unpatched = flag.Bool("unpatched", false, "keep kubeadm's own startup probes, grace period and scheduler.conf")

const version = "v1.34.3"

// With a fixed version and a local repository, kubeadm looks nothing up.
const kubeadmConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: %[1]s}
nodeRegistration: {name: %[2]s, criSocket: "unix:///run/containerd/containerd.sock"}
patches: {directory: %[3]q}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: ` + version + `
imageRepository: localhost
encryptionAlgorithm: ECDSA-P256
controlPlaneEndpoint: ` + cluster.APIIP + `
networking: {serviceSubnet: 10.96.0.0/24}
etcd: {external: {endpoints: ["` + cluster.EtcdURL + `"]}}
apiServer: {extraArgs: [%[4]s]}
`

func controlPlaneImages() []cluster.Image {
	return []cluster.Image{
		{Ref: "localhost/kube-apiserver:" + version, Programs: []string{"kube-apiserver"}},
		{Ref: "localhost/kube-scheduler:" + version, Programs: []string{"kube-scheduler"}},
	}
}

// kubeadm runs phases of `kubeadm init` on a node. Its API server gets the extra arguments.
func kubeadm(t *testing.T, node *cluster.Node, extraArgs string, phases ...string) error {
	patches, err := filepath.Abs("testdata/patches")
	if err != nil {
		return err
	}
	if *unpatched {
		patches = ""
	}
	const config = "/var/lib/kubeadm.yaml"
	if err := os.WriteFile(node.Path(config), fmt.Appendf(nil, kubeadmConfig, node.IP, node.Name, patches, extraArgs), 0o600); err != nil {
		return err
	}
	for _, phase := range phases {
		if _, err := node.Run(t.Context(), "kubeadm", strings.Fields("init phase "+phase+" --config="+config)...); err != nil {
			return err
		}
	}
	return nil
}

// startControlPlane has kubeadm put an API server and a scheduler on each node. They then carry the cluster.
func startControlPlane(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	const pki = "/etc/kubernetes/pki"
	first := c.Nodes[0]
	must.Succeed(t, first.ShareCA())
	must.Succeed(t, kubeadm(t, first, "", "certs front-proxy-ca"))
	_, err := first.Run(t.Context(), "kubeadm", "init", "phase", "certs", "sa")
	must.Succeed(t, err)
	for _, node := range c.Nodes[1:] {
		must.Succeed(t, os.CopyFS(node.Path(pki), os.DirFS(first.Path(pki))))
	}
	var group errgroup.Group
	for _, node := range c.Nodes {
		group.Go(func() error {
			if err := kubeadm(t, node, "", "certs all", "kubeconfig scheduler"); err != nil {
				return err
			}
			if !*unpatched {
				// A scheduler that is tied to its node's API server backs off for up to a minute when that restarts.
				if _, err := node.Run(t.Context(), "kubectl", "config", "set-cluster", "kubernetes",
					"--server="+cluster.APIURL, "--kubeconfig=/etc/kubernetes/scheduler.conf"); err != nil {
					return err
				}
			}
			return kubeadm(t, node, "", "control-plane apiserver", "control-plane scheduler")
		})
	}
	must.Succeed(t, group.Wait())
	for _, pod := range []component{apiServer, scheduler} {
		pod.awaitReady(t, c)
	}
	ctx, stop := context.WithCancel(context.Background())
	t.Cleanup(stop)
	t.Cleanup(func() { sets.Shell{}.Dump(t) })
	must.Succeed(t, c.BalanceAPI(ctx))
}
