package api

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// A Scope keeps apart the objects of several operands in one namespace. The
// empty Scope gives library-go's names and labels.
type Scope string

const revisionStatus = "revision-status"

// RevisionStatus names the ConfigMap that stands for a revision and owns its copies.
func (s Scope) RevisionStatus(revision int32) string { return s.Copy(revisionStatus, revision) }

// ParseRevisionStatus is the inverse of RevisionStatus.
func (s Scope) ParseRevisionStatus(name string) (revision int32, ok bool) {
	return ParseNumbered(s.qualify(revisionStatus), name)
}

// ScopeOfRevisionStatus returns the only Scope whose ParseRevisionStatus could accept a name.
func ScopeOfRevisionStatus(name string) (scope Scope, found bool) {
	at := strings.LastIndex(name, revisionStatus+"-")
	return Scope(strings.TrimSuffix(name[:max(at, 0)], "-")), at >= 0
}

// Copy names a revision's copy of a ConfigMap or Secret.
func (s Scope) Copy(input string, revision int32) string {
	return Numbered(s.qualify(input), revision)
}

// InstallerPod names the installer of a revision on a node. Retry is 0 at first.
func (s Scope) InstallerPod(revision int32, retry int, node string) string {
	if retry == 0 {
		return s.podName(fmt.Sprintf("installer-%d-%s", revision, node))
	}
	return s.podName(fmt.Sprintf("installer-%d-retry-%d-%s", revision, retry, node))
}

// ParseInstallerPod returns the revision in an installer pod's name.
func (s Scope) ParseInstallerPod(name string) (revision int32, ok bool) {
	rest, ok := strings.CutPrefix(name, s.qualify("installer-"))
	if !ok {
		return 0, false
	}
	number, _, _ := strings.Cut(rest, "-")
	return ParseRevision(number)
}

// PrunerPod names the pod that prunes a node's disk while a revision is the latest.
func (s Scope) PrunerPod(revision int32, node string) string {
	return s.podName(fmt.Sprintf("revision-pruner-%d-%s", revision, node))
}

// RemoverPod names the pod that takes a deleted StaticPodSet's files off a node.
func (s Scope) RemoverPod(node string) string { return s.podName("remover-" + node) }

// InstallerAccount names the installers' ServiceAccount, Role and RoleBinding.
func (s Scope) InstallerAccount() string { return s.qualify("installer-sa") }

// GuardAccount names the guards' ServiceAccount.
func (s Scope) GuardAccount() string { return s.qualify("guard-sa") }

// Labels returns the labels of this scope's pods of one kind.
func (s Scope) Labels(app App) labels.Set { return s.with(LabelApp, string(app)) }

// RevisionLabels returns the labels by which a revision's copies are listed.
func (s Scope) RevisionLabels(revision int32) labels.Set {
	return s.with(LabelRevisionOf, FormatRevision(revision))
}

// Holds reports whether an object with these labels is a pod of this scope and kind.
func (s Scope) Holds(app App, objectLabels map[string]string) bool {
	return objectLabels[LabelApp] == string(app) && objectLabels[LabelScope] == string(s)
}

// Set returns the label that each of this scope's objects has. The empty Scope has none.
func (s Scope) Set() labels.Set {
	if s == "" {
		return nil
	}
	return labels.Set{LabelScope: string(s)}
}

func (s Scope) with(key, value string) labels.Set {
	return labels.Merge(s.Set(), labels.Set{key: value})
}

func (s Scope) qualify(name string) string {
	if s == "" {
		return name
	}
	return string(s) + "-" + name
}

// podName shortens a name that a long node name would make invalid.
func (s Scope) podName(name string) string {
	name = s.qualify(name)
	if len(name) <= validation.DNS1123SubdomainMaxLength {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := hex.EncodeToString(sum[:8])
	return name[:validation.DNS1123SubdomainMaxLength-len(suffix)] + suffix
}

// MirrorPod names the kubelet's mirror of a static pod.
func MirrorPod(pod, node string) string { return pod + "-" + strings.ToLower(node) }

// StartupMonitorPod names the static pod that watches over an operand's start.
func StartupMonitorPod(pod string) string { return pod + "-startup-monitor" }

// GuardPod names the guard of a static pod on a node.
func GuardPod(pod, node string) string { return pod + "-guard-" + node }

// GuardBudget names the PodDisruptionBudget over a static pod's guards.
func GuardBudget(pod string) string { return pod + "-guard-pdb" }

// ClusterAdminBinding names the ClusterRoleBinding that library-go gives its installers.
func ClusterAdminBinding(namespace string) string {
	return "system:openshift:operator:" + namespace + "-installer"
}

// Numbered joins a name and a revision, as in API objects and node directories.
func Numbered(base string, revision int32) string { return base + "-" + FormatRevision(revision) }

// ParseNumbered is the inverse of Numbered.
func ParseNumbered(base, name string) (revision int32, ok bool) {
	number, ok := strings.CutPrefix(name, base+"-")
	if !ok {
		return 0, false
	}
	return ParseRevision(number)
}

// FormatRevision writes a revision as it stands in names and labels.
func FormatRevision(revision int32) string { return strconv.Itoa(int(revision)) }

// ParseRevision accepts only what FormatRevision writes for a revision above zero.
func ParseRevision(text string) (revision int32, ok bool) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 || FormatRevision(int32(n)) != text {
		return 0, false
	}
	return int32(n), true
}
