package guard

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // it names a host, as library-go does
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-project/keelson/api"
)

// OpenShift pins pods with this annotation to the CPUs that it reserves for itself.
const workloadAnnotation, workloadEffect = "target.workload.openshift.io/management", `{"effect": "PreferredDuringScheduling"}`

// A template makes the objects that guard one operand.
type template struct {
	namespace, operand string
	scope              api.Scope
	image              string
	owners             []metav1.OwnerReference
	// installer is the one command that the image is known to have.
	installer []string
	port      int
	path      string
	scheme    corev1.URIScheme
	host      string
	headers   []corev1.HTTPHeader
	policy    *policyv1.UnhealthyPodEvictionPolicyType
}

func (t template) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: t.namespace, Name: name, Labels: t.scope.Labels(api.AppGuard), OwnerReferences: t.owners}
}

func (t template) account() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: t.meta(t.scope.GuardAccount())}
}

// budget lets one of so many guards go.
func (t template) budget(guards int) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: api.GuardBudget(t.operand), Labels: t.scope.Set(), OwnerReferences: t.owners},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable:               new(intstr.FromInt(max(guards-1, 0))),
			Selector:                   &metav1.LabelSelector{MatchLabels: t.scope.Labels(api.AppGuard)},
			UnhealthyPodEvictionPolicy: t.policy,
		},
	}
}

// pod keeps library-go's hostname, account and probe to the letter: it replaces
// every guard at once when one of them differs.
func (t template) pod(node *corev1.Node, address string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: t.meta(api.GuardPod(t.operand, node.Name)),
		Spec: corev1.PodSpec{
			NodeName:                      node.Name,
			Hostname:                      fmt.Sprintf("guard-%x-end", sha1.Sum([]byte(t.namespace+"-"+node.Name))), //nolint:gosec // see the import
			ServiceAccountName:            t.scope.GuardAccount(),
			AutomountServiceAccountToken:  new(false),
			PriorityClassName:             "system-cluster-critical",
			TerminationGracePeriodSeconds: new(int64(3)),
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers:                    []corev1.Container{t.container(address)},
		},
	}
	if hasUserNamespaces(node) {
		pod.Spec.HostUsers = new(false)
	}
	spec, _ := json.Marshal(pod.Spec) // an API type cannot fail
	pod.Annotations = map[string]string{
		workloadAnnotation:   workloadEffect,
		api.AnnotationDigest: fmt.Sprintf("%x", sha256.Sum256(spec)),
	}
	return pod
}

func (t template) container(address string) corev1.Container {
	return corev1.Container{
		Name:                     string(api.AppGuard),
		Image:                    t.image,
		ImagePullPolicy:          corev1.PullIfNotPresent,
		Command:                  t.installer,
		Args:                     []string{"--" + api.FlagIdle},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("5Mi"),
		}},
		ReadinessProbe: &corev1.Probe{
			PeriodSeconds: 5, TimeoutSeconds: 5, FailureThreshold: 3, SuccessThreshold: 1,
			ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{
				Scheme: cmp.Or(t.scheme, corev1.URISchemeHTTPS), Host: cmp.Or(t.host, address),
				Port: intstr.FromInt(t.port), Path: t.path, HTTPHeaders: t.headers,
			}},
		},
	}
}

// hasUserNamespaces asks the node's default runtime handler, whose name is empty.
func hasUserNamespaces(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.RuntimeHandlers, func(handler corev1.NodeRuntimeHandler) bool {
		features := handler.Features
		return handler.Name == "" && features != nil && features.UserNamespaces != nil && *features.UserNamespaces
	})
}
