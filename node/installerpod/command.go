// Package installerpod is the installer command, which an operator runs in a
// pod on each node. It stages a revision, swaps it in when the operator permits,
// and then proves the new pod or returns to the last known good one.
package installerpod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/apiclient"
	"github.com/keelson-project/keelson/node/internal/evidence"
	"github.com/keelson-project/keelson/node/internal/store"
)

// NewInstaller returns the command "installer". It ends with ctx or on SIGTERM,
// and fails unless the revision was confirmed.
func NewInstaller(ctx context.Context) *cobra.Command {
	o := options{terminationLog: corev1.TerminationMessagePathDefault}
	cmd := &cobra.Command{
		Use:          "installer",
		Short:        "Install a revision of a static pod on this node",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(*cobra.Command, []string) error {
			ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
			defer stop()
			if o.idle {
				<-ctx.Done()
				return nil
			}
			o.podName, o.node, o.nodeIP = os.Getenv(api.EnvPodName), os.Getenv(api.EnvNodeName), os.Getenv(api.EnvNodeIP)
			in, err := o.connect()
			if err != nil {
				o.leave(failure(err))
				return err
			}
			return in.run(ctx)
		},
	}
	o.addFlags(cmd.Flags())
	return cmd
}

type options struct {
	store                        store.Store
	revision                     int32
	namespace, scope, digest     string
	inputs, certs                inputFlags
	certDir                      string
	kubeconfig                   string
	endpoints                    []string
	timeout                      time.Duration
	manifestFile, foreign, image string
	nudge, byName, idle          bool

	podName, node, nodeIP string
	terminationLog        string
}

type inputFlags struct{ configMaps, optionalConfigMaps, secrets, optionalSecrets []string }

func (f inputFlags) resources() api.Inputs {
	list := func(required, optional []string) (resources []api.Resource) {
		for _, name := range required {
			resources = append(resources, api.Resource{Name: name})
		}
		for _, name := range optional {
			resources = append(resources, api.Resource{Name: name, Optional: true})
		}
		return resources
	}
	return api.Inputs{ConfigMaps: list(f.configMaps, f.optionalConfigMaps), Secrets: list(f.secrets, f.optionalSecrets)}
}

func (o *options) addFlags(flags *pflag.FlagSet) {
	flags.Int32Var(&o.revision, api.FlagRevision, 0, "the revision to install")
	flags.StringVar(&o.digest, api.FlagDigest, "", "the digest that the revision must have")
	flags.StringVar(&o.namespace, api.FlagNamespace, "", "the namespace of the revision and of this pod")
	flags.StringVar(&o.scope, api.FlagScope, "", "the prefix of the revision's object names, if it has one")
	flags.StringVar(&o.store.Pod, api.FlagPod, "", "the ConfigMap that holds the pod")
	flags.StringVar(&o.store.ResourceDir, api.FlagResourceDir, api.ResourceDir, "the directory of revisions")
	flags.StringVar(&o.store.ManifestDir, api.FlagManifestDir, api.ManifestDir, "the kubelet's static pod directory")
	flags.StringVar(&o.manifestFile, api.FlagManifestFile, "", "the manifest's name in that directory (default: --"+api.FlagPod+" with .yaml)")
	flags.StringVar(&o.foreign, api.FlagForeign, "", "what to do with a manifest that lacks the scope's label: refuse or adopt (default: overwrite it)")
	flags.StringVar(&o.image, api.FlagImage, "", "this installer's image, for a startup monitor that names "+api.OperatorImage)
	flags.BoolVar(&o.byName, api.FlagFetchByName, false, "get each of the revision's objects, in place of listing them")
	flags.BoolVar(&o.nudge, api.FlagNudge, true, "wake the kubelet once the old pod has ended")
	flags.StringVar(&o.store.LockFile, api.FlagLockFile, "", "the node's lock (default: the operand's file in "+api.LockDir+")")
	flags.StringSliceVar(&o.inputs.configMaps, api.FlagConfigMaps, nil, "the revision's ConfigMaps")
	flags.StringSliceVar(&o.inputs.secrets, api.FlagSecrets, nil, "the revision's Secrets")
	flags.StringSliceVar(&o.inputs.optionalConfigMaps, api.FlagOptionalConfigMaps, nil, "ConfigMaps that the revision may lack")
	flags.StringSliceVar(&o.inputs.optionalSecrets, api.FlagOptionalSecrets, nil, "Secrets that the revision may lack")
	flags.StringVar(&o.certDir, api.FlagCertDir, "", "the directory of unrevisioned objects; without it none is written")
	flags.StringSliceVar(&o.certs.configMaps, api.FlagCertConfigMaps, nil, "unrevisioned ConfigMaps")
	flags.StringSliceVar(&o.certs.secrets, api.FlagCertSecrets, nil, "unrevisioned Secrets")
	flags.StringSliceVar(&o.certs.optionalConfigMaps, api.FlagOptionalCertConfigMaps, nil, "unrevisioned ConfigMaps that may be absent")
	flags.StringSliceVar(&o.certs.optionalSecrets, api.FlagOptionalCertSecrets, nil, "unrevisioned Secrets that may be absent")
	flags.StringSliceVar(&o.endpoints, api.FlagAPIEndpoints, nil, "API servers to try beside the service address, as host:port")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "a kubeconfig to use in place of the pod's service account")
	flags.DurationVar(&o.timeout, "timeout-duration", 2*time.Minute, "how long to try to fetch the revision")
	flags.BoolVar(&o.idle, api.FlagIdle, false, "do nothing until signalled, as a guard pod's process")
	flags.Lookup(api.FlagIdle).Hidden = true
}

func (o options) validate() error {
	var problems []error
	require := func(given bool, what string) {
		if !given {
			problems = append(problems, fmt.Errorf("%s is required", what))
		}
	}
	require(o.revision > 0, "a positive --"+api.FlagRevision)
	require(o.digest != "", "--"+api.FlagDigest)
	require(o.namespace != "", "--"+api.FlagNamespace)
	require(len(o.inputs.configMaps) > 0, "--"+api.FlagConfigMaps)
	require(o.timeout > 0, "a positive --timeout-duration")
	require(o.podName != "", "$"+api.EnvPodName)
	require(o.node != "", "$"+api.EnvNodeName)
	require(o.foreign == "" || o.scope != "", "with --"+api.FlagForeign+", --"+api.FlagScope)
	if !slices.Contains([]api.Foreign{"", api.ForeignRefuse, api.ForeignAdopt}, api.Foreign(o.foreign)) {
		problems = append(problems, fmt.Errorf("--%s is %q: want %s or %s", api.FlagForeign, o.foreign, api.ForeignRefuse, api.ForeignAdopt))
	}
	if err := o.store.Validate(); err != nil {
		problems = append(problems, fmt.Errorf("--%s or --%s: %w", api.FlagPod, api.FlagManifestFile, err))
	}
	return errors.Join(problems...)
}

func (o options) claim() store.Claim {
	claim := store.Claim{File: cmp.Or(o.manifestFile, o.store.Pod+".yaml"), Adopt: api.Foreign(o.foreign) == api.ForeignAdopt}
	if o.foreign != "" {
		claim.Scope = api.Scope(o.scope)
	}
	return claim
}

func (o options) connect() (*installer, error) {
	o.store.Claim = o.claim()
	if err := o.validate(); err != nil {
		return nil, err
	}
	config, err := o.restConfig()
	if err != nil {
		return nil, err
	}
	client, err := apiclient.New(config, o.endpoints)
	if err != nil {
		return nil, err
	}
	self := types.NamespacedName{Namespace: o.namespace, Name: o.podName}
	return &installer{
		options: o, client: client, clock: bootTime, attendance: api.AttendanceTimeout,
		logs: evidence.Logs{Dir: api.PodLogDir, Node: o.node, Self: self},
	}, nil
}

func (o options) restConfig() (*rest.Config, error) {
	if o.kubeconfig != "" {
		return clientcmd.BuildConfigFromFlags("", o.kubeconfig)
	}
	return rest.InClusterConfig()
}
