package harness

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	operatorclient "github.com/openshift/client-go/operator/clientset/versioned/typed/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
)

// singleton names the KubeScheduler and the Infrastructure.
const singleton = "cluster"

// Options describe the cluster that a test needs.
type Options struct {
	// Nodes defaults to 3.
	Nodes int
	// Builds are those that the test runs. The default is Keelson alone.
	Builds []Build
	// Images are loaded besides the harness's own.
	Images []cluster.Image
	// PlainKubernetes leaves out the Infrastructure and ClusterOperator APIs.
	PlainKubernetes bool
	// SelfHosted is as in cluster.Options, and implies Private.
	SelfHosted bool
	// APIServerFlags are as in cluster.Options.
	APIServerFlags []string
	// Private gives the test a new cluster, which no later test gets.
	Private bool
}

// An Env is a cluster with the test images.
type Env struct {
	*cluster.Cluster
	// Nodes are the test's own, in the order of their names: all, except in a Case.
	Nodes []*cluster.Node
	// Group is the API group of the test's KubeScheduler: OpenShift's, except in a Case.
	Group string
	// Operators and Configs are the administrator's clients for the OpenShift APIs.
	Operators operatorclient.OperatorV1Interface
	Configs   configclient.ConfigV1Interface
	// HTTP connects from the hub.
	HTTP *http.Client

	options  Options
	dynamic  dynamic.Interface
	deployed *atomic.Int32
	// shared says that other tests are using the other nodes.
	shared bool
	// spoiled says that an operand was left in place.
	spoiled bool
}

// current is the cluster that the last test left. It ends with the process.
var current *Env

// Start returns a cluster. It is the previous test's if that had the same
// options, passed, and left every node and the API in working order.
func Start(t testing.TB, options Options) *Env {
	t.Helper()
	cluster.Require(t)
	if options.Nodes == 0 {
		options.Nodes = 3
	}
	if len(options.Builds) == 0 {
		options.Builds = []Build{Keelson}
	}
	if current != nil && !reflect.DeepEqual(current.options, options) {
		current.stop(t)
	}
	if current == nil {
		current = newEnv(t, options)
	}
	env := current
	t.Cleanup(func() {
		env.SaveLogsIfFailed(t)
		if !env.reusable(t) {
			env.stop(t)
		}
	})
	return env
}

func newEnv(t testing.TB, options Options) *Env {
	t.Helper()
	own, err := images(options.Builds)
	must.Succeed(t, err)
	crds := []cluster.CRD{cluster.KubeScheduler}
	if !options.PlainKubernetes {
		crds = append(crds, cluster.Infrastructure, cluster.ClusterOperator)
	}
	c, err := cluster.Start(t.Context(), cluster.Options{
		Nodes: options.Nodes, SelfHosted: options.SelfHosted, CRDs: crds, Images: append(own, options.Images...), Logf: t.Logf,
		APIServerFlags: options.APIServerFlags,
	})
	must.Succeed(t, err)
	env := &Env{
		Cluster:   c,
		Nodes:     c.Nodes,
		Group:     operatorv1.GroupName,
		Operators: operatorclient.NewForConfigOrDie(c.Config),
		Configs:   configclient.NewForConfigOrDie(c.Config),
		HTTP:      &http.Client{Transport: &http.Transport{DialContext: c.Dial, IdleConnTimeout: 10 * time.Second}},
		options:   options,
		dynamic:   dynamic.NewForConfigOrDie(c.Config),
		deployed:  &atomic.Int32{},
	}
	if err := env.createInfrastructure(t.Context()); err != nil {
		env.stop(t)
		t.Fatal(err)
	}
	return env
}

func (e *Env) createInfrastructure(ctx context.Context) error {
	if e.options.PlainKubernetes {
		return nil
	}
	infrastructure, err := e.Configs.Infrastructures().Create(ctx,
		&configv1.Infrastructure{ObjectMeta: metav1.ObjectMeta{Name: singleton}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	topology := configv1.HighlyAvailableTopologyMode
	if len(e.Nodes) == 1 {
		topology = configv1.SingleReplicaTopologyMode
	}
	infrastructure.Status = configv1.InfrastructureStatus{ControlPlaneTopology: topology, InfrastructureTopology: topology}
	_, err = e.Configs.Infrastructures().UpdateStatus(ctx, infrastructure, metav1.UpdateOptions{})
	return err
}

// reusable clears network faults. For any other damage a new cluster is quicker than a repair.
func (e *Env) reusable(t testing.TB) bool {
	if t.Failed() || e.spoiled || e.options.Private || e.options.SelfHosted {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, node := range e.Nodes {
		if !node.Powered() || node.SetNetworkFaults(ctx, cluster.NetworkFaults{}) != nil {
			return false
		}
	}
	nodes, err := e.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	return err == nil && len(nodes.Items) == len(e.Nodes) && !slices.ContainsFunc(nodes.Items, altered)
}

func altered(node corev1.Node) bool {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	return !ready || node.Spec.Unschedulable || len(node.Spec.Taints) > 0 ||
		!metav1.HasLabel(node.ObjectMeta, api.LabelMaster) || !metav1.HasLabel(node.ObjectMeta, api.LabelControlPlane)
}

// Names returns the name of each node.
func Names(nodes []*cluster.Node) (names []string) {
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}

func (e *Env) stop(t testing.TB) {
	if current == e {
		current = nil
	}
	if err := e.Stop(); err != nil {
		t.Error(err)
	}
}

// poll returns nil once a check passes, and its last error if it never does.
// A costly check is made less often, to leave the CPU to the cluster.
func poll(ctx context.Context, timeout time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		began := time.Now()
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up after %s: %w", timeout, err)
		case <-time.After(min(max(20*time.Since(began), probeInterval), 10*probeInterval)):
		}
	}
}
