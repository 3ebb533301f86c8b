package startupmonitor

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/operator/loglevel"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
)

// A Template is the monitor's pod for any operand. It mounts the kubelet's pod
// logs, so the monitor sees each start and exit: it falls back after
// api.FailedStartLimit failed starts, and can end a hung pod after a reboot.
type Template struct {
	// Namespace is the operand's.
	Namespace string
	// Target is the name of the ConfigMap that holds the pod, without "-pod".
	Target string
	// Image and Command run the command from New.
	Image   string
	Command []string
	// LogLevel defaults to Normal.
	LogLevel operatorv1.LogLevel
	// Timeout is how long the new pod may stay unready, unless its probes allow
	// longer. It defaults to api.ReadyTimeout.
	Timeout time.Duration
	// Kubeconfig, if set, is a path below api.ResourceDir for a checker that WantsRestConfig.
	Kubeconfig string
}

// Key is where the manifest belongs in the ConfigMap that holds the pod.
func (t Template) Key() string { return t.Target + api.MonitorPodSuffix }

// The tokens in a Builder operator's manifests.
const revisionToken, nodeToken = "REVISION", "NODE_NAME"

// Manifest returns the pod, with tokens for the revision and the node.
func (t Template) Manifest() (string, error) {
	pod, err := t.Pod(revisionToken, nodeToken)
	if err != nil {
		return "", err
	}
	return encode(pod)
}

// Pod returns the pod with these texts where the revision and the node's name belong.
func (t Template) Pod(revision, node string) (*corev1.Pod, error) {
	if t.Namespace == "" || t.Target == "" || t.Image == "" || len(t.Command) == 0 || t.Timeout < 0 {
		return nil, errors.New("a startup monitor needs a Namespace, a Target, an Image and a Command, and no negative Timeout")
	}
	pod := t.pod(cmp.Or(t.Timeout, api.ReadyTimeout).String(), revision, node)
	container := &pod.Spec.Containers[0]
	container.Env = []corev1.EnvVar{{Name: api.EnvNodeIP, ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.hostIP"},
	}}}
	container.SecurityContext.RunAsUser = ptr.To[int64](0)
	for _, volume := range []hostVolume{manifestsVolume, resourcesVolume, lockVolume, {"pod-logs", api.PodLogDir}} {
		mount := volume.mount()
		mount.ReadOnly = volume.path == api.PodLogDir
		container.VolumeMounts, pod.Spec.Volumes = append(container.VolumeMounts, mount), append(pod.Spec.Volumes, volume.volume())
	}
	return pod, nil
}

// GeneratePodTemplate returns the same Pod as library-go's function of this name,
// so that moving to Keelson makes no new revision. That pod suits only OpenShift's
// kube-apiserver, and does not see the operand's starts; prefer a Template.
func GeneratePodTemplate(operatorSpec *operatorv1.StaticPodOperatorSpec, command []string, targetNamespace, targetName, targetImagePullSpec, logFile string) (string, error) {
	pod := Template{
		Namespace: targetNamespace, Target: targetName, Image: targetImagePullSpec, Command: command, LogLevel: operatorSpec.LogLevel,
		Kubeconfig: api.ResourceDir + "/configmaps/kube-apiserver-cert-syncer-kubeconfig/kubeconfig",
	}.pod("300s", revisionToken, nodeToken)
	container := &pod.Spec.Containers[0]
	revision := hostVolume{"pod-resource-dir", api.ResourceDir + "/kube-apiserver-pod-REVISION"}
	pod.Spec.Volumes = []corev1.Volume{resourcesVolume.volume(), manifestsVolume.volume(), revision.volume(), lockVolume.volume()}
	container.VolumeMounts = []corev1.VolumeMount{
		manifestsVolume.mount(), resourcesVolume.mount(), revision.part("secrets"), revision.part("configmaps"), lockVolume.mount(),
	}
	if logFile != "" {
		logs := hostVolume{"var-log", path.Dir(logFile)}
		container.Args = append(container.Args, flag(flagLogFile, logFile))
		container.VolumeMounts, pod.Spec.Volumes = append(container.VolumeMounts, logs.mount()), append(pod.Spec.Volumes, logs.volume())
	}
	return encode(pod)
}

// pod returns what the two templates share. Timeout is text, as its spelling is part of library-go's.
func (t Template) pod(timeout, revision, node string) *corev1.Pod {
	args := []string{
		fmt.Sprintf("-v=%d", loglevel.LogLevelToVerbosity(t.LogLevel)),
		flag(flagTimeout, timeout),
		flag(flagTarget, t.Target),
		flag(flagManifestDir, api.ManifestDir),
		flag(api.FlagResourceDir, api.ResourceDir),
		flag(flagLockFile, path.Join(api.LockDir, api.LockFile(t.Target))),
		flag(api.FlagRevision, revision),
		flag(flagNode, node),
	}
	if t.Kubeconfig != "" {
		args = append(args, flag(flagKubeconfig, t.Kubeconfig))
	}
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: t.Namespace, Name: api.StartupMonitorPod(t.Target), Labels: map[string]string{api.LabelRevision: revision},
		},
		Spec: corev1.PodSpec{
			HostNetwork:                   true,
			TerminationGracePeriodSeconds: ptr.To[int64](5),
			PriorityClassName:             "system-node-critical",
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{
				Name: "startup-monitor", Image: t.Image, Command: t.Command, Args: args,
				ImagePullPolicy:          corev1.PullIfNotPresent,
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
				SecurityContext:          &corev1.SecurityContext{Privileged: ptr.To(true)},
				Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
					corev1.ResourceMemory: resource.MustParse("50Mi"), corev1.ResourceCPU: resource.MustParse("5m"),
				}},
			}},
		},
	}
}

func flag(name, value string) string { return "--" + name + "=" + value }

// encode writes JSON: in YAML the revision label would lose its quotes, and turn into a number.
func encode(pod *corev1.Pod) (string, error) {
	text, err := json.MarshalIndent(pod, "", "  ")
	return string(text), err
}

type hostVolume struct{ name, path string }

var (
	manifestsVolume = hostVolume{"manifests", api.ManifestDir}
	resourcesVolume = hostVolume{"resource-dir", api.ResourceDir}
	lockVolume      = hostVolume{"var-lock", api.LockDir}
)

func (v hostVolume) volume() corev1.Volume {
	return corev1.Volume{Name: v.name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: v.path}}}
}

func (v hostVolume) mount() corev1.VolumeMount {
	return corev1.VolumeMount{Name: v.name, MountPath: v.path}
}

func (v hostVolume) part(dir string) corev1.VolumeMount {
	return corev1.VolumeMount{Name: v.name, MountPath: path.Join(api.ResourceDir, dir), SubPath: dir, ReadOnly: true}
}
