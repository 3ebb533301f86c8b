package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
featureGates: {KubeletInUserNamespace: true}
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
authentication: {x509: {clientCAFile: ` + caFile + `}}
`
)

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
