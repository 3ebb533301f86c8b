package certsyncpod

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openshift/library-go/pkg/operator/events"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/certs"
)

const namespace = "operand"

type node struct {
	*testing.T
	api    *fake.Clientset
	dir    string
	events events.InMemoryRecorder
}

func newNode(t *testing.T, objects ...runtime.Object) node {
	// The fake API cannot stream a list.
	clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, false)
	return node{T: t, api: fake.NewClientset(objects...), dir: t.TempDir(), events: events.NewInMemoryRecorder("test", clock.RealClock{})}
}

func secret(name string, keysAndValues ...string) *corev1.Secret {
	s := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string][]byte{}}
	for i := 0; i < len(keysAndValues); i += 2 {
		s.Data[keysAndValues[i]] = []byte(keysAndValues[i+1])
	}
	return s
}

// start runs a syncer, and returns once it watches.
func (n node) start(secrets ...api.Resource) {
	done := make(chan error)
	s := syncer{client: n.api.CoreV1(), namespace: namespace, dir: n.dir, recorder: n.events}
	go func() { done <- s.run(n.Context(), api.Inputs{Secrets: secrets}) }()
	n.Cleanup(func() { n.must(<-done) })
	n.eventually("a watch", func() bool { return n.requests("watch") > 0 })
}

func (n node) requests(verb string) (count int) {
	for _, action := range n.api.Actions() {
		if action.GetVerb() == verb {
			count++
		}
	}
	return count
}

func (n node) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n node) update(s *corev1.Secret) {
	_, err := n.api.CoreV1().Secrets(namespace).Update(n.Context(), s, metav1.UpdateOptions{})
	n.must(err)
}

func (n node) install(s *corev1.Secret) {
	dir, err := certs.Lock(n.Context(), n.dir)
	n.must(err)
	n.must(errors.Join(dir.Install([]content.Object{content.FromSecret(s.Name, s)}, content.Tokens{Revision: 1}), dir.Unlock()))
}

func (n node) eventually(what string, holds func() bool) {
	n.Helper()
	if wait.PollUntilContextTimeout(n.Context(), 5*time.Millisecond, 20*time.Second, true,
		func(context.Context) (bool, error) { return holds(), nil }) != nil {
		n.Fatalf("never saw %s; events: %v", what, n.events.Events())
	}
}

// file returns "" for a file that is absent.
func (n node) file(path string) string {
	data, _ := os.ReadFile(filepath.Join(n.dir, "secrets", path))
	return string(data)
}

func (n node) awaitFile(path, want string) {
	n.Helper()
	n.eventually(path+" hold "+want, func() bool { return n.file(path) == want })
}

func (n node) awaitEvent(reason, about string) {
	n.Helper()
	n.eventually(reason, func() bool {
		for _, event := range n.events.Events() {
			if event.Reason == reason && strings.Contains(event.Message, about) {
				return true
			}
		}
		return false
	})
}

func TestRotationReachesDiskAndShowsNoSecret(t *testing.T) {
	n := newNode(t, secret("tls", "key", "marker-1"), secret("tls-1", "key", "a revision's copy"))
	n.start(api.Resource{Name: "tls"})
	n.awaitFile("tls/key", "marker-1")
	n.update(secret("tls", "key", "marker-2"))
	n.awaitFile("tls/key", "marker-2")
	n.awaitEvent(reasonUpdated, "secrets/tls")

	if n.file("tls-1/key") != "" {
		t.Error("a Secret that is not listed was written")
	}
	for _, event := range n.events.Events() {
		if strings.Contains(event.Message, "marker") {
			t.Errorf("an event shows secret data: %s", event.Message)
		}
	}
}

func TestKeyRemovedFromASecretLeavesTheDisk(t *testing.T) {
	n := newNode(t, secret("tls", "kept", "1", "dropped", "2"))
	n.start(api.Resource{Name: "tls"})
	n.awaitFile("tls/dropped", "2")
	n.update(secret("tls", "kept", "1"))
	n.awaitFile("tls/dropped", "")
	n.awaitFile("tls/kept", "1")
}

func TestStaleCacheNeitherRemovesNorRollsBackFiles(t *testing.T) {
	n := newNode(t, secret("optional", "key", "new"), secret("behind", "key", "new"), secret("last", "key", "new"))
	n.api.PrependReactor("list", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, &corev1.SecretList{Items: []corev1.Secret{*secret("behind", "key", "old")}}, nil
	})
	n.install(secret("optional", "key", "new"))
	n.install(secret("behind", "key", "new"))
	n.start(api.Resource{Name: "optional", Optional: true}, api.Resource{Name: "behind"}, api.Resource{Name: "last"})

	n.awaitEvent(reasonUpdated, "last")
	if got := n.events.Events(); len(got) != 1 || n.file("optional/key") != "new" || n.file("behind/key") != "new" {
		t.Errorf("files hold %q and %q after events %v", n.file("optional/key"), n.file("behind/key"), got)
	}
}

func TestDeletedRequiredSecretIsKeptAndReported(t *testing.T) {
	n := newNode(t, secret("tls", "key", "1"))
	n.start(api.Resource{Name: "tls", Optional: true}, api.Resource{Name: "tls"})
	n.awaitFile("tls/key", "1")
	n.must(n.api.CoreV1().Secrets(namespace).Delete(t.Context(), "tls", metav1.DeleteOptions{}))
	n.awaitEvent(reasonFailed, "secrets/tls is required")
	n.awaitFile("tls/key", "1")
}

func TestOptionalSecretDeletedWhileTheSyncerWasDownIsRemoved(t *testing.T) {
	n := newNode(t)
	n.install(secret("optional", "key", "1"))
	n.start(api.Resource{Name: "optional", Optional: true})
	n.awaitEvent(reasonRemoved, "secrets/optional")
	n.awaitFile("optional/key", "")
}

func TestSyncerHasTheLastWordOverAnInstallThatReadEarlier(t *testing.T) {
	n := newNode(t, secret("tls", "key", "v1"))
	n.start(api.Resource{Name: "tls"})
	n.awaitFile("tls/key", "v1")

	installer, err := certs.Lock(t.Context(), n.dir)
	n.must(err)
	read, err := certs.Fetch(t.Context(), n.api.CoreV1(), namespace, api.Inputs{Secrets: []api.Resource{{Name: "tls"}}})
	n.must(err)
	n.update(secret("tls", "key", "v2"))
	time.Sleep(200 * time.Millisecond) // room for a syncer that ignores the lock
	n.must(errors.Join(installer.Install(read, content.Tokens{Revision: 2}), installer.Unlock()))

	n.awaitFile("tls/key", "v2")
}

func TestFailedReadIsRetriedAndHoldsUpNoOtherCertificate(t *testing.T) {
	n := newNode(t, secret("a", "key", "1"), secret("b", "key", "1"))
	var mended atomic.Bool
	n.api.PrependReactor("get", "secrets", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return action.(clienttesting.GetAction).GetName() == "a" && !mended.Load(), nil, errors.New("connection refused")
	})
	n.install(secret("a", "key", "0"))
	n.start(api.Resource{Name: "a", Optional: true}, api.Resource{Name: "b"})
	n.awaitFile("b/key", "1")
	n.awaitEvent(reasonFailed, "connection refused")
	n.awaitFile("a/key", "0")
	mended.Store(true)
	n.awaitFile("a/key", "1")
}

func TestCertificatesThatAreInPlaceCostNoRead(t *testing.T) {
	n := newNode(t, secret("tls", "key", "1"))
	n.install(secret("tls", "key", "1"))
	n.start(api.Resource{Name: "tls"}, api.Resource{Name: "optional", Optional: true}, api.Resource{Name: "last"})
	n.awaitEvent(reasonFailed, "last")
	if reads := n.requests("get"); reads != 1 {
		t.Errorf("%d reads; want only that of the missing Secret", reads)
	}
}
