package content

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
)

// systemPriorities are the same in every cluster. kubeadm writes them out, and a mirror pod gets them on admission.
var systemPriorities = map[string]int32{"system-node-critical": 2000001000, "system-cluster-critical": 2000000000}

// Canonical returns a copy of a static pod without what a kubelet or an API
// server would add to it, so that two ways to write one pod come out the same.
// Compare the results with equality.Semantic, or encoded.
func Canonical(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	canonicalSpec(&pod.Spec)
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name: pod.Name, Namespace: cmp.Or(pod.Namespace, metav1.NamespaceDefault), Labels: without(pod.Labels),
			Annotations: without(pod.Annotations,
				"kubernetes.io/config.hash", corev1.MirrorPodAnnotationKey, "kubernetes.io/config.seen", "kubernetes.io/config.source"),
		},
		Spec: pod.Spec,
	}
}

// Unmarked returns a copy of a pod without the labels and annotations that Keelson puts on a manifest.
func Unmarked(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.Labels = without(pod.Labels, api.LabelRevision, api.LabelScope)
	pod.Annotations = without(pod.Annotations, api.AnnotationDigest, api.AnnotationNudge, api.AnnotationInterim, api.AnnotationAttempt,
		api.FallbackForRevision, api.FallbackReason, api.FallbackMessage)
	return pod
}

func canonicalSpec(spec *corev1.PodSpec) {
	spec.NodeName = "" // the kubelet puts its own
	omit(&spec.DNSPolicy, corev1.DNSClusterFirst)
	omit(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	omit(&spec.SchedulerName, corev1.DefaultSchedulerName)
	omitPointer(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	omitPointer(&spec.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
	omitPointer(&spec.SecurityContext, corev1.PodSecurityContext{})
	omitPointer(&spec.PreemptionPolicy, corev1.PreemptLowerPriority)
	if priority, system := systemPriorities[spec.PriorityClassName]; !system {
		omitPointer(&spec.Priority, 0)
	} else if spec.Priority == nil {
		spec.Priority = &priority
	}
	spec.Tolerations = deleteFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		return t.MatchToleration(&corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
	})
	canonicalQuantities(spec.Overhead)
	if spec.Resources != nil {
		canonicalQuantities(spec.Resources.Limits, spec.Resources.Requests)
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			canonicalContainer(&containers[i], spec.HostNetwork)
		}
	}
	for i := range spec.Volumes {
		canonicalVolume(&spec.Volumes[i].VolumeSource)
	}
}

func canonicalContainer(c *corev1.Container, hostNetwork bool) {
	omit(&c.ImagePullPolicy, defaultPullPolicy(c.Image))
	omit(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	omit(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	omitPointer(&c.SecurityContext, corev1.SecurityContext{})
	c.ResizePolicy = deleteFunc(c.ResizePolicy, func(p corev1.ContainerResizePolicy) bool { return p.RestartPolicy == corev1.NotRequired })
	for i, port := range c.Ports {
		omit(&c.Ports[i].Protocol, corev1.ProtocolTCP)
		if hostNetwork {
			omit(&c.Ports[i].HostPort, port.ContainerPort)
		}
	}
	for _, env := range c.Env {
		if from := env.ValueFrom; from != nil {
			canonicalSelectors(from.FieldRef, from.ResourceFieldRef)
			if from.FileKeyRef != nil {
				omitPointer(&from.FileKeyRef.Optional, false)
			}
		}
	}
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		canonicalProbe(probe)
	}
	if c.Lifecycle != nil {
		for _, handler := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			canonicalGet(ptr.Deref(handler, corev1.LifecycleHandler{}).HTTPGet)
		}
	}
	canonicalQuantities(c.Resources.Limits, c.Resources.Requests)
	maps.DeleteFunc(c.Resources.Requests, func(name corev1.ResourceName, request resource.Quantity) bool {
		limit, limited := c.Resources.Limits[name]
		return limited && limit.Equal(request)
	})
	c.Resources.Requests = without(c.Resources.Requests)
}

func defaultPullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || !tagged && !pinned {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func canonicalProbe(probe *corev1.Probe) {
	if probe == nil {
		return
	}
	omit(&probe.TimeoutSeconds, 1)
	omit(&probe.PeriodSeconds, 10)
	omit(&probe.SuccessThreshold, 1)
	omit(&probe.FailureThreshold, 3)
	canonicalGet(probe.HTTPGet)
	if probe.GRPC != nil && probe.GRPC.Service == nil {
		probe.GRPC.Service = new("") // nil would be written as null
	}
}

func canonicalGet(get *corev1.HTTPGetAction) {
	if get != nil {
		omit(&get.Path, "/")
		omit(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func canonicalVolume(v *corev1.VolumeSource) {
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil:
		*v.EmptyDir.SizeLimit = canonicalQuantity(*v.EmptyDir.SizeLimit)
	case v.HostPath != nil:
		omitPointer(&v.HostPath.Type, corev1.HostPathUnset)
	case v.Image != nil:
		omit(&v.Image.PullPolicy, defaultPullPolicy(v.Image.Reference))
	case v.ISCSI != nil:
		omit(&v.ISCSI.ISCSIInterface, "default")
	case v.DownwardAPI != nil:
		omitPointer(&v.DownwardAPI.DefaultMode, corev1.DownwardAPIVolumeSourceDefaultMode)
		canonicalFiles(v.DownwardAPI.Items)
	case v.Projected != nil:
		omitPointer(&v.Projected.DefaultMode, corev1.ProjectedVolumeSourceDefaultMode)
		for _, source := range v.Projected.Sources {
			canonicalFiles(ptr.Deref(source.DownwardAPI, corev1.DownwardAPIProjection{}).Items)
		}
	}
}

func canonicalFiles(files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		canonicalSelectors(file.FieldRef, file.ResourceFieldRef)
	}
}

func canonicalSelectors(field *corev1.ObjectFieldSelector, amount *corev1.ResourceFieldSelector) {
	if field != nil {
		omit(&field.APIVersion, "v1")
	}
	if amount != nil {
		if amount.Divisor.IsZero() {
			amount.Divisor.Set(1)
		}
		amount.Divisor = canonicalQuantity(amount.Divisor)
	}
}

func canonicalQuantities(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, quantity := range list {
			list[name] = canonicalQuantity(quantity)
		}
	}
}

// canonicalQuantity rounds as the API does, and picks the shorter of the decimal and the binary spelling.
func canonicalQuantity(quantity resource.Quantity) resource.Quantity {
	quantity.RoundUp(resource.Milli)
	text := resource.NewDecimalQuantity(*quantity.AsDec(), resource.DecimalSI).String()
	if binary := resource.NewDecimalQuantity(*quantity.AsDec(), resource.BinarySI).String(); len(binary) < len(text) {
		text = binary
	}
	if parsed, err := resource.ParseQuantity(text); err == nil && parsed.Equal(quantity) {
		return parsed
	}
	return quantity // too large for a suffix
}

// omit clears a field that holds its default.
func omit[T comparable](field *T, byDefault T) {
	if *field == byDefault {
		*field = *new(T)
	}
}

func omitPointer[T any](field **T, byDefault T) {
	if *field != nil && equality.Semantic.DeepEqual(**field, byDefault) {
		*field = nil
	}
}

// without deletes keys, and returns nil for a map that is left empty.
func without[M ~map[K]V, K comparable, V any](m M, keys ...K) M {
	for _, key := range keys {
		delete(m, key)
	}
	if len(m) == 0 {
		return nil
	}
	return m
}

func deleteFunc[T any](list []T, unwanted func(T) bool) []T {
	return append([]T(nil), slices.DeleteFunc(list, unwanted)...)
}
