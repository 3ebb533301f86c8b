// Package operand holds what all the controllers of one static pod share: its
// names, the clients and caches, and the operator's resource.
package operand

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openshift/library-go/pkg/operator/events"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/status"
)

// An Operand is one static pod, on all of its nodes.
type Operand struct {
	// Name is the operand's name in versions. It may be empty.
	Name      string
	Namespace string
	// Pod is the static pod's name.
	Pod   string
	Scope api.Scope
	// Inputs make up a revision. The first ConfigMap holds the pod.
	Inputs api.Inputs
	// Image runs the installer, pruner and guard pods.
	Image string
	// NodeSelectors pick the nodes: each that any of them matches.
	NodeSelectors []labels.Selector

	Resource Resource
	Kube     kubernetes.Interface
	// Informers covers Namespace. Ask for an informer while building a
	// controller: the factory is started once, after that.
	Informers informers.SharedInformerFactory
	Nodes     coreinformers.NodeInformer
	Board     *status.Board
	Events    events.Recorder
	Clock     clock.PassiveClock
}

// ControlPlane returns the selectors of the nodes with either of that role's names.
func ControlPlane() []labels.Selector {
	var selectors []labels.Selector
	for _, role := range []string{api.LabelControlPlane, api.LabelMaster} {
		selector, _ := labels.Parse(role) // a constant label parses
		selectors = append(selectors, selector)
	}
	return selectors
}

// PodConfigMap names the input that holds the pod.
func (o *Operand) PodConfigMap() string { return o.Inputs.ConfigMaps[0].Name }

// Pods lists the cached pods in the operand's namespace.
func (o *Operand) Pods() corelisters.PodNamespaceLister {
	return o.Informers.Core().V1().Pods().Lister().Pods(o.Namespace)
}

// ConfigMaps lists the cached ConfigMaps in the operand's namespace.
func (o *Operand) ConfigMaps() corelisters.ConfigMapNamespaceLister {
	return o.Informers.Core().V1().ConfigMaps().Lister().ConfigMaps(o.Namespace)
}

// Secrets lists the cached Secrets in the operand's namespace.
func (o *Operand) Secrets() corelisters.SecretNamespaceLister {
	return o.Informers.Core().V1().Secrets().Lister().Secrets(o.Namespace)
}

// SelectedNodes returns the operand's nodes, each once, by name.
func (o *Operand) SelectedNodes() []*corev1.Node {
	nodes, _ := o.Nodes.Lister().List(labels.Everything()) // a cache cannot fail
	nodes = slices.DeleteFunc(nodes, func(node *corev1.Node) bool {
		return !slices.ContainsFunc(o.NodeSelectors, func(s labels.Selector) bool { return s.Matches(labels.Set(node.Labels)) })
	})
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes
}

// PodsOf returns the operand's pods of one kind, by name.
func (o *Operand) PodsOf(app api.App) []*corev1.Pod {
	pods, _ := o.Pods().List(labels.Everything()) // a cache cannot fail
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !o.Scope.Holds(app, pod.Labels) })
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

// Mirror returns the operand's mirror pod on a node, or nil.
func (o *Operand) Mirror(node string) *corev1.Pod {
	pod, err := o.Pods().Get(api.MirrorPod(o.Pod, node))
	if err != nil {
		return nil
	}
	return pod
}

// Intent returns what an administrator has asked for, and the ConfigMap that
// says so, if there is one. Intent that cannot be read pauses the rollout, since
// that may be what it meant.
func (o *Operand) Intent() (api.Intent, *corev1.ConfigMap, error) {
	cm, _ := o.ConfigMaps().Get(api.IntentConfigMap(o.Pod)) // a cache fails only with NotFound
	if cm == nil {
		return api.Intent{}, nil, nil
	}
	intent, err := api.DecodeIntent(cm.Data[api.IntentKey])
	if err != nil {
		err = fmt.Errorf("nothing is rolled out until ConfigMap %s is corrected: %w", cm.Name, err)
		return api.Intent{Paused: true}, cm, status.Terminal("InvalidIntent", err)
	}
	return intent, cm, nil
}

// NodeReady returns the status of a node's Ready condition.
func NodeReady(node *corev1.Node) corev1.ConditionStatus {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status
		}
	}
	return corev1.ConditionUnknown
}

// Finished reports whether a pod will run no more.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
