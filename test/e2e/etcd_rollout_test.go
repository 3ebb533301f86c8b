package e2e_test

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/test/etcd"
	"github.com/keelson-project/keelson/test/harness"
)

func etcdKeepsEveryAcknowledgedWriteThroughARotationAndARollout(t *testing.T, env *harness.Env) {
	c := etcd.Deploy(t, env)
	start := time.Now()
	c.Run(harness.Keelson)
	c.AwaitRevision(1)
	t.Logf("installed from nothing in %.1f s", time.Since(start).Seconds())

	writer, mostDown, installed := c.Write(), watchPorts(t, c), containers(t, c, 1)
	awaitWrites := func() {
		enough := writer.Acknowledged() + 20
		c.Eventually("more writes are acknowledged", func() bool { return writer.Acknowledged() >= enough })
	}
	awaitWrites()
	c.Rotate()
	awaitWrites()
	if now := containers(t, c, 1); !maps.Equal(now, installed) || c.Status().LatestAvailableRevision != 1 {
		t.Errorf("the rotation made a revision, or took the containers from %v to %v", installed, now)
	}

	start = time.Now()
	containers(t, c, c.Roll("second"))
	t.Logf("rolled in %.1f s", time.Since(start).Seconds())
	awaitWrites()
	writer.Verify()
	t.Logf("%d writes were acknowledged, at most %.1f s apart", writer.Acknowledged(), writer.LongestGap().Seconds())
	if down := mostDown.Load(); down != 1 {
		t.Errorf("at most %d members were down at once; want 1", down)
	}
	wantNeverDegraded(t, c.Operand)

	// The check itself must be able to fail.
	writer.Pretend("never written")
	if lost := writer.Lost(c.Env.Nodes[0]); !slices.Equal(lost, []string{"never written"}) {
		t.Errorf("a write that never happened gave the losses %v", lost)
	}
}

// containers returns the id of each member's container, which must be at a revision.
func containers(t *testing.T, c *etcd.Cluster, revision int32) map[string]string {
	t.Helper()
	ids := map[string]string{}
	for _, pod := range c.Pods() {
		for _, container := range pod.Status.ContainerStatuses {
			if container.Name == "etcd" && container.RestartCount == 0 && content.Revision(&pod) == revision {
				ids[pod.Spec.NodeName] = container.ContainerID
			}
		}
	}
	if len(ids) != len(c.Env.Nodes) {
		t.Errorf("the members in their first run at revision %d are %v", revision, ids)
	}
	return ids
}

// watchPorts keeps the largest number of members that did not listen at one time.
func watchPorts(t *testing.T, c *etcd.Cluster) *atomic.Int32 {
	var most atomic.Int32
	go wait.UntilWithContext(t.Context(), func(context.Context) {
		down := slices.DeleteFunc(slices.Clone(c.Env.Nodes), c.Listens)
		most.Store(max(most.Load(), int32(len(down))))
	}, 20*time.Millisecond)
	return &most
}
