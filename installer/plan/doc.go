// Package plan decides a rollout. It has no network, disk or clock: Decide
// turns a Snapshot into a Decision, and the caller commits the Decision's node
// statuses before it acts on the rest.
//
// A member is one node's share of the operand. It is doubtful when it is not
// known to be serving, and down only when its own node says so. A member may
// be stopped when no other is doubtful, or when enough others serve. Only a
// member that is down is exempt.
package plan
