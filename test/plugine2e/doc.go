// Package plugine2e tests the built kubectl plugin on a real cluster, against a
// StaticPodSet and against an operator that is made with the Builder.
package plugine2e
