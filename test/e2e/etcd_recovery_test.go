package e2e_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/etcd"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

// peerIssuer returns a function that makes the members' peer credentials, good until a time.
func peerIssuer(t *testing.T, nodes []*cluster.Node) func(expiry time.Time) harness.Data {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must.Succeed(t, err)
	ca, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "peers"}, key)
	must.Succeed(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	must.Succeed(t, err)
	encode := func(der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	}
	return func(expiry time.Time) harness.Data {
		template := &x509.Certificate{Subject: pkix.Name{CommonName: "peer"}, NotBefore: ca.NotBefore, NotAfter: expiry}
		for _, node := range nodes {
			template.IPAddresses = append(template.IPAddresses, net.ParseIP(node.IP))
		}
		der, err := x509.CreateCertificate(rand.Reader, template, ca, key.Public(), key)
		must.Succeed(t, err)
		return harness.Data{"peer-trusted-ca-file": encode(ca.Raw), "peer-cert-file": encode(der), "peer-key-file": string(keyPEM)}
	}
}

func etcdRecoversFromLostManifestsAndFromExpiredPeerCertificates(t *testing.T, env *harness.Env) {
	const peerSecret = "secret-1"
	c, issue := etcd.Deploy(t, env), peerIssuer(t, env.Nodes)
	lasting := issue(time.Now().Add(time.Hour))
	c.SetSecret(peerSecret, lasting)
	c.EditPod(func(pod *corev1.Pod) {
		command := pod.Spec.Containers[0].Command
		for i, argument := range command {
			if flag, _, _ := strings.Cut(strings.TrimPrefix(argument, "--"), "="); lasting[flag] != "" {
				command[i] = "--" + flag + "=" + path.Join(operand.RevisionDir, "secrets", peerSecret, flag)
			}
		}
	})
	c.Settings.MinReady, c.Settings.Keelson.Repair = new(time.Duration(0)), true
	c.Run(harness.Keelson)
	c.AwaitRevision(1)
	writer := c.Write()
	awaitWrites := func() {
		enough := writer.Acknowledged() + 10
		c.Eventually("etcd acknowledges writes", func() bool { return writer.Acknowledged() >= enough })
	}
	awaitWrites()
	awaitOnlyOperands(c.Operand)

	lost := time.Now()
	for _, node := range env.Nodes {
		must.Succeed(t, os.Remove(c.ManifestPath(node)))
	}
	c.Eventually("every member has gone", func() bool { return !slices.ContainsFunc(env.Nodes, c.Listens) })
	awaitWrites()
	t.Logf("etcd took writes again %s after its manifests were lost", time.Since(lost).Round(100*time.Millisecond))
	writer.Verify()
	awaitOnlyOperands(c.Operand)
	awaitHealthy(c.Operand)

	// Open connections outlive a certificate, so the outage comes with the next restart.
	expiry := time.Now().Add(25 * time.Second)
	c.SetSecret(peerSecret, issue(expiry))
	time.Sleep(time.Until(expiry) + time.Second)
	for _, node := range env.Nodes {
		must.Succeed(t, node.PowerOff(t.Context()))
	}
	for _, node := range env.Nodes {
		must.Succeed(t, node.PowerOn(t.Context()))
	}
	stalled := writer.Acknowledged()
	c.AwaitStatus("etcd is unavailable", func(s harness.Status) bool { return s.Condition(api.StaticPodsAvailable).Status == "False" })
	if writer.Acknowledged() > stalled+1 {
		t.Error("etcd took writes with expired certificates")
	}

	renewed := time.Now()
	c.SetSecret(peerSecret, lasting)
	c.AwaitRevision(3)
	t.Logf("every member served %s after the renewal", time.Since(renewed).Round(100*time.Millisecond))
	awaitWrites()
	writer.Verify()
}
