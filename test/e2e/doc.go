// Package e2e tests rollouts, guards, certificates, and takeovers from library-go
// on real kubelets. Its verdicts come from probing the operands and reading the
// nodes' disks, not from the operator's own word.
//
// e2e_test.go lists the cases, which run side by side on nodes of their own.
package e2e
