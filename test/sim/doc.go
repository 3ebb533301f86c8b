// Package sim runs the real planner, retention rule and status code against a
// model of an API server, kubelets and installers, under random faults. A run
// is a pure function of its seed.
//
// After each step it checks that no swap broke the gate's rule, that at most
// one node has a target, that nothing in use was pruned, that each manifest has
// its files, and that the status keeps its invariants. Once the faults stop it
// checks that every node serves the latest revision, and that all is quiet.
package sim
