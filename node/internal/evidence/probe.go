package evidence

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-project/keelson/internal/content"
)

// An Answer is what a pod's probes say.
type Answer int

// The answers.
const (
	// Unsure: a probe cannot be run from here, and none failed.
	Unsure Answer = iota
	// NoProbe: the pod has none, so it is ready when it runs.
	NoProbe
	// Passed: every probe passed.
	Passed
	// PartlyFailed: one failed, but not all that decide readiness.
	PartlyFailed
	// Failed: all that decide readiness failed.
	Failed
)

// A Result is an Answer with the first container whose probe failed.
type Result struct {
	Answer    Answer
	Container string
	Err       error
}

var errCannotProbe = errors.New("the probe cannot be run from the node")

// Like the kubelet's, this client checks no certificate and sends no credential.
var probeClient = &http.Client{
	Transport: &http.Transport{
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
		DisableKeepAlives: true,
	},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Address returns where a manifest's pod listens, or "". Mirror may be nil.
func Address(manifest, mirror *corev1.Pod, nodeIP string) string {
	switch {
	case manifest.Spec.HostNetwork:
		return nodeIP
	case mirror != nil:
		return mirror.Status.PodIP
	}
	return ""
}

// Probe runs each container's readiness probe, or else its startup or liveness probe.
func Probe(ctx context.Context, manifest *corev1.Pod, address string) Result {
	var outcomes []*outcome
	var probes sync.WaitGroup
	for _, container := range manifest.Spec.Containers {
		if probe := probeOf(container); probe != nil {
			o := &outcome{container: container.Name, readiness: container.ReadinessProbe != nil}
			outcomes = append(outcomes, o)
			probes.Go(func() { o.err = run(ctx, probe, container, address) })
		}
	}
	probes.Wait()
	if ctx.Err() != nil {
		return Result{} // cut short by the caller, not by the probe's own timeout
	}
	return combine(outcomes)
}

func probeOf(container corev1.Container) *corev1.Probe {
	return cmp.Or(container.ReadinessProbe, container.StartupProbe, container.LivenessProbe)
}

// HasProbe reports whether any of a manifest's containers has a probe.
func HasProbe(manifest *corev1.Pod) bool {
	return slices.ContainsFunc(manifest.Spec.Containers, func(c corev1.Container) bool { return probeOf(c) != nil })
}

type outcome struct {
	container string
	readiness bool
	err       error
}

func (o *outcome) failed() bool { return o.err != nil && !errors.Is(o.err, errCannotProbe) }

func combine(outcomes []*outcome) Result {
	if len(outcomes) == 0 {
		return Result{Answer: NoProbe}
	}
	result := Result{Answer: Passed}
	var anyReadiness bool
	for _, o := range outcomes {
		anyReadiness = anyReadiness || o.readiness
		if o.failed() && result.Err == nil {
			result = Result{Answer: Failed, Container: o.container, Err: o.err}
		} else if o.err != nil && result.Answer == Passed {
			result.Answer = Unsure
		}
	}
	for _, o := range outcomes {
		if result.Answer == Failed && o.readiness == anyReadiness && !o.failed() {
			result.Answer = PartlyFailed
		}
	}
	return result
}

func run(ctx context.Context, probe *corev1.Probe, container corev1.Container, address string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(max(probe.TimeoutSeconds, 1))*time.Second)
	defer cancel()
	switch {
	case probe.HTTPGet != nil:
		return get(ctx, probe.HTTPGet, hostPort(cmp.Or(probe.HTTPGet.Host, address), probe.HTTPGet.Port, container))
	case probe.TCPSocket != nil:
		return dial(ctx, hostPort(cmp.Or(probe.TCPSocket.Host, address), probe.TCPSocket.Port, container))
	case probe.GRPC != nil:
		// A closed port is a failure, but an open one proves nothing.
		return cmp.Or(dial(ctx, hostPort(address, intstr.FromInt32(probe.GRPC.Port), container)), errCannotProbe)
	}
	return errCannotProbe
}

func hostPort(host string, port intstr.IntOrString, container corev1.Container) string {
	number := content.PortNumber(port, container)
	if host == "" || number == 0 {
		return ""
	}
	return net.JoinHostPort(host, strconv.Itoa(int(number)))
}

func dial(ctx context.Context, address string) error {
	if address == "" {
		return errCannotProbe
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	_ = conn.Close()
	return nil
}

func get(ctx context.Context, action *corev1.HTTPGetAction, address string) error {
	url := strings.ToLower(string(cmp.Or(action.Scheme, corev1.URISchemeHTTP))) + "://" + address + "/" + strings.TrimPrefix(action.Path, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil || address == "" {
		return errCannotProbe
	}
	for _, header := range action.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := probeClient.Do(request)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%s answered %d", url, response.StatusCode)
	}
	return nil
}
