package installer

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/operator/loglevel"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/revision"
)

// imageContainer starts the name of each container that is there only to have its image pulled.
const imageContainer = "pull-"

func (c *controller) installerPod(seen *observation, launch plan.Launch, endpoints []string) (*corev1.Pod, error) {
	o, revision := c.operand, seen.revisions[launch.Revision]
	pod := o.NewNodePod(operand.NodePod{
		Name: o.Scope.InstallerPod(launch.Revision, launch.Retry, launch.Node), Node: launch.Node,
		App: api.AppInstaller, Owners: operand.OwnedBy(revision.Owner), Command: slices.Clone(c.Command), Args: c.args(revision, seen.state.Spec.LogLevel, endpoints),
		Mounts: []operand.HostMount{
			{Name: "resources", Path: api.ResourceDir},
			{Name: "manifests", Path: api.ManifestDir},
			{Name: "lock", Path: api.LockDir},
			{Name: "pod-logs", Path: api.PodLogDir, ReadOnly: true},
		},
	})
	pod.Annotations = map[string]string{api.AnnotationDigest: revision.Digest}
	pod.Spec.Containers[0].Env = []corev1.EnvVar{
		fieldEnv(api.EnvPodName, "metadata.name"), fieldEnv(api.EnvNodeName, "spec.nodeName"), fieldEnv(api.EnvNodeIP, "status.hostIP"),
	}
	mountToken(pod)
	// Putting back what a node has run stops nothing that an absent image could keep down.
	if mirror := o.Mirror(launch.Node); mirror == nil || content.Revision(mirror) != launch.Revision {
		pod.Spec.Containers = append(pod.Spec.Containers, pullers(c.rendered.get(revision, o.Tokens(launch.Node)).pods, mirror, o.Image)...)
	}
	if c.MutatePod != nil {
		if err := c.MutatePod(pod, launch.Node, seen.state.Spec, launch.Revision); err != nil {
			return nil, fmt.Errorf("customising pod %s: %w", pod.Name, err)
		}
	}
	return pod, nil
}

func (c *controller) args(revision revision.Revision, level operatorv1.LogLevel, endpoints []string) []string {
	o := c.operand
	args := []string{
		fmt.Sprintf("-v=%d", loglevel.LogLevelToVerbosity(level)),
		operand.Flag(api.FlagRevision, api.FormatRevision(revision.Number)),
		operand.Flag(api.FlagNamespace, o.Namespace),
		operand.Flag(api.FlagPod, o.PodConfigMap()),
		operand.Flag(api.FlagResourceDir, api.ResourceDir),
		operand.Flag(api.FlagManifestDir, api.ManifestDir),
	}
	args = append(args, resourceFlags(revision.Inputs.ConfigMaps, api.FlagConfigMaps, api.FlagOptionalConfigMaps)...)
	args = append(args, resourceFlags(revision.Inputs.Secrets, api.FlagSecrets, api.FlagOptionalSecrets)...)
	if c.CertDir != "" {
		args = append(args, operand.Flag(api.FlagCertDir, path.Join(api.ResourceDir, c.CertDir)))
		args = append(args, resourceFlags(c.Certs.ConfigMaps, api.FlagCertConfigMaps, api.FlagOptionalCertConfigMaps)...)
		args = append(args, resourceFlags(c.Certs.Secrets, api.FlagCertSecrets, api.FlagOptionalCertSecrets)...)
	}
	args = append(args, operand.Flag(api.FlagDigest, revision.Digest))
	optional := func(name, value string) {
		if value != "" {
			args = append(args, operand.Flag(name, value))
		}
	}
	optional(api.FlagScope, string(o.Scope))
	optional(api.FlagAPIEndpoints, strings.Join(endpoints, ","))
	optional(api.FlagManifestFile, c.ManifestFile)
	optional(api.FlagForeign, string(c.Foreign))
	if revision.NamesOperatorImage() {
		optional(api.FlagImage, o.Image)
	}
	if o.Confined {
		optional(api.FlagFetchByName, "true")
	}
	if c.NoNudge {
		optional(api.FlagNudge, "false")
	}
	return args
}

func resourceFlags(resources []api.Resource, required, optional string) []string {
	flags := make([]string, len(resources))
	for i, resource := range resources {
		flags[i] = operand.Flag(required, resource.Name)
		if resource.Optional {
			flags[i] = operand.Flag(optional, resource.Name)
		}
	}
	return flags
}

func fieldEnv(name, fieldPath string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: fieldPath}}}
}

// mountToken gives a credential to the installer's container alone.
func mountToken(pod *corev1.Pod) {
	const volume = "kube-api-access"
	installer := &pod.Spec.Containers[0]
	installer.VolumeMounts = append(installer.VolumeMounts, corev1.VolumeMount{
		Name: volume, MountPath: "/var/run/secrets/kubernetes.io/serviceaccount", ReadOnly: true,
	})
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{
		Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: corev1.ServiceAccountTokenKey, ExpirationSeconds: ptr.To[int64](3600)}},
			{ConfigMap: &corev1.ConfigMapProjection{
				LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"},
				Items:                []corev1.KeyToPath{{Key: corev1.ServiceAccountRootCAKey, Path: corev1.ServiceAccountRootCAKey}},
			}},
		}},
	}})
}

// pullers returns a container for each image that the new pods need and the
// node is not known to have. An image may hold no program that is safe to run,
// so the command is one that does not exist: the container fails once its image
// is there, which is all that is asked of it.
func pullers(pods []*corev1.Pod, running *corev1.Pod, installerImage string) []corev1.Container {
	present := []string{installerImage}
	if running != nil && content.Ready(running) {
		present = append(present, content.Images(running)...)
	}
	var containers []corev1.Container
	for _, pod := range pods {
		for _, needed := range content.Containers(pod) {
			if slices.Contains(present, needed.Image) && content.PullPolicy(needed) != corev1.PullAlways ||
				slices.ContainsFunc(containers, func(c corev1.Container) bool { return c.Image == needed.Image }) {
				continue
			}
			containers = append(containers, corev1.Container{
				Name: imageContainer + strconv.Itoa(len(containers)), Image: needed.Image, ImagePullPolicy: needed.ImagePullPolicy,
				Command: []string{"/this-container-only-pulls-its-image"},
			})
		}
	}
	return containers
}
