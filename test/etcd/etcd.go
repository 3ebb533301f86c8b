// Package etcd deploys a real etcd as the test operator's operand, and checks
// that it loses no write.
//
// Each node runs one member from the same manifest, told apart by tokens. A
// member is ready only while it has a quorum, speaks TLS to peers and clients,
// and gets its certificates from the cert-syncer.
package etcd

import (
	"crypto/x509/pkix"
	"fmt"
	"net"
	"path"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

const (
	clientPort, peerPort = 2379, 2380
	caConfigMap, caKey   = "etcd-ca", "ca.crt"
	certsSecret          = "etcd-members"
)

// Image holds the host's etcd. Name it in harness.Options.
func Image() cluster.Image { return cluster.Image{Ref: "localhost/etcd:1", Programs: []string{"etcd"}} }

// A Cluster is etcd as an operand. Roll restarts its members with a new
// revision; what Operand says of the test operand alone does not apply.
type Cluster struct {
	*harness.Operand

	t      testing.TB
	client client
	// issued holds the certificate, in PEM, that each node should serve.
	issued map[string][]byte
}

// Deploy creates the inputs for a new etcd with a member on each node, and starts no operator.
func Deploy(t testing.TB, env *harness.Env) *Cluster {
	t.Helper()
	c := &Cluster{t: t, client: newClient(env), issued: map[string][]byte{}}
	c.Operand = env.Deploy(t, harness.Spec{
		Name:           "etcd",
		Pod:            func(pod *corev1.Pod) { configure(&pod.Spec.Containers[0], env.Nodes) },
		CertConfigMaps: map[string]harness.Data{caConfigMap: {caKey: string(env.CA())}},
		CertSecrets:    map[string]harness.Data{certsSecret: c.issue(env)},
		CertSyncer:     harness.Keelson,
	})
	return c
}

func configure(container *corev1.Container, nodes []*cluster.Node) {
	var peers []string
	for _, node := range nodes {
		peers = append(peers, node.Name+"="+url(node.IP, peerPort))
		container.Env = append(container.Env, corev1.EnvVar{Name: "NODE_" + node.Name + "_IP", Value: node.IP})
	}
	// As in OpenShift's manifest, a token picks the variable and the kubelet expands it.
	const ip = "$(NODE_NODE_ENVVAR_NAME_IP)"
	pair := path.Join(operand.CertDir, "secrets", certsSecret, "member-NODE_NAME")
	container.Name, container.Image = "etcd", Image().Ref
	container.Command = []string{
		"etcd", "--name=NODE_NAME", "--data-dir=" + path.Join(operand.LocalDir, "etcd"), "--initial-cluster=" + strings.Join(peers, ","),
		"--listen-client-urls=" + url(ip, clientPort), "--advertise-client-urls=" + url(ip, clientPort),
		"--listen-peer-urls=" + url(ip, peerPort), "--initial-advertise-peer-urls=" + url(ip, peerPort),
		"--cert-file=" + pair + ".crt", "--key-file=" + pair + ".key",
		"--peer-cert-file=" + pair + ".crt", "--peer-key-file=" + pair + ".key",
		"--peer-client-cert-auth", "--peer-trusted-ca-file=" + path.Join(operand.CertDir, "configmaps", caConfigMap, caKey),
	}
	// etcd answers /health by a read through the quorum.
	container.ReadinessProbe = &corev1.Probe{PeriodSeconds: 1, TimeoutSeconds: 3, ProbeHandler: corev1.ProbeHandler{
		HTTPGet: &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTPS, Port: intstr.FromInt32(clientPort), Path: "/health"},
	}}
}

func address(ip string, port int) string { return net.JoinHostPort(ip, strconv.Itoa(port)) }

func url(ip string, port int) string { return "https://" + address(ip, port) }

func (c *Cluster) issue(env *harness.Env) harness.Data {
	c.t.Helper()
	data := harness.Data{}
	for _, node := range env.Nodes {
		pair, err := env.Issue(pkix.Name{CommonName: "etcd-" + node.Name}, node.IP)
		if err != nil {
			c.t.Fatal(err)
		}
		c.issued[node.Name] = pair.Cert
		data["member-"+node.Name+".crt"], data["member-"+node.Name+".key"] = string(pair.Cert), string(pair.Key)
	}
	return data
}

// Rotate gives every member a new key and certificate, and waits until those on
// these nodes serve them. With none named it means all.
func (c *Cluster) Rotate(nodes ...*cluster.Node) {
	c.t.Helper()
	c.SetSecret(certsSecret, c.issue(c.Env))
	for _, node := range c.orAll(nodes) {
		c.Eventually(fmt.Sprintf("%s serves its new certificate", node.Name), func() bool {
			return c.client.serves(c.t.Context(), node, c.issued[node.Name])
		})
	}
}

// Listens reports whether a member's port is open, with or without a quorum.
func (c *Cluster) Listens(node *cluster.Node) bool { return c.client.listens(c.t.Context(), node) }

func (c *Cluster) orAll(nodes []*cluster.Node) []*cluster.Node {
	if len(nodes) == 0 {
		return c.Env.Nodes
	}
	return nodes
}
