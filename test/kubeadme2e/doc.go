// Package kubeadme2e follows docs/kubeadm.md on a control plane that the real kubeadm wrote.
package kubeadme2e
