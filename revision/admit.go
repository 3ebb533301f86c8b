package revision

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/status"
)

func refuse(o *operand.Operand, err error) error {
	return status.Terminal("InvalidManifest", fmt.Errorf("no revision is made from %s: %w", o.Origin(), err))
}

// admit returns a terminal error for a revision that some node could not run.
func (c *controller) admit(ctx context.Context, revision Revision, state operand.State) error {
	o := c.operand
	if err := withinLimits(revision); err != nil {
		return status.Terminal("TooLarge", fmt.Errorf("no revision is made: %w", err))
	}
	// The stand-in serves only until there are real nodes, and for an address that one has yet to report.
	tokens := content.StandIn(revision.Number)
	manifests, err := validated(o, revision, tokens)
	for _, node := range state.Status.NodeStatuses {
		tokens.Node, tokens.NodeIP = node.NodeName, cmp.Or(o.Tokens(node.NodeName).NodeIP, tokens.NodeIP)
		if manifests, err = validated(o, revision, tokens); err != nil {
			break
		}
	}
	if err == nil {
		err = checkFiles(revision, manifests, tokens)
	}
	if err != nil {
		return refuse(o, err)
	}
	if pods := revision.items[0].digest; pods != c.passed {
		for _, manifest := range manifests {
			if err := dryRun(ctx, o, manifest, tokens.Node); err != nil {
				return err
			}
		}
		c.passed = pods
	}
	return nil
}

func withinLimits(revision Revision) error {
	size := 0
	for _, it := range revision.items {
		size += it.Size()
	}
	switch count := len(revision.Inputs.ConfigMaps) + len(revision.Inputs.Secrets); {
	case count > api.MaxInputs:
		return fmt.Errorf("there are %d ConfigMaps and Secrets, and the limit is %d", count, api.MaxInputs)
	case size > api.MaxRevisionBytes:
		return fmt.Errorf("the inputs hold %d bytes, and the limit is %d MiB", size, api.MaxRevisionBytes>>20)
	}
	return nil
}

func validated(o *operand.Operand, revision Revision, tokens content.Tokens) ([]content.Manifest, error) {
	manifests, err := revision.Manifests(tokens)
	if err != nil {
		return nil, err
	}
	return manifests, content.Validate(manifests, o.Namespace, o.Pod, revision.Number)
}

// checkFiles finds an unknown token, or a volume that asks for what the revision lacks.
func checkFiles(revision Revision, manifests []content.Manifest, tokens content.Tokens) (problems error) {
	for _, it := range revision.items {
		if it.Delimited {
			_, err := it.Files(tokens)
			problems = errors.Join(problems, err)
		}
	}
	for _, manifest := range manifests {
		for _, volume := range manifest.Volumes {
			var err error
			if source := revision.find(volume.Kind, volume.Source.Name); source != nil {
				_, err = volume.Files(source.Keys())
			} else if !volume.Source.Optional {
				err = fmt.Errorf("volume %s: %s/%s is not in the revision", volume.Name, volume.Kind, volume.Source.Name)
			}
			problems = errors.Join(problems, err)
		}
	}
	return problems
}

// dryRun borrows the API server's validation, which is the kubelet's, by
// offering it the mirror pod that the manifest would get.
func dryRun(ctx context.Context, o *operand.Operand, manifest content.Manifest, node string) error {
	pod := manifest.Pod.DeepCopy()
	pod.Name, pod.Namespace, pod.ResourceVersion = api.MirrorPod(pod.Name, node), o.Namespace, ""
	pod.Spec.NodeName = node
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.MirrorPodAnnotationKey, "validation")
	_, err := o.Kube.CoreV1().Pods(o.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case err == nil, apierrors.IsAlreadyExists(err):
		return nil
	case apierrors.IsInvalid(err):
		return refuse(o, fmt.Errorf("%s: %w", manifest.Key, err))
	case apierrors.IsForbidden(err), apierrors.IsBadRequest(err), apierrors.IsInternalError(err):
		// That is admission, which does not bind a kubelet. A broken webhook must not hold back its own cure.
		klog.InfoS("Admission kept the API server from judging a manifest", "key", manifest.Key, "cause", err)
		return nil
	}
	return fmt.Errorf("validating %s: %w", manifest.Key, err)
}
