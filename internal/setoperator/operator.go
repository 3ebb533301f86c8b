package setoperator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/installer"
	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/internal/podset"
)

const retryDelay = 2 * time.Second

type clients struct {
	kube kubernetes.Interface
	sets dynamic.Interface
	// patches is spared the whole set in each answer.
	patches metadata.Interface
}

func connect(config *rest.Config) (c clients, err error) {
	var setsErr, patchesErr error
	c.sets, setsErr = dynamic.NewForConfig(config)
	c.patches, patchesErr = metadata.NewForConfig(config)
	c.kube, err = kubernetes.NewForConfig(config)
	return c, errors.Join(setsErr, patchesErr, err)
}

// An operator is what all the sets share during one term as leader.
type operator struct {
	kube  kubernetes.Interface
	api   metadata.ResourceInterface
	image string

	sets   cache.SharedIndexInformer
	nodes  coreinformers.NodeInformer
	leases *installer.Leases
	turns  installer.Turns
	// runners is by the set's name. Only run's goroutine changes it, and the informer's reads it.
	runners sync.Map
}

// run serves every StaticPodSet, and returns once the context has ended and all its work has stopped.
func run(ctx context.Context, clients clients, image string) error {
	kube := clients.kube
	cluster := informers.NewSharedInformerFactoryWithOptions(kube, 0, informers.WithTransform(slim))
	op := &operator{
		kube: kube, api: clients.patches.Resource(v1alpha1.Resource), image: image,
		sets:  dynamicinformer.NewFilteredDynamicInformer(clients.sets, v1alpha1.Resource, metav1.NamespaceAll, 0, nil, nil).Informer(),
		nodes: cluster.Core().V1().Nodes(), leases: installer.NewLeases(kube, clock.RealClock{}),
	}
	dirty := notify.NewFlag()
	changed := func(object any) {
		name, _ := cache.DeletionHandlingObjectToName(object) // an entry has one
		if r := op.runner(name.Name); r != nil {
			r.resource.changed.Notify()
		}
		dirty.Raise()
	}
	_, err := op.sets.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: changed,
	})
	if err := errors.Join(err, op.sets.SetTransform(toEntry)); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	defer op.stopAll()
	for _, task := range []func(context.Context){op.sets.RunWithContext, op.nodes.Informer().RunWithContext, op.leases.Run} {
		running.Go(func() { task(ctx) })
	}
	for cache.WaitFor(ctx, "", op.sets.HasSyncedChecker()) && ctx.Err() == nil {
		var retry <-chan time.Time
		if err := op.reconcile(ctx); err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Trying again")
			retry = time.After(retryDelay)
		}
		select {
		case <-ctx.Done():
		case <-dirty:
		case <-retry:
		}
	}
	return nil
}

// slim drops what is large and never read.
func slim(object any) (any, error) {
	if node, ok := object.(*corev1.Node); ok {
		node.Status.Images = nil
	}
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	return object, nil
}

func (op *operator) runner(name string) *runner {
	found, _ := op.runners.Load(name)
	r, _ := found.(*runner)
	return r
}

func (op *operator) reconcile(ctx context.Context) (err error) {
	var sets []*entry
	for _, object := range op.sets.GetStore().List() {
		sets = append(sets, object.(*entry)) // toEntry makes nothing else
	}
	assignments := assign(sets)
	op.retire(assignments)

	var started []*runner
	for _, a := range assignments {
		if a.role != roleNone && op.runner(a.set.Name) == nil {
			r := op.newRunner(a)
			op.runners.Store(a.set.Name, r)
			started = append(started, r)
			if a.role == roleRoll {
				op.turns.Presume(podset.NamesOf(a.set.StaticPodSet).Pod, nodeStatuses(a.set.Status.Nodes))
			}
		}
	}
	for _, r := range started {
		r.start(ctx)
	}
	for _, a := range assignments {
		err = errors.Join(err, op.setFinalizer(ctx, a.set, a.finalizer))
	}
	return err
}

// retire stops the runners that no longer fit. A set that only restarts keeps its turn.
func (op *operator) retire(assignments []assignment) {
	wanted := make(map[string]assignment, len(assignments))
	for _, a := range assignments {
		wanted[a.set.Name] = a
	}
	for _, value := range op.runners.Range {
		r := value.(*runner) // nothing else is stored
		a, exists := wanted[r.set.Name]
		if exists && a.key() == r.key() {
			continue
		}
		r.stop()
		op.runners.Delete(r.set.Name)
		if r.role == roleRoll && (a.role != roleRoll || a.set.UID != r.set.UID) {
			op.turns.Release(podset.NamesOf(r.set.StaticPodSet).Pod)
		}
	}
}

func (op *operator) stopAll() { op.retire(nil) }

func (op *operator) setFinalizer(ctx context.Context, set *entry, wanted bool) error {
	if set.finalized() == wanted {
		return nil
	}
	finalizers := slices.DeleteFunc(slices.Clone(set.Finalizers), func(f string) bool { return f == v1alpha1.FinalizerRemovePods })
	if wanted {
		finalizers = append(finalizers, v1alpha1.FinalizerRemovePods)
	}
	type fields struct {
		ResourceVersion string   `json:"resourceVersion"`
		Finalizers      []string `json:"finalizers"`
	}
	if _, err := patch(ctx, op.api, set.Name, map[string]fields{"metadata": {set.ResourceVersion, finalizers}}); err != nil {
		return fmt.Errorf("changing the finalizers of StaticPodSet %s: %w", set.Name, err)
	}
	return nil
}

// patch sends a merge patch, and returns the version that results.
func patch[T any](ctx context.Context, client metadata.ResourceInterface, name string, body T, subresource ...string) (string, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	stored, err := client.Patch(ctx, name, types.MergePatchType, text, metav1.PatchOptions{FieldManager: program}, subresource...)
	if err != nil {
		return "", err
	}
	return stored.GetResourceVersion(), nil
}
