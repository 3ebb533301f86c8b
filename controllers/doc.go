// Package controllers holds the small controllers that stand around a rollout:
// nodes, pruning, versioning, the installer's access and the startup monitor's
// conditions. Each observes caches, decides in a pure function, acts, and
// returns a status.Result. Package loop runs them, and package operand holds
// what they share. Operators get all of them from the Builder in staticpod.
package controllers
