// Package e2e tests rollouts on real kubelets. Its verdicts come from probing
// the operands and reading the nodes' disks, not from the operator's own word.
package e2e
