// Package certsyncpod is the cert-syncer subcommand: a sidecar in the operand's
// static pod that keeps unrevisioned certificates on disk as they are in the API.
//
// It needs no operator, no pod network and no restart, only its kubeconfig,
// with get, list and watch on the namespace's ConfigMaps and Secrets. So it
// renews the certificates of a cluster that was off until they expired.
package certsyncpod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/openshift/library-go/pkg/config/client"
	"github.com/openshift/library-go/pkg/controller/fileobserver"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/api"
)

const (
	commandName        = "cert-syncer"
	envNamespace       = "POD_NAMESPACE"
	kubeconfigInterval = 500 * time.Millisecond
	// A new CA changes every certificate at once, at a read and an event each.
	clientQPS, clientBurst = 50, 200
)

type options struct {
	kubeconfig, namespace, destination, serverName string
	inputs                                         api.Inputs
}

// NewCertSyncControllerCommand returns the cert-syncer subcommand. Pass the
// lists that the Builder's WithUnrevisionedCerts got.
//
// The command runs until it is signalled. It also ends, with status 0, when its
// kubeconfig changes, so that the kubelet restarts it with the new credential.
func NewCertSyncControllerCommand(configMaps, secrets []api.Resource) *cobra.Command {
	o := options{inputs: api.Inputs{ConfigMaps: configMaps, Secrets: secrets}}
	command := &cobra.Command{
		Use:   commandName,
		Short: "Keep a node's unrevisioned certificates as they are in the API",
		RunE: func(command *cobra.Command, _ []string) error {
			o.namespace = cmp.Or(o.namespace, os.Getenv(envNamespace))
			if err := o.validate(); err != nil {
				return err
			}
			command.SilenceUsage = true
			return o.run(command.Context())
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig file (default: the pod's service account)")
	flags.StringVarP(&o.namespace, "namespace", "n", "", "namespace of the certificates (default: $"+envNamespace+")")
	flags.StringVar(&o.destination, "destination-dir", "", "the node's certificate directory, as mounted here")
	flags.StringVar(&o.serverName, "tls-server-name-override", "", "name to ask the API server's certificate for")
	return command
}

func (o options) validate() error {
	var problems []error
	if o.namespace == "" {
		problems = append(problems, fmt.Errorf("--namespace or $%s is required", envNamespace))
	}
	if o.destination == "" {
		problems = append(problems, errors.New("--destination-dir is required"))
	}
	return errors.Join(problems...)
}

func (o options) run(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	// Before the kubeconfig is loaded, so that no change falls between the two.
	if err := o.stopOnNewKubeconfig(ctx, stop); err != nil {
		return err
	}
	core, err := o.client()
	if err != nil {
		return err
	}
	pod := &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: o.namespace, Name: os.Getenv(api.EnvPodName)}
	recorder := events.NewKubeRecorderWithOptions(core.Events(o.namespace),
		events.RecommendedClusterSingletonCorrelatorOptions(), commandName, pod, clock.RealClock{})
	defer recorder.Shutdown()

	s := syncer{client: core, namespace: o.namespace, dir: o.destination, recorder: recorder}
	return s.run(ctx, o.inputs)
}

func (o options) stopOnNewKubeconfig(ctx context.Context, stop func()) error {
	if o.kubeconfig == "" {
		return nil
	}
	loaded, err := os.ReadFile(o.kubeconfig)
	if err != nil {
		return err
	}
	observer, err := fileobserver.NewObserver(kubeconfigInterval)
	if err != nil {
		return err
	}
	observer.AddReactor(fileobserver.TerminateOnChangeReactor(stop), map[string][]byte{o.kubeconfig: loaded}, o.kubeconfig)
	go observer.Run(ctx.Done())
	return nil
}

func (o options) client() (corev1client.CoreV1Interface, error) {
	config, err := client.GetKubeConfigOrInClusterConfig(o.kubeconfig, nil)
	if err != nil {
		return nil, err
	}
	config.ServerName = cmp.Or(o.serverName, config.ServerName)
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.QPS, config.Burst = clientQPS, clientBurst
	return corev1client.NewForConfig(config)
}
