package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/internal/plugin/remote"
	"github.com/keelson-project/keelson/status/nodereport"
)

const namespace = metav1.NamespaceSystem

// A world is a fake API with the static pod "web" of the set "site", complete at revision 2. Its clock is fake too.
type world struct {
	t    *testing.T
	ctx  context.Context
	kube *fake.Clientset
	sets *dynamicfake.FakeDynamicClient
	// fault, if set, may fail any request for a core object.
	fault atomic.Pointer[func(clienttesting.Action) error]
	// watches has each that was opened on a core object.
	watches chan watch.Interface
}

func inWorld(t *testing.T, name string, test func(*world)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			w := &world{t: t, ctx: t.Context(), kube: fake.NewSimpleClientset(), watches: make(chan watch.Interface, 1000)}
			w.sets = dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{v1alpha1.Resource: "StaticPodSetList"})
			w.fail(func(clienttesting.Action) error { return nil })
			w.kube.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
				err := (*w.fault.Load())(action)
				return err != nil, nil, err
			})
			w.kube.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
				if err := (*w.fault.Load())(action); err != nil {
					return true, nil, err
				}
				watcher, err := w.kube.Tracker().Watch(action.GetResource(), action.GetNamespace())
				w.watches <- watcher
				return true, watcher, err
			})
			w.addSet("site", "web")
			w.revise(1, 0)
			w.revise(2, 0)
			w.report(namespace, "web", complete(2))
			test(w)
		})
	})
}

func (w *world) fail(fault func(clienttesting.Action) error) { w.fault.Store(&fault) }

func (w *world) forbid(match func(clienttesting.Action) bool) {
	w.fail(func(action clienttesting.Action) error {
		if match(action) {
			return apierrors.NewForbidden(action.GetResource().GroupResource(), "", errors.New("by the test"))
		}
		return nil
	})
}

func (w *world) after(delay time.Duration, change func()) { time.AfterFunc(delay, change) }

var configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")

func (w *world) put(cm *corev1.ConfigMap) {
	if w.kube.Tracker().Update(configMaps, cm, cm.Namespace) != nil {
		must.Succeed(w.t, w.kube.Tracker().Add(cm))
	}
}

func (w *world) addSet(name, pod string, conditions ...metav1.Condition) {
	set := &v1alpha1.StaticPodSet{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind}, ObjectMeta: metav1.ObjectMeta{Name: name},
	}
	set.Spec.Template.Name, set.Status.Conditions = pod, conditions
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(set)
	must.Succeed(w.t, err)
	must.Succeed(w.t, w.sets.Tracker().Add(&unstructured.Unstructured{Object: object}))
}

const scope = api.Scope("site")

// revise stores a revision whose ConfigMap and Secret hold its number.
func (w *world) revise(number, undoTo int32) {
	text := api.FormatRevision(number)
	inputs := api.Inputs{ConfigMaps: []api.Resource{{Name: "config"}, {Name: "absent", Optional: true}}, Secrets: []api.Resource{{Name: "key"}}}
	owner := &corev1.ConfigMap{Data: api.RevisionRecord{Number: number, Inputs: inputs, LastGood: number - 1}.Data(), ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: scope.RevisionStatus(number), UID: types.UID(text), Labels: labels.Set{api.LabelControllerInstance: "web"},
		Annotations: map[string]string{api.AnnotationRevisionReady: "true", api.AnnotationDigest: "digest-" + text, api.AnnotationUndoTo: api.FormatRevision(undoTo)},
	}}
	copyOf := func(input string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: scope.Copy(input, number), Labels: scope.RevisionLabels(number), OwnerReferences: []metav1.OwnerReference{{UID: owner.UID}}}
	}
	w.put(&corev1.ConfigMap{ObjectMeta: copyOf("config"), Data: map[string]string{"k": "value " + text + "\n"}})
	must.Succeed(w.t, w.kube.Tracker().Add(&corev1.Secret{ObjectMeta: copyOf("key"), Data: map[string][]byte{"k": []byte("hunter" + text)}}))
	w.put(owner)
}

func rollout(latest int32, updated int) nodereport.Rollout {
	return nodereport.Rollout{Inputs: nodereport.Inputs{Revision: latest}, Progress: nodereport.Progress{Latest: latest, Updated: updated, Total: 2}}
}

func complete(latest int32) nodereport.Rollout { return rollout(latest, 2) }

func failed(latest int32) nodereport.Rollout {
	r := rollout(latest, 0)
	r.Progress.Failure = "it crashed\x1b[2J"
	return r
}

func (w *world) report(namespace, pod string, rollout nodereport.Rollout) {
	text, err := json.Marshal(nodereport.Report{Rollout: rollout, Nodes: []nodereport.Node{{Name: "n1", Assigned: 2, LastKnownGood: 2}, {Name: "n2", Assigned: 2, LastKnownGood: 2}}})
	must.Succeed(w.t, err)
	w.put(&corev1.ConfigMap{Data: map[string]string{nodereport.Key: string(text)}, ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: api.ReportConfigMap(pod), Labels: labels.Set{api.LabelStaticPod: pod, api.LabelScope: string(scope)},
		OwnerReferences: []metav1.OwnerReference{{Kind: v1alpha1.Kind, Name: "site"}},
	}})
}

func (w *world) get(name string) *corev1.ConfigMap {
	object, err := w.kube.Tracker().Get(configMaps, namespace, name)
	must.Succeed(w.t, err)
	return object.(*corev1.ConfigMap)
}

func (w *world) setIntent(text string) {
	w.put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: api.IntentConfigMap("web")}, Data: map[string]string{api.IntentKey: text}})
}

func (w *world) wantIntent(want string) {
	w.t.Helper()
	if got := w.get(api.IntentConfigMap("web")).Data[api.IntentKey]; got != want {
		w.t.Errorf("the intent is %s, want %s", got, want)
	}
}

func (w *world) execute(commandLine ...string) (code int, output string) {
	var out strings.Builder
	flags := genericclioptions.NewConfigFlags(false)
	p := &plugin{IOStreams: genericiooptions.IOStreams{Out: &out, ErrOut: &out}, flags: flags, connect: func() (*remote.Client, error) {
		client := &remote.Client{Core: w.kube.CoreV1(), Sets: w.sets.Resource(v1alpha1.Resource), Namespace: metav1.NamespaceDefault}
		if *flags.Namespace != "" {
			client.Namespace, client.Confined = *flags.Namespace, true
		}
		return client, nil
	}}
	return p.run(w.ctx, commandLine), out.String()
}

// exits checks a command's exit status, and that it prints each text but those that begin with "!".
func (w *world) exits(code int, command string, texts ...string) {
	w.t.Helper()
	got, output := w.execute(strings.Fields("kubectl-staticpod " + command)...)
	if got != code {
		w.t.Errorf("%s: exit status %d, want %d:\n%s", command, got, code, output)
	}
	for _, text := range append(texts, "!\x1b", "!hunter", "!digest-") {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(output, text) == absent {
			w.t.Errorf("%s: printed %q is %t:\n%s", command, text, absent, output)
		}
	}
}

// exitsAt is exits for a command that must end within a second after a time on the fake clock.
func (w *world) exitsAt(at time.Duration, code int, command string, texts ...string) {
	w.t.Helper()
	began := time.Now()
	w.exits(code, command, texts...)
	if took := time.Since(began); took < at || took > at+time.Second {
		w.t.Errorf("%s ended after %s, want %s", command, took, at)
	}
}
