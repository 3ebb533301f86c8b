// Package statuse2e tests and measures package status against a real API
// server, the real CRDs and real kubelets.
package statuse2e
