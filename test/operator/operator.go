package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/staticpod"
	"github.com/openshift/library-go/pkg/operator/staticpod/controller/common"
	"github.com/openshift/library-go/pkg/operator/staticpod/controller/installer"
	"github.com/openshift/library-go/pkg/operator/staticpod/controller/revision"
	"github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/test/internal/operatorclient"
	"github.com/keelson-project/keelson/test/operator/settings"
)

func runOperator(ctx context.Context, s settings.Settings) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	if err != nil {
		return err
	}
	operatorClient, operatorInformers, err := operatorclient.New(config, cmp.Or(s.Group, operatorv1.GroupName))
	if err != nil {
		return err
	}
	configClient := configclient.NewForConfigOrDie(config)
	configInformers := configinformers.NewSharedInformerFactory(configClient, 10*time.Minute)
	config.ContentType = runtime.ContentTypeProtobuf
	kubeClient := kubernetes.NewForConfigOrDie(config)
	kubeInformers := v1helpers.NewKubeInformersForNamespaces(kubeClient, "", s.Namespace)
	if len(s.Nodes) > 0 {
		seeOnly(s.Nodes, kubeInformers.InformersFor(""))
	}

	// As in library-go's controllercmd, events have a client, and so a rate limit, of their own.
	recorder := events.NewKubeRecorderWithOptions(kubernetes.NewForConfigOrDie(config).CoreV1().Events(s.Namespace),
		events.RecommendedClusterSingletonCorrelatorOptions(), s.Name+"-operator",
		&corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Namespace: s.Namespace, Name: s.Namespace}, clock.RealClock{})
	versions := status.NewVersionGetter()

	builder := staticpod.NewBuilder(operatorClient, kubeClient, kubeInformers, kubeInformers.InformersFor(""), configInformers, clock.RealClock{}).
		WithEvents(recorder)
	if builder, err = configure(builder, s, versions, configInformers); err != nil {
		return err
	}
	controllers, err := builder.ToControllers()
	if err != nil {
		return err
	}
	if s.ClusterOperator {
		controllers = controllers.WithController(status.NewClusterOperatorStatusController(s.Name, nil, configClient.ConfigV1(),
			configInformers.Config().V1().ClusterOperators(), operatorClient, versions, recorder, clock.RealClock{}), 1)
	}
	operatorInformers.Start(ctx.Done())
	configInformers.Start(ctx.Done())
	kubeInformers.Start(ctx.Done())
	controllers.Start(ctx)
	return nil
}

// seeOnly hides all other nodes. A factory keeps the first informer that it is given for a type.
func seeOnly(nodes []string, factory informers.SharedInformerFactory) {
	factory.InformerFor(&corev1.Node{}, func(client kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
		return coreinformers.NewFilteredNodeInformer(client, resync, cache.Indexers{}, func(options *metav1.ListOptions) {
			options.LabelSelector = corev1.LabelHostname + " in (" + strings.Join(nodes, ",") + ")"
		})
	})
}

func configure(builder staticpod.Builder, s settings.Settings, versions status.VersionGetter, configInformers configinformers.SharedInformerFactory) (staticpod.Builder, error) {
	program := filepath.Base(os.Args[0])
	builder = builder.
		WithInstaller([]string{program, "installer"}).
		WithRevisionedResources(s.Namespace, s.Name,
			convert[revision.RevisionResource](s.Revisioned.ConfigMaps), convert[revision.RevisionResource](s.Revisioned.Secrets)).
		WithOperandPodLabelSelector(labels.Set{"app": s.Name}.AsSelector())
	if s.Pruning && len(s.Revisioned.ConfigMaps) > 0 {
		builder = builder.WithPruning([]string{program, "prune"}, s.Revisioned.ConfigMaps[0].Name)
	}
	if s.Versioning {
		builder = builder.WithVersioning(s.Name, versions)
	}
	if s.CertDir != "" {
		builder = builder.WithUnrevisionedCerts(s.CertDir,
			convert[installer.UnrevisionedResource](s.Certs.ConfigMaps), convert[installer.UnrevisionedResource](s.Certs.Secrets))
	}
	if s.MinReady != nil {
		builder = builder.WithMinReadyDuration(*s.MinReady)
	}
	if s.StartupMonitor {
		builder = builder.WithStartupMonitor(func() (bool, error) { return true, nil })
	}
	if s.GuardPort != 0 {
		singleNode := common.NewIsSingleNodePlatformFn(configInformers.Config().V1().Infrastructures())
		builder = builder.WithPodDisruptionBudgetGuard(s.Namespace, s.Name+"-operator", strconv.Itoa(s.GuardPort), "readyz", nil,
			func() (create, known bool, err error) {
				single, known, err := singleNode()
				return !single, known, err
			})
	}
	if s.ExtraNodeSelector != "" {
		selector, err := labels.Parse(s.ExtraNodeSelector)
		if err != nil {
			return builder, err
		}
		builder = builder.WithExtraNodeSelector(selector)
	}
	return extraOptions(builder, s.Keelson)
}
