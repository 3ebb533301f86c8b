package controllers

import (
	"context"
	"slices"

	libstatus "github.com/openshift/library-go/pkg/operator/status"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/revision"
	"github.com/keelson-project/keelson/status"
)

// Versions is what to report once an image is serving everywhere.
type Versions struct {
	Recorder libstatus.VersionGetter
	// Image is the operand's wanted image.
	Image string
	// Operand and Operator are the versions to report.
	Operand, Operator string
}

// NewVersions returns the controller that reports versions, once every node serves them.
func NewVersions(o *operand.Operand, catalog *revision.Catalog, versions Versions) *loop.Controller {
	var announced []string
	return loop.New(o, loop.Config{
		Source:    status.Source{Name: "VersionController", Rank: 10, Degraded: api.VersionControllerDegraded},
		Informers: append(catalog.Informers(), o.Informers.Core().V1().Pods().Informer(), o.Nodes.Informer()),
		Sync: func(_ context.Context, state operand.State) status.Result {
			images, settled := servedImages(state.Progress(), func(name string) *corev1.Pod {
				if node, err := o.Nodes.Lister().Get(name); err != nil || operand.NodeReady(node) == corev1.ConditionUnknown {
					return nil
				}
				return o.Mirror(name)
			})
			if len(images) > 1 && !slices.Equal(images, announced) {
				o.Events.Eventf("MultipleVersions", "The nodes run different images: %v", images)
			}
			announced = images
			if !settled || !slices.Equal(images, []string{versions.Image}) || !catalog.Current(state.Status.LatestAvailableRevision) {
				return status.Progress("not every node serves %s at the latest revision", versions.Image)
			}
			recorded := versions.Recorder.GetVersions()
			for name, version := range map[string]string{o.Name: versions.Operand, status.OperatorVersion: versions.Operator} {
				if old, ok := recorded[name]; !ok || old != version {
					versions.Recorder.SetVersion(name, version)
				}
			}
			return status.Result{}
		},
	})
}

// servedImages returns the operand's distinct images, and whether every node is ready at the latest revision.
func servedImages(progress operand.Progress, mirror func(node string) *corev1.Pod) (images []string, settled bool) {
	settled = true
	for _, node := range progress.Nodes {
		pod := mirror(node.NodeName)
		if pod == nil || len(pod.Spec.Containers) == 0 {
			settled = false
			continue
		}
		images = append(images, pod.Spec.Containers[0].Image)
		settled = settled && content.Ready(pod) && content.Revision(pod) == progress.Latest && node.CurrentRevision == progress.Latest
	}
	slices.Sort(images)
	return slices.Compact(images), settled
}
