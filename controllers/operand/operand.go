// Package operand holds what all the controllers of one static pod share: its
// names, the clients and caches, and the operator's resource.
package operand

import (
	"slices"
	"strings"
	"sync"

	"github.com/openshift/library-go/pkg/operator/events"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/nodereport"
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

	// Confined says that Namespace holds others' Secrets and pods, so installers may reach only their own, by name.
	Confined bool
	// Owner, if set, is the object whose deletion takes the operand's own with it.
	Owner *metav1.OwnerReference

	Resource Resource
	Kube     kubernetes.Interface
	// Informers covers Namespace. Ask for an informer while building a
	// controller: the factory is started once, after that.
	Informers informers.SharedInformerFactory
	// Outside is set where Informers holds only what carries the Scope's label.
	Outside Named
	Nodes   coreinformers.NodeInformer
	Board   *status.Board
	Report  *nodereport.Board
	Events  events.Recorder
	Clock   clock.PassiveClock

	once   sync.Once
	caches caches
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

// Origin names what people edit to change the pod.
func (o *Operand) Origin() string {
	if o.Owner != nil {
		return o.Owner.Kind + " " + o.Owner.Name
	}
	return "ConfigMap " + o.PodConfigMap()
}

// Meta is that of an object which lasts as long as the operand.
func (o *Operand) Meta(name string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: o.Namespace, Name: name, Labels: o.Scope.Set()}
	if o.Owner != nil {
		meta.OwnerReferences = []metav1.OwnerReference{*o.Owner}
	}
	return meta
}

// Tokens returns a node's, with no revision.
func (o *Operand) Tokens(node string) content.Tokens {
	tokens := content.Tokens{Node: node, Image: o.Image}
	if found, err := o.Nodes.Lister().Get(node); err == nil {
		tokens.NodeIP = content.NodeIP(found)
	}
	return tokens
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

// Mirror returns the operand's mirror pod on a node, or nil.
func (o *Operand) Mirror(node string) *corev1.Pod {
	pod, err := o.Find().Pod(api.MirrorPod(o.Pod, node))
	if err != nil {
		return nil
	}
	return pod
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

// Cordoned reads the field as well as the taint, which follows it only later.
func Cordoned(node *corev1.Node) bool {
	return node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeUnschedulable && taint.Effect == corev1.TaintEffectNoSchedule
	})
}

// Finished reports whether a pod will run no more.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
