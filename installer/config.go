package installer

import (
	"context"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
)

// UnrevisionedResource names a ConfigMap or Secret that is kept current on
// each node with no revision.
type UnrevisionedResource = api.Resource

// An InstallerPodMutationFunc may change an installer pod just before it is
// created. An error keeps it from being created, and is retried.
type InstallerPodMutationFunc func(pod *corev1.Pod, nodeName string, operatorSpec *operatorv1.StaticPodOperatorSpec, revision int32) error

// A SwapCheck is asked just before a node's operand is stopped, unless that
// operand is already down. Nil allows the swap. An error's text is shown as the
// reason why the node waits, and the check is asked again a few seconds later.
// It has three seconds to answer.
type SwapCheck func(ctx context.Context, nodeName string, revision int32) error

// Config is how an operand is rolled out.
type Config struct {
	// Command runs the installer subcommand in the operator's image.
	Command []string
	// CertDir is where Certs go, below api.ResourceDir. Empty means that there are none.
	CertDir   string
	Certs     api.Inputs
	Policy    plan.Policy
	MutatePod InstallerPodMutationFunc
	SwapCheck SwapCheck
	// StartupMonitor, if it says yes, allows a revert across images.
	StartupMonitor func() (bool, error)
	// Turns, if set, is shared with other operands, which it knows by their pods' names.
	Turns *Turns
	// ManifestFile replaces the pod ConfigMap's name with ".yaml".
	ManifestFile string
	Foreign      api.Foreign
	NoNudge      bool
}
