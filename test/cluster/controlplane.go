package cluster

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	serverCertFile = configDir + "/apiserver.crt"
	serverKeyFile  = configDir + "/apiserver.key"
	tokenKeyFile   = configDir + "/tokens.key"
)

// EtcdURL is the cluster's etcd, for API servers in the hub and on nodes.
const EtcdURL = "http://" + HubIP + ":2379"

func (c *Cluster) startControlPlane(ctx context.Context) error {
	if err := writeFiles(map[string]string{auditPolicyFile: auditPolicy}); err != nil {
		return err
	}
	if _, err := c.StartProcess(Program{Name: "etcd", Command: []string{
		"etcd", "--data-dir=" + Dir + "/etcd", "--listen-client-urls=" + EtcdURL, "--advertise-client-urls=" + EtcdURL,
		"--listen-peer-urls=http://127.0.0.1:2380", "--heartbeat-interval=20", "--election-timeout=200",
	}}); err != nil {
		return err
	}
	if err := c.StartAPI(ctx); err != nil || c.options.NoControllerManager {
		return err
	}
	kubeconfig, err := c.KubeconfigFile("kube-controller-manager", AdminGroup)
	if err != nil {
		return err
	}
	_, err = c.StartProcess(Program{Name: "kube-controller-manager", Command: []string{
		"kube-controller-manager", "--kubeconfig=" + kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--root-ca-file=" + caFile, "--service-account-private-key-file=" + tokenKeyFile,
		"--flex-volume-plugin-dir=" + Dir + "/volume-plugins", "--kube-api-qps=200", "--kube-api-burst=400",
	}})
	return err
}

func (c *Cluster) awaitControllerManager(ctx context.Context) error {
	if c.options.NoControllerManager {
		return nil
	}
	return await(ctx, "the controller manager", nil, func(ctx context.Context) error {
		_, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *Cluster) apiServerCommand() []string {
	command := []string{
		"kube-apiserver", "--advertise-address=" + APIIP, "--etcd-servers=" + EtcdURL,
		"--service-cluster-ip-range=" + ServiceIP + "/24", "--allow-privileged",
		"--authorization-mode=Node,RBAC", "--enable-admission-plugins=NodeRestriction",
		"--client-ca-file=" + caFile, "--tls-cert-file=" + serverCertFile, "--tls-private-key-file=" + serverKeyFile,
		"--kubelet-client-certificate=" + serverCertFile, "--kubelet-client-key=" + serverKeyFile,
		"--kubelet-preferred-address-types=InternalIP", "--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + tokenKeyFile, "--service-account-signing-key-file=" + tokenKeyFile,
		"--audit-policy-file=" + auditPolicyFile, "--audit-log-path=" + AuditLog, "--audit-log-maxsize=100000",
	}
	if c.options.NoControllerManager {
		// No namespace would ever get the default account that a pod needs.
		command = append(command, "--disable-admission-plugins=ServiceAccount")
	}
	return append(command, c.options.APIServerFlags...)
}

// StopAPI kills the hub's API server, if it runs.
func (c *Cluster) StopAPI() {
	if process := c.swapAPIServer(nil); process != nil {
		process.Kill()
	}
}

// StartAPI starts the hub's API server afresh and waits until it is ready.
func (c *Cluster) StartAPI(ctx context.Context) error {
	c.StopAPI()
	process, err := c.StartProcess(Program{Name: "kube-apiserver", Command: c.apiServerCommand()})
	if err != nil {
		return err
	}
	c.swapAPIServer(process)
	return await(ctx, "the API server", process, c.APIReady)
}

func (c *Cluster) swapAPIServer(next *Process) (previous *Process) {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous, c.apiServer = c.apiServer, next
	return previous
}

// APIReady returns nil if whichever server has APIIP is ready now.
func (c *Cluster) APIReady(ctx context.Context) error { return apiReady(ctx, c.Client) }

// APIServerPod returns a static pod that runs this cluster's own API server on
// its node, from an image that holds kube-apiserver. The caller names it.
func (c *Cluster) APIServerPod(image string) *corev1.Pod {
	container := corev1.Container{
		Name:                     "kube-apiserver",
		Image:                    image,
		Command:                  c.apiServerCommand(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		ReadinessProbe: &corev1.Probe{PeriodSeconds: 1, TimeoutSeconds: 3, ProbeHandler: corev1.ProbeHandler{
			HTTPGet: &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTPS, Port: intstr.FromInt32(6443), Path: "/readyz"},
		}},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "cluster-config", MountPath: configDir, ReadOnly: true},
			{Name: "cluster-log", MountPath: logDir},
		},
	}
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		Spec:     corev1.PodSpec{HostNetwork: true, TerminationGracePeriodSeconds: new(int64(5)), Containers: []corev1.Container{container}},
	}
	for _, mount := range container.VolumeMounts {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
			Name: mount.Name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: mount.MountPath}},
		})
	}
	return pod
}

// HandAPIToNode stops the hub's API server and moves APIIP to the node, which
// must run an APIServerPod. It returns when that pod serves the cluster.
func (c *Cluster) HandAPIToNode(ctx context.Context) error {
	if !c.options.SelfHosted {
		return errors.New("the cluster was not started as SelfHosted")
	}
	c.StopAPI()
	if err := c.hub.ip(ctx, "address delete "+APIIP+"/32 dev br0"); err != nil {
		return err
	}
	if err := c.Nodes[0].changeNetwork(ctx, func(network *nodeNetwork) { network.servesAPI = true }); err != nil {
		return err
	}
	return await(ctx, "the node's API server", nil, c.APIReady)
}
