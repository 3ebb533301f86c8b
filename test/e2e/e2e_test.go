package e2e_test

import (
	"testing"

	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/etcd"
	"github.com/keelson-project/keelson/test/harness"
)

func TestWithOpenShiftAPIs(t *testing.T) {
	harness.RunTogether(t, harness.Options{
		// More would save little, as the first case alone takes four minutes.
		Nodes: 11, Builds: []harness.Build{harness.Keelson, harness.LibraryGo}, Images: []cluster.Image{etcd.Image()},
		// library-go's guards ask for user namespaces, which the nodes' containerd may lack.
		APIServerFlags: []string{"--feature-gates=UserNamespacesSupport=false"},
	}, []harness.Case{
		// library-go takes most of a minute for each node.
		{Nodes: 2, Test: takeoverAndHandBackInMidRolloutFinishIt},
		{Nodes: 1, Test: takeoverAndHandBackAtRestDisturbNothing},
		{Nodes: 3, Test: etcdRecoversFromLostManifestsAndFromExpiredPeerCertificates},
		{Nodes: 3, Test: aBadRevisionTouchesOneNodeWhichGoesBack},
		{Nodes: 3, Test: killingTheOperatorRestartsNothingTwiceAndOldRevisionsGo},
		{Nodes: 3, Test: defaultsRollOneNodeAtATimeAndThenFallSilent},
		{Nodes: 3, Test: nothingIsStoppedWhileAPeerIsDeadNotEvenADrainedMember},
		{Nodes: 3, Test: etcdKeepsEveryAcknowledgedWriteThroughARotationAndARollout},
		{Nodes: 3, Test: anEditedManifestTakesEffectAndIsReportedAndRepairRestoresWhatIsLost},
		{Nodes: 3, Test: badInputTouchesNoNode},
		{Nodes: 3, Test: aVetoAndAHoldFileEachStopARolloutWhichThenResumes},
		{Nodes: 3, Test: aFailingPeerGoesFirstAndTheRolloutEndsWhenItRecovers},
		{Nodes: 3, Test: rolloutNeedsNeitherThePodNetworkNorTheServiceAddressNorWideRights},
		{Nodes: 3, Test: nodesThatLeaveAndRejoinAndRequestedChecksRestartNothing},
		{Nodes: 1, Test: withoutTheNudgeARolloutLeavesTheMirrorPodAloneAndIsStillRight},
	}...)
}

func TestOnPlainKubernetes(t *testing.T) {
	harness.RunTogether(t, harness.Options{Nodes: 8, PlainKubernetes: true}, []harness.Case{
		{Nodes: 5, Test: oneDeadNodeInFiveBlocksNothingAndCatchesUp},
		{Nodes: 3, Test: guardsAndCertificatesAtRest},
	}...)
}
