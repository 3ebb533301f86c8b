package offline

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/podset"
)

type importOptions struct{ source, nodeName, nodeIP, manifestFile string }

func (o importOptions) check() error {
	if o.nodeName != "" && len(validation.IsDNS1123Subdomain(o.nodeName)) > 0 {
		return fmt.Errorf("--node-name is %q: want a name that `kubectl get nodes` shows", o.nodeName)
	}
	if address, _ := netip.ParseAddr(o.nodeIP); o.nodeIP != "" && !address.IsGlobalUnicast() {
		return fmt.Errorf("--node-ip is %q: want the address that `kubectl get nodes -o wide` shows", o.nodeIP)
	}
	return nil
}

// importManifest returns the set that gives a file's one pod back on its node.
func importManifest(objects []object, options importOptions, say reporter) (fields, error) {
	if len(objects) != 1 {
		return nil, fmt.Errorf("found %d objects: want one Pod", len(objects))
	}
	if objects[0].Kind != "Pod" {
		return nil, fmt.Errorf("kind is %q: want \"Pod\"", objects[0].Kind)
	}
	given, err := decode[corev1.Pod](objects[0], "v1")
	if err != nil {
		return nil, err
	}
	pod := content.Unmarked(manifestOf(given))
	if err := validatePod(pod); err != nil {
		return nil, err
	}
	scope := given.Labels[api.LabelScope]
	if err := checkPortable(pod, scope); err != nil {
		return nil, err
	}
	if scope != "" {
		say.warn("the StaticPodSet %s wrote this manifest, and the result has none of that set's settings", scope)
	} else if _, labelled := given.Labels[api.LabelRevision]; labelled {
		say.warn("the label %q is left out, since Keelson sets it", api.LabelRevision)
	}
	if isMirror(given) && given.Spec.Priority != nil && pod.Spec.Priority == nil && *given.Spec.Priority != 0 {
		say.warn("spec.priority is left out, as the API server's own: put it back if the node's file has it")
	}
	tokenized, err := withTokens(pod, findNode(given, options, say), say)
	if err != nil {
		return nil, err
	}
	set := setFor(tokenized, cmp.Or(scope, strings.ReplaceAll(pod.Name, ".", "-")), options.manifestFile)
	result, err := runtime.DefaultUnstructuredConverter.ToUnstructured(set)
	if err != nil {
		return nil, err
	}
	tidy(result)
	if err := validateSet(set, result); err != nil {
		return nil, fmt.Errorf("its StaticPodSet would be refused: %w", err)
	}
	advise(set, options, say)
	return result, nil
}

func isMirror(pod *corev1.Pod) bool {
	return metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey)
}

// manifestOf returns one pod for a manifest and for its mirror pod.
func manifestOf(pod *corev1.Pod) *corev1.Pod {
	if isMirror(pod) {
		pod = pod.DeepCopy()
		pod.Name = strings.TrimSuffix(pod.Name, "-"+pod.Spec.NodeName)
		pod.Spec.Priority, pod.Spec.PreemptionPolicy = nil, nil // admission takes them from the class
	}
	return content.Canonical(pod)
}

var revisionDir = regexp.MustCompile(regexp.QuoteMeta(api.ResourceDir) + `/[^/]+-\d+(/|$)`)

// checkPortable refuses a pod that would not mean the same as a template.
func checkPortable(pod *corev1.Pod, scope string) error {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	if err != nil {
		return err
	}
	if paths := find(object, revisionDir.MatchString); len(paths) > 0 && scope != "" {
		return fmt.Errorf("the StaticPodSet %s wrote this manifest, and only it knows the volumes' sources: see `kubectl get staticpodset %s -o yaml`", scope, scope)
	} else if len(paths) > 0 {
		return fmt.Errorf("%s is in a revision's directory, which its operator will prune: change the pod through that operator", paths[0])
	}
	if paths := find(object, hasToken); len(paths) > 0 {
		return fmt.Errorf("%s holds %s, which a set would take for a token", paths[0], api.TokenPrefix)
	}
	return nil
}

func hasToken(text string) bool { return strings.Contains(text, api.TokenPrefix) }

// setFor leaves out each name that is the default.
func setFor(pod *corev1.Pod, name, manifestFile string) *v1alpha1.StaticPodSet {
	unless := func(value, byDefault string) string {
		if value == byDefault {
			return ""
		}
		return value
	}
	set := &v1alpha1.StaticPodSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: v1alpha1.StaticPodSetSpec{
			Adopt: true, ManifestFile: unless(manifestFile, pod.Name+".yaml"),
			Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec},
		},
	}
	set.Spec.Template.Name, set.Spec.Template.Namespace = unless(pod.Name, name), unless(pod.Namespace, metav1.NamespaceSystem)
	if runs(pod, "kube-apiserver") || runs(pod, "etcd") {
		set.Spec.StartupMonitor = &v1alpha1.StartupMonitor{}
	}
	return set
}

func runs(pod *corev1.Pod, program string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == program || len(c.Command) > 0 && path.Base(c.Command[0]) == program
	})
}

func advise(set *v1alpha1.StaticPodSet, options importOptions, say reporter) {
	names := podset.NamesOf(set)
	if options.manifestFile == "" && filepath.Base(options.source) != names.ManifestFile {
		say.note("The set adopts the file %s. If the nodes call it something else, pass --manifest-file.", names.ManifestFile)
	}
	if names.Namespace != metav1.NamespaceSystem {
		say.note("The operator needs rights in the pod's namespace: %s", names.GrantCommand())
	}
	warnOfNoProbe("staticpodset/"+set.Name, set.Spec.Template.Spec, say)
}
