// Package cluster runs a real Kubernetes cluster on one Linux machine, with no
// Docker, systemd or registry. It needs root.
//
// etcd, the API server and the controller manager run in the hub, a network
// namespace with no route out. Each [Node] is a kubelet and containerd in
// namespaces and cgroups of its own. No scheduler runs. The calling process
// stays outside, and reaches in through [Cluster.Config] and [Cluster.Dial].
//
// A machine runs one cluster at a time: [Start] waits for its turn. However the
// calling process ends, the cluster ends with it and its state is removed.
package cluster
