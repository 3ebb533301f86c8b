package guard_test

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	configfake "github.com/openshift/client-go/config/clientset/versioned/fake"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/guard"
)

// A control plane of one node has no second member to protect.
func ExampleNewIsSingleNodePlatformFn() {
	client := configfake.NewClientset(&configv1.Infrastructure{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		Status:     configv1.InfrastructureStatus{ControlPlaneTopology: configv1.SingleReplicaTopologyMode},
	})
	factory := configinformers.NewSharedInformerFactory(client, 0)
	isSingleNode := guard.NewIsSingleNodePlatformFn(factory.Config().V1().Infrastructures())

	// The last argument of the Builder's WithPodDisruptionBudgetGuard.
	guardsWanted := func() (wanted, valid bool, err error) {
		singleNode, valid, err := isSingleNode()
		return !singleNode, valid, err
	}

	guard.WatchInfrastructure(factory) // the Builder does this
	stop := make(chan struct{})
	defer close(stop)
	factory.Start(stop)
	factory.WaitForCacheSync(stop)

	fmt.Println(guardsWanted())
	// Output: false true <nil>
}
