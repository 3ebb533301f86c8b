package simnode

import (
	"crypto/rand"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api"
)

// patch merges a change into a pod, and never into a later one of its name.
func (k *Kubelets) patch(pod *corev1.Pod, annotations map[string]string, status corev1.PodStatus, subresource ...string) error {
	change, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   corev1.PodStatus  `json:"status,omitzero"`
	}{metav1.ObjectMeta{UID: pod.UID, Annotations: annotations}, status})
	if err == nil {
		_, err = k.client.CoreV1().Pods(pod.Namespace).Patch(k.ctx, pod.Name, types.MergePatchType, change, metav1.PatchOptions{}, subresource...)
	}
	return err
}

func (k *Kubelets) show(pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) error {
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if phase == corev1.PodRunning {
		ready.Status = corev1.ConditionTrue
	}
	status := corev1.PodStatus{Phase: phase, Conditions: []corev1.PodCondition{ready}}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, ImageID: container.Image, State: state, Ready: phase == corev1.PodRunning,
		})
	}
	return k.patch(pod, nil, status, "status")
}

func (k *Kubelets) start(pod *corev1.Pod) error {
	return k.show(pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})
}

func (k *Kubelets) exit(pod *corev1.Pod, code int32) error {
	phase := corev1.PodSucceeded
	if code != 0 {
		phase = corev1.PodFailed
	}
	return k.show(pod, phase, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.Now()}})
}

func (k *Kubelets) remove(pod *corev1.Pod) error {
	return k.client.CoreV1().Pods(pod.Namespace).Delete(k.ctx, pod.Name,
		metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
}

func mirrorName(manifest *corev1.Pod, node string) types.NamespacedName {
	return types.NamespacedName{Namespace: manifest.Namespace, Name: api.MirrorPod(manifest.Name, node)}
}

// mirror returns the pod that a node runs under a manifest's name, or nil.
func (k *Kubelets) mirror(manifest *corev1.Pod, node string) *corev1.Pod {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.installed[mirrorName(manifest, node)]
}

// swap replaces a node's mirror pod with a ready one of the manifest.
func (k *Kubelets) swap(manifest *corev1.Pod, node string) error {
	if old := k.mirror(manifest, node); old != nil {
		if err := k.remove(old); err != nil {
			return err
		}
	}
	name, mirror := mirrorName(manifest, node), manifest.DeepCopy()
	mirror.Name, mirror.Spec.NodeName = name.Name, node
	metav1.SetMetaDataAnnotation(&mirror.ObjectMeta, corev1.MirrorPodAnnotationKey, rand.Text())
	mirror, err := k.client.CoreV1().Pods(name.Namespace).Create(k.ctx, mirror, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	k.mu.Lock()
	k.installed[name] = mirror
	k.mu.Unlock()
	return k.start(mirror)
}
