package harness

import (
	"path"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/startupmonitor"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/operator/settings"
)

const (
	syncerSecret = "cert-syncer-kubeconfig"
	// localDir is the node's side of operand.LocalDir.
	localDir = "/var/lib/keelson-operand"
)

func (o *Operand) createPod(spec Spec) {
	o.t.Helper()
	o.pod = o.testPod()
	if spec.CertSyncer != "" {
		o.pod.Spec.Containers = append(o.pod.Spec.Containers, o.certSyncer(spec.CertSyncer))
	}
	if spec.Monitor > 0 {
		template := startupmonitor.Template{
			Namespace: o.Namespace, Target: o.Name, Timeout: spec.Monitor,
			Image: OperatorImage, Command: []string{string(Keelson), "probe-monitor"},
		}
		manifest, err := template.Manifest()
		must.Succeed(o.t, err)
		o.SetConfigMap(o.PodConfigMap(), Data{template.Key(): manifest})
	}
	o.EditPod(spec.Pod)
}

// EditPod changes the manifest, as it was after the last edit.
func (o *Operand) EditPod(edit func(*corev1.Pod)) {
	o.t.Helper()
	if edit != nil {
		edit(o.pod)
	}
	o.pod.APIVersion, o.pod.Kind, o.pod.Namespace, o.pod.Name = "v1", "Pod", o.Namespace, o.Name
	metav1.SetMetaDataLabel(&o.pod.ObjectMeta, api.LabelApp, o.Name)
	metav1.SetMetaDataLabel(&o.pod.ObjectMeta, api.LabelRevision, "REVISION")
	manifest, err := yaml.Marshal(o.pod)
	must.Succeed(o.t, err)
	// Written plainly, the token would turn into a number, which a label cannot be.
	o.SetConfigMap(o.PodConfigMap(), Data{api.PodKey: strings.ReplaceAll(string(manifest), ": REVISION\n", ": \"REVISION\"\n")})
}

func (o *Operand) testPod() *corev1.Pod {
	container := corev1.Container{
		Name:                     "operand",
		Image:                    OperandImage,
		Command:                  []string{"operand", "--port=" + strconv.Itoa(o.Port), "--revision=REVISION", "--node=NODE_NAME"},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		ReadinessProbe: &corev1.Probe{PeriodSeconds: 1, ProbeHandler: corev1.ProbeHandler{
			HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt(o.Port), Path: "/readyz"},
		}},
	}
	spec := corev1.PodSpec{HostNetwork: true, PriorityClassName: "system-node-critical", TerminationGracePeriodSeconds: new(int64(10))}
	mount := func(inPod, onNode string, kind corev1.HostPathType) {
		name := path.Base(inPod)
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: inPod})
		spec.Volumes = append(spec.Volumes, corev1.Volume{
			Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: onNode, Type: &kind}},
		})
	}
	mount(operand.RevisionDir, path.Join(api.ResourceDir, o.PodConfigMap()+"-REVISION"), corev1.HostPathUnset)
	mount(operand.LocalDir, localDir, corev1.HostPathDirectoryOrCreate)
	if o.Settings.CertDir != "" {
		mount(operand.CertDir, path.Join(api.ResourceDir, o.Settings.CertDir), corev1.HostPathUnset)
	}
	spec.Containers = []corev1.Container{container}
	return &corev1.Pod{Spec: spec}
}

func (o *Operand) certSyncer(build Build) corev1.Container {
	return corev1.Container{
		Name:  "cert-syncer",
		Image: OperatorImage,
		Command: []string{
			string(build), "cert-syncer", "--namespace=" + o.Namespace, "--destination-dir=" + operand.CertDir,
			"--kubeconfig=" + path.Join(operand.RevisionDir, "secrets", syncerSecret, "kubeconfig"),
		},
		Env: []corev1.EnvVar{
			{Name: settings.Variable, Value: settings.Settings{Certs: o.Settings.Certs}.Encode()},
			{Name: api.EnvPodName, Value: o.Name + "-NODE_NAME"},
			{Name: "POD_NAMESPACE", Value: o.Namespace},
		},
		VolumeMounts: o.pod.Spec.Containers[0].VolumeMounts,
	}
}
