package clusteroperator_test

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/clusteroperator"
	"github.com/keelson-project/keelson/status/internal/brief"
	"github.com/keelson-project/keelson/status/internal/convert"
	"github.com/keelson-project/keelson/status/statustest"
)

var (
	clusterOperators = configv1.GroupVersion.WithResource("clusteroperators")
	serviceVersions  = schema.GroupVersionResource{Group: "operators.coreos.com", Version: "v1alpha1", Resource: "clusterserviceversions"}
)

// server is a fake API with discovery and resourceVersion checks, on a test's clock.
type server struct {
	discovery.ServerResourcesInterface
	*dynamicfake.FakeDynamicClient
	t         *testing.T
	board     status.Board
	publisher *status.Publisher

	mu       sync.Mutex
	discover func() (*metav1.APIResourceList, error)
	version  int
}

func serving(names ...string) func() (*metav1.APIResourceList, error) {
	list := &metav1.APIResourceList{}
	for _, name := range names {
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: name})
	}
	return func() (*metav1.APIResourceList, error) { return list, nil }
}

func withServer(t *testing.T, test func(*server)) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{t: t, discover: serving(clusterOperators.Resource, serviceVersions.Resource)}
		s.FakeDynamicClient = dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(),
			map[schema.GroupVersionResource]string{clusterOperators: "ClusterOperatorList", serviceVersions: "ClusterServiceVersionList"})
		s.PrependReactor("update", clusterOperators.Resource, s.checkVersion)
		test(s)
	})
}

func (s *server) checkVersion(action clienttesting.Action) (bool, runtime.Object, error) {
	object := action.(clienttesting.UpdateAction).GetObject().(*unstructured.Unstructured)
	stored, err := s.Tracker().Get(clusterOperators, "", object.GetName())
	if err != nil {
		return true, nil, err
	}
	if stored.(*unstructured.Unstructured).GetResourceVersion() != object.GetResourceVersion() {
		return true, nil, apierrors.NewConflict(clusterOperators.GroupResource(), object.GetName(), errors.New("stale"))
	}
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	return false, nil, nil
}

func (s *server) ServerResourcesForGroupVersion(string) (*metav1.APIResourceList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.discover()
}

func (s *server) setDiscovery(discover func() (*metav1.APIResourceList, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discover = discover
}

func (s *server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *server) monitor(options clusteroperator.Options) *clusteroperator.Monitor {
	options.Client, options.Discovery = s, s
	monitor := clusteroperator.NewMonitor(options)
	s.publisher = &status.Publisher{Board: &s.board, Others: []status.Destination{monitor}}
	go func() { _ = s.publisher.Run(s.t.Context()) }()
	return monitor
}

// seed stores a ClusterOperator as an earlier process left it.
func (s *server) seed(name string, mutator clusteroperator.Mutator) {
	builder := clusteroperator.NewBuilder(configv1.ClusterOperatorStatus{}, time.Now()).WithWaiting()
	mutator(builder)
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&configv1.ClusterOperator{
		TypeMeta:   metav1.TypeMeta{APIVersion: configv1.GroupVersion.String(), Kind: "ClusterOperator"},
		ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: "seeded"}, Status: builder.Status(),
	})
	s.must(err)
	_ = s.Tracker().Delete(clusterOperators, "", name)
	s.must(s.Tracker().Create(clusterOperators, &unstructured.Unstructured{Object: object}, ""))
}

// expect lets the Publisher finish, and checks a ClusterOperator's versions and conditions.
func (s *server) expect(name, versions string, conditions ...string) configv1.ClusterOperatorStatus {
	s.t.Helper()
	time.Sleep(2 * status.DefaultInterval)
	stored, err := s.Tracker().Get(clusterOperators, "", name)
	s.must(err)
	var live configv1.ClusterOperator
	s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(stored.(*unstructured.Unstructured).Object, &live))
	s.must(statustest.Checker{}.Status(statustest.OfClusterOperator(&live.Status)))
	brief.Expect(s.t, convert.FromClusterOperator(live.Status.Conditions), conditions...)
	if got := fmt.Sprint(live.Status.Versions); got != versions {
		s.t.Errorf("versions are %s, want %s", got, versions)
	}
	return live.Status
}

func operatorAt(version string) status.Version {
	return status.Version{Name: status.OperatorVersion, Version: version}
}

func setVersion(name, version string) clusteroperator.Mutator {
	return func(b *clusteroperator.Builder) { b.WithVersions(status.Version{Name: name, Version: version}) }
}
