package harness

import (
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
)

const groupSuffix = ".operator.example.com"

// A Case is a test that has some nodes of a cluster to itself.
type Case struct {
	Nodes int
	// Test runs as a subtest with the function's name. It may do any harm to the
	// Env's nodes, which the removal of its operand undoes, and none to the API server.
	Test func(*testing.T, *Env)
}

// RunTogether starts a cluster, and begins each case in order as soon as enough
// nodes are free. So Options.Nodes, and not -parallel, bounds the load. Put
// the longest cases first.
//
// A case's operators see its nodes alone, and have a KubeScheduler in an API
// group of their own.
func RunTogether(t *testing.T, options Options, cases ...Case) {
	t.Helper()
	options.Private = true
	whole := Start(t, options)
	free := make(chan *cluster.Node, len(whole.Nodes))
	var copies errgroup.Group
	for _, node := range whole.Nodes {
		free <- node
		copies.Go(func() error { return whole.copyCRD(t.Context(), groupOf(node)) })
	}
	must.Succeed(t, copies.Wait())

	var running sync.WaitGroup
	defer running.Wait()
	for _, c := range cases {
		if c.Nodes < 1 || c.Nodes > len(whole.Nodes) {
			t.Fatalf("%s wants %d nodes; it can have 1 to %d", c.name(), c.Nodes, len(whole.Nodes))
		}
		var nodes []*cluster.Node
		for range c.Nodes {
			nodes = append(nodes, <-free)
		}
		running.Go(func() {
			t.Run(c.name(), func(t *testing.T) { c.Test(t, whole.part(nodes)) })
			for _, node := range nodes {
				free <- node
			}
		})
	}
}

func (c Case) name() string {
	return strings.TrimPrefix(path.Ext(runtime.FuncForPC(reflect.ValueOf(c.Test).Pointer()).Name()), ".")
}

// groupOf names the API group of whichever case has this node as its first.
func groupOf(node *cluster.Node) string { return node.Name + groupSuffix }

func (e *Env) part(nodes []*cluster.Node) *Env {
	part := *e
	part.Nodes = slices.SortedFunc(slices.Values(nodes), func(a, b *cluster.Node) int { return strings.Compare(a.Name, b.Name) })
	part.Group, part.shared, part.options.Private = groupOf(part.Nodes[0]), true, false
	return &part
}

// Another returns an Env for a second operand on the same nodes, which needs a
// Spec.Name of its own. The cluster must be Private, as nodes are only wiped whole.
func (e *Env) Another(t testing.TB) *Env {
	t.Helper()
	if !e.options.Private {
		t.Fatal("a second operand on the same nodes needs Options.Private")
	}
	other := *e
	other.Group = fmt.Sprintf("another-%d%s", e.deployed.Add(1), groupSuffix)
	must.Succeed(t, e.copyCRD(t.Context(), other.Group))
	return &other
}

// repair undoes a case's harm to a node, as the others still need the cluster.
func (e *Env) repair(ctx context.Context, node *cluster.Node) error {
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: "", %q: ""}}, "spec": {"unschedulable": null}}`, api.LabelMaster, api.LabelControlPlane)
	if err := errors.Join(node.PowerOn(ctx), node.SetNetworkFaults(ctx, cluster.NetworkFaults{})); err != nil {
		return err
	}
	return poll(ctx, time.Minute, func() error {
		live, err := e.Client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err == nil && altered(*live) {
			return fmt.Errorf("%s is not Ready, or has taints: %v", node.Name, live.Spec.Taints)
		}
		return err
	})
}
