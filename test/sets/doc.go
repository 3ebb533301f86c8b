// Package sets runs the StaticPodSet operator and the kubectl plugin on a test cluster.
//
// The operator is a process in the hub, since no scheduler runs. It has the
// rights of its own ServiceAccount, as the manifests in deploy grant them.
package sets
