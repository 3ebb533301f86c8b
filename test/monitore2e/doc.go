// Package monitore2e tests falling back on a real kubelet, where the operand is
// the cluster's only API server.
package monitore2e
