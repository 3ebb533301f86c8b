// Package e2e tests rollouts on real kubelets. Its verdicts come from probing
// the operands and reading the nodes' disks, not from the operator's own word.
//
// The files named with_ need clusters of their own, and so sort after those that share one.
package e2e
