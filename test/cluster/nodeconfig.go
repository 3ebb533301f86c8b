package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// Without CAP_SYS_RESOURCE no OOM score can be lowered, which explains
// restrict_oom_score_adj, oomScoreAdj and KubeletInUserNamespace.
const (
	containerdConfig = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
cni = {bin_dir = %q, conf_dir = %q}
`
	kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: /etc/kubernetes/manifests
volumePluginDir: /var/lib/kubelet/volume-plugins
cgroupDriver: cgroupfs
failSwapOn: false
failCgroupV1: false
oomScoreAdj: 0
resolvConf: ""
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
authentication: {x509: {clientCAFile: ` + caFile + `}}
`
)

// kubeletFlags returns what depends on the version of the kubelet on the path.
func kubeletFlags(ctx context.Context) ([]string, error) {
	text, err := output(command(ctx, "kubelet", "--version"))
	if err != nil {
		return nil, err
	}
	found, err := version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(text), "Kubernetes "))
	if err != nil {
		return nil, fmt.Errorf("reading the kubelet's version: %w", err)
	}
	flags := []string{"--container-runtime-endpoint=unix:///run/containerd/containerd.sock"}
	if found.LessThan(version.MajorMinor(1, 24)) {
		flags = append(flags, "--container-runtime=remote")
	}
	if found.AtLeast(version.MajorMinor(1, 22)) {
		flags = append(flags, "--feature-gates=KubeletInUserNamespace=true")
	}
	return flags, nil
}

func (n *Node) prepareDisk() error {
	plugin, err := lookPath("ptp")
	for _, dir := range []string{"/etc/kubernetes/manifests", "/var/lib", "/var/log", "cni"} {
		err = errors.Join(err, os.MkdirAll(n.Path(dir), 0o755))
	}
	return errors.Join(err, writeFiles(map[string]string{
		n.Path("containerd.toml"): fmt.Sprintf(containerdConfig, pauseImage, filepath.Dir(plugin), n.Path("cni")),
		n.Path("kubelet.yaml"):    kubeletConfig,
	}))
}
