package bench

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/etcd"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

const (
	schedulerImage          = "localhost/kube-scheduler:1"
	schedulerPort, etcdPort = 10259, 2379
)

// BenchmarkOperands rolls programs whose own start takes time. Keelson rolls
// one at a time. library-go, which mostly waits, rolls both at once.
func BenchmarkOperands(b *testing.B) {
	once(b)
	env := harness.Start(b, harness.Options{Nodes: 3, Builds: builds(), Private: true, Images: []cluster.Image{
		etcd.Image(), {Ref: schedulerImage, Programs: []string{"kube-scheduler"}},
	}})
	largest := largestRevision(b, env)

	var subjects []*subject
	var keelson []result
	for _, install := range []func(*testing.B, *harness.Env) *subject{installScheduler, installEtcd} {
		s := install(b, env.Another(b))
		subjects, keelson = append(subjects, s), append(keelson, s.measure("Keelson", rolloutsOr(3)))
	}
	libraryGo := make([]result, len(subjects))
	if *baseline {
		var rolling sync.WaitGroup
		for i, s := range subjects {
			rolling.Go(func() {
				s.handTo(harness.LibraryGo, nil)
				libraryGo[i] = s.measure("library-go", 1)
			})
		}
		rolling.Wait()
	}

	var results []result
	for i, s := range subjects {
		for _, r := range measured(libraryGo[i], keelson[i]) {
			r.name = s.Name + ", " + r.name
			results = append(results, r)
		}
	}
	publish("3 nodes, default settings. "+machine(b, env.Cluster)+".", summary(results))
	publish("The largest revision.", table{
		{"Measure", "Target", "Measured", "Verdict"}, installerVerdict("Installer's peak memory, 30 MB revision", largest),
	})
}

// filler returns text of a size that does not compress to nothing.
func filler(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return text.String()[:size]
}

// largestRevision returns the installer's peak memory over an install and a rollout of 30 objects of 1 MB.
func largestRevision(b *testing.B, env *harness.Env) megabytes {
	spec := harness.Spec{Name: "large", ConfigMaps: map[string]harness.Data{}, Secrets: map[string]harness.Data{}}
	for i := range 15 {
		name := fmt.Sprintf("large-%d", i)
		spec.ConfigMaps[name], spec.Secrets[name] = harness.Data{"key": filler(1e6)}, harness.Data{"key": filler(1e6)}
	}
	o := env.Deploy(b, spec)
	o.Settings.MinReady = noSoak
	defer o.Run(harness.Keelson).Kill()
	peak := installerPeak(b, o.Namespace, func() {
		o.AwaitRevision(1)
		o.Roll("second")
	})
	progress("a 30 MB revision: the installer's peak is %s", peak)
	return peak
}

func installScheduler(b *testing.B, env *harness.Env) *subject {
	kubeconfig, err := env.Kubeconfig("system:kube-scheduler")
	must.Succeed(b, err)
	var addresses []string
	for _, node := range env.Nodes {
		addresses = append(addresses, node.IP)
	}
	serving, err := env.Issue(pkix.Name{CommonName: "kube-scheduler"}, addresses...)
	must.Succeed(b, err)
	const secret = "secret-1"
	file := func(key string) string { return path.Join(operand.RevisionDir, "secrets", secret, key) }
	s := newSubject(b, env.Deploy(b, harness.Spec{
		Name:    "kube-scheduler",
		Secrets: map[string]harness.Data{secret: {"kubeconfig": string(kubeconfig), "crt": string(serving.Cert), "key": string(serving.Key)}},
		Pod: func(pod *corev1.Pod) {
			container := &pod.Spec.Containers[0]
			container.Image = schedulerImage
			container.Command = []string{
				"kube-scheduler", "--kubeconfig=" + file("kubeconfig"), "--tls-cert-file=" + file("crt"), "--tls-private-key-file=" + file("key"),
			}
			container.ReadinessProbe.HTTPGet = &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTPS, Port: intstr.FromInt(schedulerPort), Path: "/readyz"}
		},
	}))
	s.handTo(harness.Keelson, nil)
	s.probeHTTPS(schedulerPort, "/readyz")
	return s
}

func installEtcd(b *testing.B, env *harness.Env) *subject {
	members := etcd.Deploy(b, env)
	s := newSubject(b, members.Operand)
	s.handTo(harness.Keelson, nil)
	s.probeHTTPS(etcdPort, "/health")
	s.stall = members.Write().TakeLongestGap
	return s
}

func (s *subject) probeHTTPS(port int, path string) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.Env.CA())
	client := &http.Client{Timeout: time.Second, Transport: &http.Transport{
		DialContext: s.Env.Dial, TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
	}}
	s.prober = s.ProbeWith(func(_ context.Context, node *cluster.Node) harness.Sample {
		response, err := client.Get(fmt.Sprintf("https://%s:%d%s", node.IP, port, path))
		if err != nil {
			return harness.Sample{}
		}
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
		return harness.Sample{Serving: err == nil && response.StatusCode == http.StatusOK}
	})
}
