package evidence_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/evidence"
	"github.com/keelson-project/keelson/node/internal/nodetest"
)

var operand = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: nodetest.Namespace, Name: nodetest.Operand}}

func TestLogsShowStartsAndExitsThroughARotation(t *testing.T) {
	n := nodetest.New(t)
	n.StartPod("web-guard-a", "other", 0)
	n.Start("u", 9)("")
	exit := n.Start("u", 10)
	log := filepath.Join(n.Logs.Dir, "ns_web-a_u/main/10.log")
	must.Succeed(t, os.Rename(log, log+".20260101-000000"))
	if pods, known := n.Logs.Read(operand); !known || len(pods) != 1 || !pods.Running() || pods[0].Containers["main"].Restarts != 10 {
		t.Errorf("got %+v, %t", pods, known)
	}
	exit(strings.Repeat("long line\n", 2000) + "last words")
	pods, _ := n.Logs.Read(operand)
	if tail := pods[0].Containers["main"].Tail(); pods.Running() || !strings.HasPrefix(tail, "long line\n") || !strings.HasSuffix(tail, "\nlast words\n") {
		t.Errorf("running %t, tail %q", pods.Running(), tail)
	}
}

func TestLogsKnowNothingUnlessTheCallerIsSeenToRun(t *testing.T) {
	n := nodetest.New(t)
	n.StartPod("closed", "u", 0)("")
	for _, n.Logs.Self.Name = range []string{"absent", "closed"} {
		if _, known := n.Logs.Read(operand); known {
			t.Errorf("known with a log that is %s", n.Logs.Self.Name)
		}
	}
}

func TestProbe(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RequestURI() != "/readyz?verbose" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	port := int32(server.Listener.Addr().(*net.TCPAddr).Port)
	get := func(path string) *corev1.Probe {
		return &corev1.Probe{TimeoutSeconds: 10, ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTPS, Port: intstr.FromString("https"), Path: path}}}
	}
	ports := []corev1.ContainerPort{{Name: "https", ContainerPort: port}}
	good, bad := corev1.Container{Ports: ports, ReadinessProbe: get("readyz?verbose")}, corev1.Container{Ports: ports, ReadinessProbe: get("/bad")}
	alive := corev1.Container{LivenessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}}}}
	exec := corev1.Container{ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{}}}}
	for name, c := range map[string]struct {
		containers []corev1.Container
		address    string
		want       evidence.Answer
	}{
		"none":                         {[]corev1.Container{{}}, "127.0.0.1", evidence.NoProbe},
		"all pass":                     {[]corev1.Container{good, alive, {}}, "127.0.0.1", evidence.Passed},
		"a live sidecar does not help": {[]corev1.Container{bad, alive}, "127.0.0.1", evidence.Failed},
		"one of two is ready":          {[]corev1.Container{good, bad}, "127.0.0.1", evidence.PartlyFailed},
		"one of two may be ready":      {[]corev1.Container{exec, bad}, "127.0.0.1", evidence.PartlyFailed},
		"exec":                         {[]corev1.Container{good, exec}, "127.0.0.1", evidence.Unsure},
		"no address":                   {[]corev1.Container{bad}, "", evidence.Unsure},
	} {
		if got := evidence.Probe(t.Context(), &corev1.Pod{Spec: corev1.PodSpec{Containers: c.containers}}, c.address); got.Answer != c.want {
			t.Errorf("%s: got %+v, want %d", name, got, c.want)
		}
	}
}

func TestDownNeedsPositiveEvidence(t *testing.T) {
	for sample, want := range map[evidence.Sample]api.Health{
		{}:                                    "",
		{Known: true}:                         api.HealthDown,
		{Known: true, Running: true}:          "",
		{Known: true, Probe: evidence.Passed}: "",
		{Probe: evidence.Passed}:              api.HealthServing,
		{Probe: evidence.NoProbe}:             "",
		{Known: true, Running: true, Complete: true, Probe: evidence.NoProbe}: api.HealthServing,
		{Known: true, Running: true, Probe: evidence.Failed, Failures: 2}:     "",
		{Known: true, Running: true, Probe: evidence.Failed, Failures: 3}:     api.HealthDown,
	} {
		if got := sample.Health(); got != want {
			t.Errorf("%+v: got %q, want %q", sample, got, want)
		}
	}
}
