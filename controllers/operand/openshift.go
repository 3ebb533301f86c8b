package operand

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"

	"github.com/keelson-project/keelson/internal/notify"
)

// NewResource returns the Resource behind one of library-go's operator clients.
func NewResource(client v1helpers.StaticPodOperatorClient, server discovery.DiscoveryInterface) Resource {
	return &clientResource{client: client, server: server}
}

type clientResource struct {
	client v1helpers.StaticPodOperatorClient
	server discovery.DiscoveryInterface

	mutex sync.Mutex
	// superseded is the version that the last commit replaced.
	superseded string
}

func (r *clientResource) Watch(ctx context.Context, changed func()) error {
	return notify.OnInformer(ctx, r.client.Informer(), changed)
}

func (r *clientResource) Read() (State, error) {
	if !r.client.Informer().HasSynced() {
		return State{}, ErrStale
	}
	spec, status, version, err := r.client.GetStaticPodOperatorState()
	if err != nil {
		return State{}, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if version != "" && version == r.superseded {
		return State{}, ErrStale
	}
	return State{Spec: spec, Status: status, ResourceVersion: version}, nil
}

func (r *clientResource) Commit(ctx context.Context, read State, next Progress) (Progress, error) {
	stored, err := r.write(ctx, read, next)
	if err != nil {
		return Progress{}, fmt.Errorf("committing the rollout's progress: %w", err)
	}
	progress := State{Status: stored}.Progress()
	if progress.Latest != read.Status.LatestAvailableRevision || !SameNodes(progress.Nodes, read.Status.NodeStatuses) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.superseded = read.ResourceVersion
	}
	return progress, nil
}

// write uses the client's own update wherever that can say what is meant. It
// cannot empty the list of nodes, nor keep the explicit "currentRevision: 0"
// that library-go writes and the CRD forbids removing.
func (r *clientResource) write(ctx context.Context, read State, next Progress) (*operatorv1.StaticPodOperatorStatus, error) {
	if object := r.cached(read.ResourceVersion); object != nil {
		if zeros := explicitZeros(object); len(zeros) > 0 || len(next.Nodes) == 0 && len(read.Status.NodeStatuses) > 0 {
			return r.patch(ctx, object, progressPatch(read.ResourceVersion, next, zeros))
		}
	}
	status := read.Status.DeepCopy()
	status.LatestAvailableRevision, status.NodeStatuses = next.Latest, next.Nodes
	return r.client.UpdateStaticPodOperatorStatus(ctx, read.ResourceVersion, status)
}

// cached returns the resource as the server sent it, or nil if it has moved on.
func (r *clientResource) cached(version string) *unstructured.Unstructured {
	store := r.client.Informer().GetStore()
	if store == nil {
		return nil
	}
	for _, item := range store.List() {
		if object, ok := item.(*unstructured.Unstructured); ok && object.GetResourceVersion() == version {
			return object
		}
	}
	return nil
}

func explicitZeros(object *unstructured.Unstructured) []string {
	entries, _, _ := unstructured.NestedSlice(object.Object, "status", "nodeStatuses")
	var nodes []string
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		if name, _ := fields["nodeName"].(string); fields["currentRevision"] == int64(0) {
			nodes = append(nodes, name)
		}
	}
	return nodes
}

type statusPatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Status struct {
		Latest int32       `json:"latestAvailableRevision,omitempty"`
		Nodes  []nodeEntry `json:"nodeStatuses"`
	} `json:"status"`
}

type nodeEntry struct {
	operatorv1.NodeStatus
	CurrentRevision *int32 `json:"currentRevision,omitempty"`
}

func progressPatch(version string, next Progress, zeros []string) statusPatch {
	var patch statusPatch
	patch.Metadata.ResourceVersion, patch.Status.Latest = version, next.Latest
	for _, node := range next.Nodes {
		entry := nodeEntry{NodeStatus: node}
		if node.CurrentRevision != 0 || slices.Contains(zeros, node.NodeName) {
			entry.CurrentRevision = &node.CurrentRevision
		}
		patch.Status.Nodes = append(patch.Status.Nodes, entry)
	}
	return patch
}

func (r *clientResource) patch(ctx context.Context, object *unstructured.Unstructured, patch statusPatch) (*operatorv1.StaticPodOperatorStatus, error) {
	served, err := r.server.ServerResourcesForGroupVersion(object.GetAPIVersion())
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(served.APIResources, func(resource metav1.APIResource) bool {
		return resource.Kind == object.GetKind() && !strings.Contains(resource.Name, "/")
	})
	if index < 0 {
		return nil, fmt.Errorf("the API does not serve %s", object.GroupVersionKind())
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	reply, err := r.server.RESTClient().Patch(types.MergePatchType).
		AbsPath(path.Join("/apis", object.GetAPIVersion())).
		NamespaceIfScoped(object.GetNamespace(), served.APIResources[index].Namespaced).
		Resource(served.APIResources[index].Name).Name(object.GetName()).SubResource("status").
		SetHeader("Accept", "application/json").Body(body).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var stored struct {
		Status operatorv1.StaticPodOperatorStatus `json:"status"`
	}
	return &stored.Status, json.Unmarshal(reply, &stored)
}
