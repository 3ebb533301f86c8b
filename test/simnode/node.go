package simnode

import (
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// renewal is a kubelet's default.
const renewal = 10 * time.Second

// Add registers further nodes with these labels, named sim-001 and so on.
func (k *Kubelets) Add(count int, labels map[string]string) error {
	var joining errgroup.Group
	joining.SetLimit(8)
	for range count {
		k.mu.Lock()
		number := len(k.addresses) + 1
		name, address := fmt.Sprintf("sim-%03d", number), fmt.Sprintf("10.78.%d.%d", number/256, number%256)
		k.addresses[name] = address
		k.mu.Unlock()
		joining.Go(func() error { return k.join(metav1.ObjectMeta{Name: name, Labels: labels}, address) })
	}
	return joining.Wait()
}

func (k *Kubelets) join(meta metav1.ObjectMeta, address string) error {
	now := metav1.Now()
	_, err := k.client.CoreV1().Nodes().Create(k.ctx, &corev1.Node{ObjectMeta: meta, Status: corev1.NodeStatus{
		Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: now, LastTransitionTime: now}},
	}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	lease, err := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(k.ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: meta.Name},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &meta.Name, LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NowMicro())},
	}, metav1.CreateOptions{})
	if err == nil {
		k.tasks.Go(func() error { return k.renew(lease) })
	}
	return err
}

func (k *Kubelets) renew(lease *coordinationv1.Lease) (err error) {
	// Real nodes are not in step.
	for wait := rand.N(renewal); err == nil && k.sleep(wait); wait = renewal {
		lease.Spec.RenewTime = new(metav1.NowMicro())
		lease, err = k.client.CoordinationV1().Leases(lease.Namespace).Update(k.ctx, lease, metav1.UpdateOptions{})
	}
	return err
}

// sleep returns false if the kubelets stop first.
func (k *Kubelets) sleep(d time.Duration) bool {
	select {
	case <-k.ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
