// Package api declares each name, label, annotation and message that Keelson
// puts in the Kubernetes API or on a node. The operator and the programs on
// the nodes agree through this package alone.
package api
