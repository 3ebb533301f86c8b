package api

import "strings"

// Directories on a node.
const (
	// ResourceDir holds each revision's files and the certificates.
	ResourceDir = "/etc/kubernetes/static-pod-resources"
	// ManifestDir is the kubelet's static pod path.
	ManifestDir = "/etc/kubernetes/manifests"
	// LockDir holds the lock that every writer of an operand's manifest takes.
	LockDir = "/var/lock"
	// PodLogDir is where the kubelet records each start of a container.
	PodLogDir = "/var/log/pods"
)

// Keys of the ConfigMap that holds the pod.
const (
	// PodKey holds the operand's manifest.
	PodKey = "pod.yaml"
	// ExtraPodSuffix ends each key that holds a further manifest.
	ExtraPodSuffix = "-pod.yaml"
	// MonitorPodSuffix ends the key that holds the startup monitor's manifest.
	MonitorPodSuffix = "-startup-monitor" + ExtraPodSuffix
)

// Target is the stem of an operand's file names on a node, given the name of
// the ConfigMap that holds its pod.
func Target(podConfigMap string) string { return strings.TrimSuffix(podConfigMap, "-pod") }

// VolumesDir, in a revision's directory, holds a directory for each configMap and secret volume.
const VolumesDir = "volumes"

// LockFile names a target's lock in LockDir.
func LockFile(target string) string { return target + "-installer.lock" }

// LastKnownGoodLink names the link, in ResourceDir, to a target's last proven manifest.
func LastKnownGoodLink(target string) string { return target + "-last-known-good" }

// HoldFile names the file, in ResourceDir, that stops every write for a target
// on that node. It never starts with the prefix of a revision's directory.
func HoldFile(target string) string { return "hold-" + target }
