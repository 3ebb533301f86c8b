package main

import (
	"context"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	"github.com/openshift/library-go/pkg/controller/manager"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/revisioncontroller"
	"github.com/openshift/library-go/pkg/operator/staticpod"
	"github.com/openshift/library-go/pkg/operator/staticpod/controller/common"
	"github.com/openshift/library-go/pkg/operator/staticpod/controller/installer"
	"github.com/openshift/library-go/pkg/operator/staticpod/controller/revision"
	"github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"
)

var (
	configMaps     = []revision.RevisionResource{{Name: "operand-pod"}, {Name: "config", Optional: true}}
	secrets        = []revisioncontroller.RevisionResource{{Name: "token"}}
	certConfigMaps = []installer.UnrevisionedResource{{Name: "ca"}}
	certSecrets    = []installer.UnrevisionedResource{{Name: "serving", Optional: true}}
)

// Operators pass callbacks as plain funcs, and may hold them under library-go's names.
var (
	_ revisioncontroller.PreconditionFunc   = quorum
	_ revisioncontroller.ReadinessCheckFunc = revisionReady
	_ installer.InstallerPodMutationFunc    = mutate
)

func quorum(context.Context) (bool, error)               { return true, nil }
func revisionReady(context.Context, int32) (bool, error) { return true, nil }

func mutate(*corev1.Pod, string, *operatorv1.StaticPodOperatorSpec, int32) error { return nil }

func controllers(
	operator v1helpers.StaticPodOperatorClient,
	kube kubernetes.Interface,
	namespaced v1helpers.KubeInformersForNamespaces,
	clusterScoped informers.SharedInformerFactory,
	config configinformers.SharedInformerFactory,
	recorder events.Recorder,
	versions status.VersionGetter,
) (manager.ControllerManager, error) {
	var isSingleNode func() (bool, bool, error) = common.NewIsSingleNodePlatformFn(config.Config().V1().Infrastructures())
	var builder staticpod.Builder = staticpod.NewBuilder(operator, kube, namespaced, clusterScoped, config, clock.RealClock{})
	return builder.
		WithEvents(recorder).
		WithRevisionedResources("operand", "operand", configMaps, secrets).
		WithUnrevisionedCerts("operand-certs", certConfigMaps, certSecrets).
		WithInstaller([]string{"operator", "installer"}).
		WithCustomInstaller([]string{"operator", "installer"}, mutate).
		WithPruning([]string{"operator", "prune"}, "operand-pod").
		WithVersioning("operand", versions).
		WithOperandPodLabelSelector(labels.Set{"app": "operand"}.AsSelector()).
		WithMinReadyDuration(30*time.Second).
		WithStartupMonitor(func() (bool, error) { return true, nil }).
		WithExtraNodeSelector(labels.Set{"node-role.kubernetes.io/arbiter": ""}.AsSelector()).
		WithPodDisruptionBudgetGuard("operator", "operand-operator", "8443", "readyz", new(policyv1.AlwaysAllow), func() (bool, bool, error) {
			singleNode, valid, err := isSingleNode()
			return !singleNode, valid, err
		}).
		WithRevisionControllerPrecondition(quorum).
		WithRevisionControllerReadinessCheck(revisionReady).
		ToControllers()
}

func save(data []byte) error { return staticpod.WriteFileAtomic(data, 0o600, "saved") }
