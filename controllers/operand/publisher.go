package operand

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/metrics"
	"github.com/keelson-project/keelson/status/nodereport"
)

// FieldManager names the writer of the operand's status.
func (o *Operand) FieldManager() string { return o.Pod + "-Keelson" }

// Publisher returns the one writer of the operand's conditions, metrics and report.
func (o *Operand) Publisher(resource status.Resource) *status.Publisher {
	meta := o.Meta(api.ReportConfigMap(o.Pod))
	return &status.Publisher{Board: o.Board, Resource: resource, Others: []status.Destination{
		metrics.Conditions(o.Pod), metrics.Nodes(o.Pod, o.Report),
		nodereport.ConfigMap{
			Board: o.Report, Namespace: meta.Namespace, Name: meta.Name, Owners: meta.OwnerReferences,
			Labels:       labels.Merge(meta.Labels, labels.Set{api.LabelStaticPod: o.Pod}),
			FieldManager: o.FieldManager(), Client: o.Kube.CoreV1(), Informer: o.Informers.Core().V1().ConfigMaps(),
		},
	}}
}
