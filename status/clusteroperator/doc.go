// Package clusteroperator publishes OpenShift ClusterOperators.
//
// A [Monitor] is a status.Destination. It keeps each of its ClusterOperators
// in existence and equal to what its mutators make of it, and idles on a
// cluster without that API. Three things feed it, alone or together:
//
//   - the Publisher's Summary, for the ClusterOperator named in [Options];
//   - any [Mutator], through [Monitor.Send];
//   - the ready-made senders [Outcomes] and [CSVs].
//
// A ClusterOperator must have one writer. An operator that runs library-go's
// ClusterOperator status controller uses only [Versions] from this package.
package clusteroperator
