// Package status turns what an operator's controllers find into the status
// that people and machines read, with few writes and no lost update.
//
// A sync returns a [Result]: its errors, what it waits for, when to run again
// and any further conditions. Its loop posts that to a [Board], which keeps the
// latest word of each ranked [Source] and never blocks. [Summarize] is the pure
// function from the Board to conditions. One [Publisher] writes the outcome.
//
//	var board status.Board
//	installer := board.Declare(status.Source{
//		Name:        "installer",
//		Degraded:    "InstallerControllerDegraded",
//		Progressing: "NodeInstallerProgressing",
//		Conditions:  []string{"StaticPodsAvailable"},
//	})
//	publisher := &status.Publisher{Board: &board, Resource: operatorcr.New(operatorClient, "my-operator")}
//	go publisher.Run(ctx)
//
//	result := status.Fail(err).
//		Merge(status.WaitForReady(status.Object{Kind: "Pod", Namespace: "etcd", Name: "etcd-a"})).
//		WithConditions(status.Condition("StaticPodsAvailable", true, "MembersServe", "2 of 3 nodes serve"))
//	installer.Report(result)
//
//	if result.Retry() {
//		queue.AddRateLimited(key)
//	}
//	if delay := result.Requeue(); delay > 0 {
//		queue.AddAfter(key, delay)
//	}
//
// This package depends on Kubernetes' libraries alone. Each of the others adds
// one thing:
//
//   - operatorcr publishes to an OpenShift operator's resource.
//   - customresource publishes to any resource with conditions.
//   - clusteroperator publishes ClusterOperators.
//   - metrics publishes Prometheus series.
//   - workload makes a Result from Deployments and DaemonSets.
//   - nodereport says which revision each node runs.
//   - statustest checks published status against the rules it must keep.
package status
