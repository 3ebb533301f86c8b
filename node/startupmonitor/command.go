// Package startupmonitor is the startup-monitor command and its pod template.
//
// The monitor is a static pod that comes with a revision. It watches the operand
// start, and puts the last known good revision back if it fails. It needs no API
// and outlives a reboot, so it suits an operand that carries the API on a single
// node. When it has decided it removes its own manifest.
//
// Add New's command to the operator's binary, and store a Template under its Key
// in the ConfigMap that holds the pod.
package startupmonitor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	operatorclientv1 "github.com/openshift/client-go/operator/clientset/versioned/typed/operator/v1"
	"github.com/spf13/cobra"
	"gopkg.in/natefinch/lumberjack.v2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/store"
)

// A ReadinessChecker is an operator's own test of its operand. It is asked once
// a second. The reason and message of its last answer explain a fallback; an
// error counts for nothing either way.
type ReadinessChecker interface {
	IsReady(ctx context.Context, revision int) (ready bool, reason, message string, err error)
}

// WantsRestConfig is a ReadinessChecker that is given the --kubeconfig before its first check.
type WantsRestConfig interface {
	SetRestConfig(*rest.Config)
}

// WantsNodeName is a ReadinessChecker that is given the node's name before its first check.
type WantsNodeName interface {
	SetNodeName(string)
}

const (
	flagTarget      = "target-name"
	flagNode        = "node-name"
	flagManifestDir = "manifests-dir"
	flagTimeout     = "fallback-timeout-duration"
	flagLockFile    = "installer-lock-file"
	flagKubeconfig  = "kubeconfig"
	flagLogFile     = "log-file-path"
)

// NewCommand is New with library-go's signature. It makes no KubeAPIServer
// client, since the operator alone writes a node's current revision.
func NewCommand(check ReadinessChecker, _ func(*rest.Config) (operatorclientv1.KubeAPIServerInterface, error)) *cobra.Command {
	return New(check)
}

// New returns the command "startup-monitor". With a nil check it judges the
// operand by its own HTTP or TCP probes, for which its pod must be a Template's.
func New(check ReadinessChecker) *cobra.Command {
	m := monitor{check: check, podLogDir: api.PodLogDir}
	var target, kubeconfig, logFile string
	cmd := &cobra.Command{
		Use:          "startup-monitor",
		Short:        "Watch a revision start, and fall back to the last known good one if it fails",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m.store, m.nodeIP = locate(m.store, target), os.Getenv(api.EnvNodeIP)
			if err := errors.Join(m.validate(), m.introduce(kubeconfig)); err != nil {
				return err
			}
			if logFile != "" {
				klog.SetOutput(&lumberjack.Logger{Filename: logFile, MaxSize: 5, MaxBackups: 2, MaxAge: 28})
				klog.LogToStderr(false)
				defer klog.Flush()
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt)
			defer stop()
			return m.run(ctx)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&target, flagTarget, "", "the operand's name in its file names")
	flags.StringVar(&m.node, flagNode, "", "this node's name")
	flags.Int32Var(&m.revision, api.FlagRevision, 0, "the revision to watch")
	flags.StringVar(&m.store.ResourceDir, api.FlagResourceDir, "", "the directory of revisions")
	flags.StringVar(&m.store.ManifestDir, flagManifestDir, "", "the kubelet's static pod directory")
	flags.StringVar(&m.store.LockFile, flagLockFile, "", "the node's lock (default: the operand's file in "+api.LockDir+")")
	flags.DurationVar(&m.timeout, flagTimeout, 33*time.Second, "how long the new pod may stay unready, unless its probes allow longer")
	flags.StringVar(&kubeconfig, flagKubeconfig, "", "the kubeconfig for a readiness checker that wants one")
	flags.StringVar(&logFile, flagLogFile, "", "a file to log to, which is rotated")
	for _, name := range []string{flagTarget, flagNode, api.FlagRevision, api.FlagResourceDir, flagManifestDir} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}

// locate inverts api.Target, which two ConfigMap names share.
func locate(s store.Store, target string) store.Store {
	if s.Pod = target + "-pod"; s.Manifest() != nil {
		return s
	}
	plain := s
	if plain.Pod = target; plain.Manifest() != nil {
		return plain
	}
	return s
}

func (m monitor) validate() error {
	if m.timeout <= 0 || m.revision <= 0 {
		return fmt.Errorf("--%s and --%s must be positive", flagTimeout, api.FlagRevision)
	}
	return m.store.Validate()
}

func (m monitor) introduce(kubeconfig string) error {
	if wants, ok := m.check.(WantsNodeName); ok {
		wants.SetNodeName(m.node)
	}
	if wants, ok := m.check.(WantsRestConfig); ok {
		config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
		if err != nil {
			return fmt.Errorf("--%s: %w", flagKubeconfig, err)
		}
		wants.SetRestConfig(config)
	}
	return nil
}
