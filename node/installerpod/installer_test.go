package installerpod

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/internal/store"
)

const patience = 30 * time.Second

// A rig is a node that serves revision 1, and an installer of revision 2 that has yet to start.
type rig struct {
	*nodetest.Node
	t       testing.TB
	api     *apiServer
	set     content.Set
	stopOld func(string)
	// skipped is how far the installer's clock has run ahead.
	skipped        atomic.Int64
	terminationLog string
	terminate      context.CancelFunc
	done           chan error
}

func newRig(t *testing.T, labelled bool) *rig {
	t.Helper()
	r := &rig{Node: nodetest.New(t), t: t, api: newAPIServer(), set: nodetest.Revision("the second"), done: make(chan error, 1)}
	r.api.put(nodetest.MirrorOf(r.Install(1, nodetest.Revision("one")).Manifest, "old", true))
	r.stopOld = r.Start("old", 0)
	r.api.offer(2, r.set, labelled)
	return r
}

func (r *rig) start(args ...string) { r.startAt(listen(r.t, r.api).URL, args...) }

// flags are those of any installer of revision 2, but for its inputs.
func (r *rig) flags(url string) []string {
	r.t.Helper()
	authority, _ := serverCert()
	kubeconfig := filepath.Join(r.t.TempDir(), "kubeconfig")
	must.Succeed(r.t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: url, CertificateAuthorityData: authority}},
		Contexts: map[string]*clientcmdapi.Context{"c": {Cluster: "c"}}, CurrentContext: "c",
	}, kubeconfig))
	return []string{
		"--revision=2", "--namespace=ns", "--pod=web-pod", "--digest", r.set.Digest(), "--kubeconfig", kubeconfig,
		"--resource-dir", r.ResourceDir, "--pod-manifest-dir", r.ManifestDir, "--pod-manifests-lock-file", r.LockFile,
	}
}

func (r *rig) startAt(url string, args ...string) {
	r.t.Helper()
	r.terminationLog = filepath.Join(r.t.TempDir(), "termination-log")
	r.Write(r.terminationLog, "")

	o, flags := options{podName: nodetest.Self, node: nodetest.Name, nodeIP: "127.0.0.1", terminationLog: r.terminationLog}, pflag.NewFlagSet("", pflag.ContinueOnError)
	o.addFlags(flags)
	inputs := []string{"--configmaps=web-pod,config", "--secrets=key", "--optional-secrets=absent"}
	must.Succeed(r.t, flags.Parse(slices.Concat(r.flags(url), inputs, args)))
	in, err := o.connect()
	must.Succeed(r.t, err)
	in.logs, in.clock = r.Logs, func() time.Duration { return time.Duration(r.skipped.Load()) }
	ctx, terminate := context.WithCancel(r.t.Context())
	r.terminate = terminate
	go func() { defer close(r.done); r.done <- in.run(ctx) }()
	r.t.Cleanup(func() { <-r.done })
}

func (r *rig) next(phase api.Phase) api.Report {
	r.t.Helper()
	select {
	case report := <-r.api.reports:
		if report.Phase != phase {
			r.t.Fatalf("got %+v, want %s", report, phase)
		}
		return report
	case <-time.After(patience):
		r.t.Fatalf("no report came; want %s", phase)
		return api.Report{}
	}
}

func (r *rig) permit(report api.Report) {
	r.api.edit(func(pod *corev1.Pod) {
		pod.Annotations[api.AnnotationPermit] = api.Permit{Challenge: report.Challenge}.Encode()
	})
}

func (r *rig) awaitDisk(revision int32) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); r.OnDisk() != revision; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("revision %d is on disk, want %d", r.OnDisk(), revision)
		}
	}
}

// finish plays the operator and the kubelet through a good install.
func (r *rig) finish(staged api.Report) {
	r.t.Helper()
	r.permit(staged)
	r.awaitDisk(2)
	r.Start("new", 0)
	r.stopOld("")
	r.api.put(nodetest.MirrorOf(r.Manifest(), "new", true))
	if report := r.next(api.PhaseConfirmed); report.Challenge != staged.Challenge || r.ended(api.PhaseConfirmed) != report || r.Proven() != 2 {
		r.t.Errorf("got %+v with %d proven", report, r.Proven())
	}
}

func (r *rig) ended(phase api.Phase) api.Report {
	r.t.Helper()
	err := <-r.done
	report := api.DecodeReport(nodetest.Read(r.terminationLog))
	if report.Phase != phase || (err == nil) != (phase == api.PhaseConfirmed) || strings.Contains(nodetest.Names(r.ResourceDir), "scratch") {
		r.t.Fatalf("ended with %v and %+v, leaving %s; want %s", err, report, nodetest.Names(r.ResourceDir), phase)
	}
	return report
}

func (r *rig) untouched() {
	r.t.Helper()
	if names := nodetest.Names(r.ResourceDir); r.OnDisk() != 1 || strings.Contains(names, "web-pod-2") {
		r.t.Errorf("revision %d is in place, beside %s", r.OnDisk(), names)
	}
}

func TestInstallTakesFourRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t, true)
	r.start()
	staged := r.next(api.PhaseStaged)
	if want := (api.Report{Phase: api.PhaseStaged, Challenge: staged.Challenge, Health: api.HealthServing, OnDisk: 1}); staged != want || staged.Challenge == "" {
		t.Errorf("got %+v", staged)
	}
	r.untouched()
	r.finish(staged)
	if got := strings.Join(r.api.requests, ", "); got != "GET configmaps, GET secrets, PATCH pods, PATCH pods" {
		t.Errorf("requests: %s; events: %v", got, r.api.events)
	}
}

func TestRevisionFromLibraryGoIsFetchedByName(t *testing.T) {
	t.Parallel()
	r := newRig(t, false)
	r.start()
	r.finish(r.next(api.PhaseStaged))
}

func TestEditedCopyIsNeverInstalled(t *testing.T) {
	r := newRig(t, true)
	r.api.secrets.Items[0].Data = map[string][]byte{"tls.key": []byte("edited")}
	r.start()
	if report := r.ended(api.PhaseFailed); report.Reason != api.ReasonDigestMismatch {
		t.Errorf("got %+v", report)
	}
	r.untouched()
}

func TestFetchOutlastsRefusalsThrottlingAndHangs(t *testing.T) {
	t.Parallel()
	r := newRig(t, true)
	var lists atomic.Int32
	r.startAt(listen(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !request.URL.Query().Has("labelSelector") {
			r.api.ServeHTTP(w, request)
			return
		}
		switch lists.Add(1) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			panic(http.ErrAbortHandler)
		case 3:
			<-request.Context().Done()
		case 4:
			_, _ = io.WriteString(w, "k8s\x00\x12\x40\x12\x20cut short")
		default:
			r.api.ServeHTTP(w, request)
		}
	})).URL)
	r.finish(r.next(api.PhaseStaged))
}

func TestInstallerFindsTheOneAPIServerThatWorks(t *testing.T) {
	t.Parallel()
	r := newRig(t, true)
	refusing := listen(t, nil)
	refusing.Close()
	mute, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	defer func() { _ = mute.Close() }()
	failing := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	r.startAt(refusing.URL, fmt.Sprintf("--api-endpoints=%s,%s,%s", mute.Addr(), failing.Listener.Addr(), listen(t, r.api).Listener.Addr()))
	r.finish(r.next(api.PhaseStaged))
}

func TestStalePermitGetsANewChallengeAndNoSwap(t *testing.T) {
	t.Parallel()
	r := newRig(t, true)
	r.start()
	first := r.next(api.PhaseStaged)
	r.skipped.Add(int64(api.PermitLifetime))
	r.permit(first)
	second := r.next(api.PhaseStaged)
	if r.untouched(); second.Challenge == first.Challenge {
		t.Error("the challenge was reused")
	}
	r.finish(second)
}

func TestStalledInstallerCannotOverwriteANewerRevision(t *testing.T) {
	r := newRig(t, true)
	r.api.secrets.Items = append(r.api.secrets.Items, corev1.Secret{})
	r.api.secrets.Items[1].Name = "serving"
	r.startAt(listen(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/serving") {
			r.skipped.Add(int64(api.PermitLifetime)) // a stall with the lock held
		}
		r.api.ServeHTTP(w, request)
	})).URL, "--cert-dir", r.CertDir, "--cert-secrets=serving")
	r.permit(r.next(api.PhaseStaged))
	stalled := r.next(api.PhaseStaged)
	r.untouched()
	r.Install(3, nodetest.Revision("three"))
	r.permit(stalled)
	if report := r.next(api.PhaseStaged); report.OnDisk != 3 || r.OnDisk() != 3 {
		t.Errorf("got %+v with %d on disk", report, r.OnDisk())
	}
}

func TestUnattendedInstallerGivesUp(t *testing.T) {
	r := newRig(t, true)
	r.start()
	r.next(api.PhaseStaged)
	r.permit(api.Report{Challenge: "another installer's"})
	r.skipped.Add(int64(api.AttendanceTimeout))
	if report := r.next(api.PhaseUnattended); report.Challenge != "" || r.ended(api.PhaseUnattended) != report {
		t.Errorf("got %+v", report)
	}
	r.untouched()
}

func TestInstallerStopsOnSIGTERMOrWithItsPod(t *testing.T) {
	r := newRig(t, true)
	r.start()
	r.next(api.PhaseStaged)
	if r.terminate(); r.ended(api.PhaseFailed).Reason != api.ReasonTerminated {
		t.Error("the report does not say why")
	}
	r.untouched()

	r = newRig(t, true)
	r.start()
	staged := r.next(api.PhaseStaged)
	r.api.edit(func(pod *corev1.Pod) { pod.UID = "its successor" })
	r.permit(staged)
	r.ended(api.PhaseFailed)
	if r.untouched(); len(r.api.reports) > 0 {
		t.Errorf("it reported %+v on another pod", <-r.api.reports)
	}
}

func TestBlockAndHealthAreReportedAsTheyChange(t *testing.T) {
	t.Parallel()
	r := newRig(t, true)
	hold := r.Hold()
	r.start()
	if report := r.next(api.PhaseBlocked); report.Reason != api.ReasonHeld || !strings.Contains(report.Message, hold) || report.Challenge != "" {
		t.Errorf("got %+v", report)
	}
	must.Succeed(t, os.Remove(hold))
	r.next(api.PhaseStaged)
	must.Succeed(t, os.Remove(r.InManifests("web-pod.yaml")))
	if report := r.next(api.PhaseStaged); report.Health != "" || report.Drift == "" {
		t.Errorf("a running pod with no manifest gives %+v", report)
	}
	r.stopOld("")
	if report := r.next(api.PhaseStaged); report.Health != api.HealthDown {
		t.Errorf("a stopped pod gives %+v", report)
	}
}

func TestRejectedPodIsOfferedAgainOnRetry(t *testing.T) {
	r := newRig(t, true)
	rejected := r.Do(r.Swap(2, r.set))
	r.stopOld("")
	must.Succeed(t, r.Update(t.Context(), func(l store.Locked) error { return l.Condemn(rejected, store.Problem{Reason: api.ReasonPodRejected}) }))
	r.start()
	r.permit(r.next(api.PhaseStaged))
	for deadline := time.Now().Add(patience); r.Holds(rejected.Manifest); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the manifest kept its identity")
		}
	}
}

func TestRetryWaitsUntilTheMonitorHasSeenItsFallbackStart(t *testing.T) {
	r := newRig(t, true)
	r.api.configMaps.Items, r.set = nil, nodetest.WithPod(r.set, "web-startup-monitor")
	r.api.offer(2, r.set[:2], true)
	proven, failed := r.Manifest(), r.Do(r.Swap(2, r.set))
	must.Succeed(t, r.Update(t.Context(), func(l store.Locked) error {
		_, err := l.Revert(t.Context(), failed, proven, store.Problem{Message: "the cause"}, store.Handover{})
		return err
	}))
	r.start()
	if report := r.next(api.PhaseBlocked); report.Reason != api.ReasonFallbackUnderWay || !strings.Contains(report.Message, "the cause") {
		t.Errorf("got %+v", report)
	}
	must.Succeed(t, r.Update(t.Context(), func(l store.Locked) error { return l.RemoveMonitor(l.Monitor(2)) }))
	r.next(api.PhaseStaged)
}

func TestSecretAppearsNowhereAfterAFailureAtTheTopLogLevel(t *testing.T) {
	defer klog.CaptureState().Restore()
	var logs bytes.Buffer
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	klog.InitFlags(flags)
	must.Succeed(t, flags.Parse([]string{"-v=10", "-logtostderr=false", "-stderrthreshold=FATAL", "-one_output"}))
	klog.SetOutput(&logs)

	const marker = "s3cr3t"
	r := newRig(t, false)
	r.api.secrets.Items, r.set[2].Binary = nil, map[string][]byte{"tls.key": []byte(strings.Repeat(marker+"\n", 10))}
	r.api.offer(2, r.set[2:], false)
	r.start()
	r.permit(r.next(api.PhaseStaged))
	r.awaitDisk(2)
	r.stopOld("")
	r.Start("new", api.FailedStartLimit-1)("bad key " + marker)
	r.awaitDisk(1)
	r.Start("fallback", 0)
	if report := r.ended(api.PhaseReverted); !strings.Contains(report.Message, "bad key") || !strings.HasPrefix(r.api.events[0], eventFailed) {
		t.Errorf("got %+v and %v", report, r.api.events)
	}
	klog.SetOutput(io.Discard)
	for where, text := range map[string]string{
		"log": logs.String(), "event": r.api.events[0], "report": nodetest.Read(r.terminationLog), "manifest": nodetest.Read(r.InManifests("web-pod.yaml")),
	} {
		if text == "" || strings.Contains(text, marker) {
			t.Errorf("the %s is empty or holds the secret", where)
		}
	}
}

func TestReportFitsATerminationMessage(t *testing.T) {
	long := strings.Repeat("<é", 4000)
	if text := fit(api.Report{Phase: api.PhaseFailed, Message: long, Drift: long}).Encode(); len(text) >= terminationLimit || api.DecodeReport(text).Message == "" {
		t.Errorf("got %d bytes", len(text))
	}
}

func TestEveryMissingFlagIsNamedAtOnce(t *testing.T) {
	_, err := options{}.connect()
	for _, want := range []string{"--revision", "--digest", "--namespace", "--configmaps", "--pod", "$NODE_NAME", "$POD_NAME"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s is not in: %v", want, err)
		}
	}
}
