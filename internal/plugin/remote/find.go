package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/internal/podset"
)

// A Directory lists the static pods that have a report.
type Directory struct {
	Targets []view.Target
	// Searched lists the namespaces that it covers, or is nil for all.
	Searched []string
}

// A NameError says why a name leads to no one static pod.
type NameError struct {
	Message string
	// Awaited says that a StaticPodSet has this pod, and Unknown that nothing
	// has. In either case a report may yet appear.
	Awaited, Unknown bool
}

func (e *NameError) Error() string { return e.Message }

func targetOf(report *corev1.ConfigMap) (view.Target, bool) {
	target := view.Target{Namespace: report.Namespace, Name: report.Labels[api.LabelStaticPod], Scope: api.Scope(report.Labels[api.LabelScope])}
	for _, owner := range report.OwnerReferences {
		if owner.Kind == v1alpha1.Kind {
			target.Set, target.SetUID = owner.Name, owner.UID
		}
	}
	return target, report.Name == api.ReportConfigMap(target.Name)
}

// Directory covers every namespace unless the client is confined. For a user
// who may not list them all, it covers the context's and kube-system.
func (c *Client) Directory(ctx context.Context) (Directory, error) {
	namespaces := []string{c.Namespace}
	if !c.Confined {
		if targets, err := c.targets(ctx, metav1.NamespaceAll); !apierrors.IsForbidden(err) {
			return Directory{Targets: targets}, err
		}
		namespaces = slices.Compact(append(namespaces, metav1.NamespaceSystem))
	}
	var directory Directory
	var refusal error
	for _, namespace := range namespaces {
		switch targets, err := c.targets(ctx, namespace); {
		case apierrors.IsForbidden(err):
			refusal = err
		case err != nil:
			return Directory{}, err
		default:
			directory.Targets, directory.Searched = append(directory.Targets, targets...), append(directory.Searched, namespace)
		}
	}
	if directory.Searched == nil {
		return Directory{}, refusal
	}
	return directory, nil
}

func (c *Client) targets(ctx context.Context, namespace string) ([]view.Target, error) {
	reports, err := c.Core.ConfigMaps(namespace).List(ctx, metav1.ListOptions{LabelSelector: api.LabelStaticPod})
	if err != nil {
		return nil, err
	}
	var targets []view.Target
	for i := range reports.Items {
		if target, ok := targetOf(&reports.Items[i]); ok {
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// Find looks for a static pod in the context's namespace, and then in the Directory.
func (c *Client) Find(ctx context.Context, name string) (view.Target, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return view.Target{}, &NameError{Message: fmt.Sprintf("%q cannot be a static pod's name; `kubectl staticpod list` shows those that exist", name)}
	}
	report, err := c.Core.ConfigMaps(c.Namespace).Get(ctx, api.ReportConfigMap(name), metav1.GetOptions{})
	if err == nil {
		if target, ok := targetOf(report); ok {
			return target, nil
		}
	} else if !unavailable(err) {
		return view.Target{}, err
	}
	directory, err := c.Directory(ctx)
	if err != nil {
		return view.Target{}, err
	}
	var found view.Target
	var namespaces []string
	for _, target := range directory.Targets {
		if target.Name == name {
			found, namespaces = target, append(namespaces, target.Namespace)
		}
	}
	if len(namespaces) == 1 {
		return found, nil
	} else if len(namespaces) > 1 {
		return view.Target{}, &NameError{Message: fmt.Sprintf("a static pod %q is in each of the namespaces %s; choose one with -n", name, view.Few(namespaces))}
	}
	sets, err := c.AllSets(ctx)
	if err != nil {
		return view.Target{}, err
	}
	return view.Target{}, directory.explainAbsence(name, sets)
}

// Covers reports whether a namespace was searched.
func (d Directory) Covers(namespace string) bool {
	return d.Searched == nil || slices.Contains(d.Searched, namespace)
}

// Where names what was searched, to follow a noun.
func (d Directory) Where() string {
	if d.Searched == nil {
		return "in any namespace"
	}
	return "in namespace " + strings.Join(d.Searched, " or ")
}

func (d Directory) explainAbsence(name string, sets []v1alpha1.StaticPodSet) *NameError {
	var explanation *NameError
	for i := range sets {
		set := &sets[i]
		names, refusal := podset.NamesOf(set), view.SetRefusal(set)
		reported := slices.ContainsFunc(d.Targets, func(t view.Target) bool { return t.Set == set.Name })
		switch {
		case names.Pod != name && set.Name != name:
		case !d.Covers(names.Namespace):
			explanation = &NameError{Message: fmt.Sprintf("StaticPodSet %q has its pod in another namespace; use `%s -n %s`", set.Name, names.Pod, names.Namespace)}
		case refusal != "" && !reported:
			explanation = &NameError{Message: fmt.Sprintf("StaticPodSet %q was refused: %s", set.Name, refusal)}
		case names.Pod != name:
			explanation = &NameError{Message: fmt.Sprintf("%q is a StaticPodSet; use the name of its static pod, %q", name, names.Pod)}
		default:
			return &NameError{Awaited: true, Message: fmt.Sprintf(
				"no operator has reported on StaticPodSet %q yet; if that lasts, check that the Keelson operator runs, and see `kubectl describe staticpodset %[1]s`", set.Name)}
		}
	}
	if explanation != nil {
		return explanation
	}
	var others []string
	for _, target := range d.Targets {
		others = append(others, fmt.Sprintf("%s (%s)", target.Name, target.Namespace))
	}
	message := fmt.Sprintf("no static pod %q is managed by Keelson %s", name, d.Where())
	if len(others) > 0 {
		message += "; there are: " + view.Few(others)
	}
	if d.Searched != nil {
		message += "; -n names another namespace"
	}
	return &NameError{Message: message, Unknown: true}
}
