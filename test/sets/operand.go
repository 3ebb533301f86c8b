package sets

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/operand"
)

// OperandSet returns a set of the test operand with no soak, on some nodes or by default on all.
// It takes the host's port and the next, and reads what [Rig.Configure] writes.
func OperandSet(name string, port int, nodes ...*cluster.Node) *v1alpha1.StaticPodSet {
	set := &v1alpha1.StaticPodSet{ObjectMeta: metav1.ObjectMeta{Name: name}}
	set.Spec.MinReadySeconds = new(int32(0))
	set.Spec.Template.Spec = corev1.PodSpec{
		HostNetwork: true, TerminationGracePeriodSeconds: new(int64(2)),
		Containers: []corev1.Container{{
			Name: "operand", Image: OperandImage,
			Command: []string{"operand", fmt.Sprint("-port=", port), "-node=" + api.TokenNodeName, "-revision=" + api.TokenRevision},
			ReadinessProbe: &corev1.Probe{PeriodSeconds: 1, TimeoutSeconds: 3, ProbeHandler: corev1.ProbeHandler{
				HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt(port), Path: "/readyz"},
			}},
			VolumeMounts: []corev1.VolumeMount{{Name: "config", MountPath: path.Join(operand.RevisionDir, "configmaps", operand.ConfigMap)}},
		}},
		Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMapOf(set)}},
		}}},
	}
	if len(nodes) > 0 {
		among := metav1.LabelSelectorRequirement{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpIn}
		for _, node := range nodes {
			among.Values = append(among.Values, node.Name)
		}
		set.Spec.NodeSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{among}}
	}
	return set
}

func configMapOf(set *v1alpha1.StaticPodSet) string { return set.Name + "-config" }

// Configure writes the ConfigMap NAME-config of an OperandSet.
func (r *Rig) Configure(t testing.TB, set *v1alpha1.StaticPodSet, config operand.Config) {
	t.Helper()
	text, err := json.Marshal(config)
	must.Succeed(t, err)
	namespace := cmp.Or(set.Spec.Template.Namespace, metav1.NamespaceSystem)
	_, err = r.Client.CoreV1().ConfigMaps(namespace).Apply(t.Context(),
		applyv1.ConfigMap(configMapOf(set), namespace).WithData(map[string]string{operand.ConfigKey: string(text)}),
		metav1.ApplyOptions{FieldManager: "test", Force: true})
	must.Succeed(t, err)
}
