package revision

import (
	"context"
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
	return status.Terminal("InvalidManifest", fmt.Errorf("no revision is made from ConfigMap %s: %w", o.PodConfigMap(), err))
}

// admit returns a terminal error for a revision that some node could not run.
func admit(ctx context.Context, o *operand.Operand, revision Revision, state operand.State) error {
	nodes := []string{"node"}
	for _, node := range state.Status.NodeStatuses {
		nodes = append(nodes, node.NodeName)
	}
	nodes = nodes[min(1, len(nodes)-1):] // the stand-in serves only until there are real ones

	var manifests []content.Manifest
	for _, node := range nodes {
		var err error
		if manifests, err = revision.Manifests(node); err != nil {
			return refuse(o, err)
		}
		if err := content.Validate(manifests, o.Namespace, o.Pod, revision.Number); err != nil {
			return refuse(o, err)
		}
	}
	for _, manifest := range manifests {
		if err := dryRun(ctx, o, manifest, nodes[len(nodes)-1]); err != nil {
			return err
		}
	}
	return nil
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
