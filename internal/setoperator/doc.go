// Package setoperator is the stand-alone operator. It runs the library's own
// controllers for each StaticPodSet, and holds no rollout logic.
//
// A change to a set's template reaches its controllers as a new input. Any
// other change restarts them, which they take as they would an operator's restart.
package setoperator
