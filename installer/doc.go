// Package installer rolls revisions out to nodes, one node at a time.
//
// Its controller turns cached objects into a plan.Snapshot, asks package plan
// for the next step, commits that step to the operator's resource, and only
// then starts, permits or removes installer pods.
package installer
