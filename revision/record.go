package revision

import (
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/api"
)

// record also notes how the revisions before have fared, which the nodes' entries will soon forget.
func (p proposal) record(nodes []operatorv1.NodeStatus) api.RevisionRecord {
	return api.RevisionRecord{
		Number: p.Number, Reason: p.reason, Inputs: p.Inputs, LastGood: lastGood(nodes),
		AfterFailure: slices.ContainsFunc(nodes, func(node operatorv1.NodeStatus) bool {
			return node.LastFailedRevision == p.Number-1 && node.CurrentRevision < p.Number-1 && node.LastFailedReason != api.InstallerFailed
		}),
	}
}

// lastGood returns the revision that most nodes have been confirmed on, and the older of two that tie.
func lastGood(nodes []operatorv1.NodeStatus) (best int32) {
	counts := map[int32]int{}
	for _, node := range nodes {
		if node.CurrentRevision != 0 {
			counts[node.CurrentRevision]++
		}
	}
	for revision, count := range counts {
		if count > counts[best] || count == counts[best] && revision < best {
			best = revision
		}
	}
	return best
}
