// Package bench measures Keelson on real clusters. It holds only benchmarks,
// which print Markdown for docs/performance.md:
//
//	make bench           beside library-go and the kubelet's floor, against the targets
//	make bench-operands  the same for kube-scheduler and etcd, and the largest revision
//	make bench-features  rotation, revert, repair, prune, failover and each command
//	make bench-scale     the usual size and ten times it, on simulated kubelets
//	make test-kubelets   the nudge, on the oldest and the newest kubelet
package bench
