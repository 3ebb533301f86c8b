package e2e_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status/statustest"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

// recordClusterOperator returns a function that gives each status the ClusterOperator has had.
func recordClusterOperator(t *testing.T, o *harness.Operand) func() []statustest.Status {
	t.Helper()
	watcher, err := o.Env.Configs.ClusterOperators().Watch(t.Context(), metav1.SingleObject(metav1.ObjectMeta{Name: o.Name, ResourceVersion: "0"}))
	must.Succeed(t, err)
	var history []statustest.Status
	return func() []statustest.Status {
		for {
			select {
			case event := <-watcher.ResultChan():
				co, ok := event.Object.(*configv1.ClusterOperator)
				if !ok {
					t.Fatalf("the watch ended with %+v", event)
				}
				if len(co.Status.Conditions) > 0 {
					history = append(history, statustest.OfClusterOperator(&co.Status))
				}
			case <-time.After(50 * time.Millisecond):
				return history
			}
		}
	}
}

func shows(s statustest.Status, conditionType configv1.ClusterStatusConditionType, status metav1.ConditionStatus) bool {
	return slices.ContainsFunc(s.Conditions, func(c metav1.Condition) bool { return c.Type == string(conditionType) && c.Status == status })
}

func defaultsRollOneNodeAtATimeAndThenFallSilent(t *testing.T, env *harness.Env) {
	const raw = "REVISION NODE_NAME \x00\xff"
	o := env.Deploy(t, harness.Spec{Secrets: map[string]harness.Data{"raw": {"bytes": raw}}})
	o.Settings.ClusterOperator = true
	clusterOperator := recordClusterOperator(t, o)
	latest := func(conditionType configv1.ClusterStatusConditionType, status metav1.ConditionStatus) func() bool {
		return func() bool {
			history := clusterOperator()
			return len(history) > 0 && shows(history[len(history)-1], conditionType, status)
		}
	}
	operator := o.Run(harness.Keelson)
	o.AwaitRevision(1)
	o.Eventually("the ClusterOperator has versions", func() bool {
		return latest(configv1.OperatorProgressing, metav1.ConditionFalse)() && len(clusterOperator()[len(clusterOperator())-1].Versions) == 2
	})
	before, prober := len(clusterOperator()), o.Probe()

	// Two edits a second apart, of which one is to binaryData alone.
	o.SetConfig(operand.Config{Value: "second"})
	time.Sleep(time.Second)
	cm, err := env.Client.CoreV1().ConfigMaps(o.Namespace).Get(t.Context(), "configmap-3", metav1.GetOptions{})
	must.Succeed(t, err)
	cm.BinaryData = map[string][]byte{"bytes": []byte(raw)}
	_, err = env.Client.CoreV1().ConfigMaps(o.Namespace).Update(t.Context(), cm, metav1.UpdateOptions{})
	must.Succeed(t, err)
	o.AwaitRevision(2)
	awaitOnlyOperands(o)
	awaitHealthy(o)

	wantBoots(t, prober, env.Nodes, 1, 2)
	wantMostDown(t, prober, 1)
	wantNeverDegraded(t, o)
	for _, node := range env.Nodes {
		files := o.Files(node)
		for _, path := range []string{"/secrets/raw/bytes", "/configmaps/configmap-3/bytes"} {
			if got := files[operand.RevisionDir+path]; !bytes.Equal(got, []byte(raw)) {
				t.Errorf("%s has %q in %s", node.Name, got, path)
			}
		}
	}
	o.Eventually("the ClusterOperator has stopped progressing", latest(configv1.OperatorProgressing, metav1.ConditionFalse))
	rolling := clusterOperator()[before:]
	if !slices.ContainsFunc(rolling, func(s statustest.Status) bool { return shows(s, configv1.OperatorProgressing, metav1.ConditionTrue) }) {
		t.Error("the ClusterOperator never showed the rollout")
	}
	for _, s := range rolling {
		if !shows(s, configv1.OperatorAvailable, metav1.ConditionTrue) || !shows(s, configv1.OperatorDegraded, metav1.ConditionFalse) {
			t.Errorf("the ClusterOperator showed %+v", s.Conditions)
		}
	}

	time.Sleep(6 * time.Second) // for the last coalesced write
	idle := time.Now()
	time.Sleep(stillness)
	for _, request := range operator.Requests(idle) {
		if request.Verb != "watch" {
			t.Errorf("an idle operator made a request: %s %s", request.Verb, request.RequestURI)
		}
	}

	// With no repair, lost manifests are reported and left alone.
	lost := time.Now()
	for _, node := range env.Nodes {
		must.Succeed(t, os.Remove(o.ManifestPath(node)))
	}
	o.Eventually("the ClusterOperator is unavailable", latest(configv1.OperatorAvailable, metav1.ConditionFalse))
	t.Logf("unavailable after %s", time.Since(lost).Round(100*time.Millisecond))
	awaitCondition(o, api.StaticPodsDegraded, append(harness.Names(env.Nodes), "missing")...)
	awaitOnlyOperands(o)
	for _, node := range env.Nodes {
		if _, err := os.Stat(o.ManifestPath(node)); !os.IsNotExist(err) {
			t.Errorf("the manifest on %s was put back: %v", node.Name, err)
		}
	}
}

func killingTheOperatorRestartsNothingTwiceAndOldRevisionsGo(t *testing.T, env *harness.Env) {
	o, operator := installed(t, env, harness.Spec{})
	o.EditSpec(func(spec *operatorv1.StaticPodOperatorSpec) {
		spec.SucceededRevisionLimit, spec.FailedRevisionLimit = 1, 1
	})
	prober, random, kills := o.Probe(), rand.New(rand.NewPCG(1, 2)), 0
	for revision := int32(2); revision <= 3; revision++ {
		o.SetConfig(operand.Config{Value: api.FormatRevision(revision)})
		// Each step of the rollout is followed by a few short lives, and then by one that sees the next.
		for seen := o.Status(); !seen.At(revision, harness.Names(env.Nodes)...); {
			for range 3 {
				time.Sleep(time.Duration(random.IntN(700)) * time.Millisecond)
				operator, kills = operator.Restart(), kills+1
			}
			seen = o.AwaitStatus("the rollout moves", func(s harness.Status) bool {
				return s.LatestAvailableRevision != seen.LatestAvailableRevision || !reflect.DeepEqual(s.NodeStatuses, seen.NodeStatuses)
			})
		}
	}
	t.Logf("the operator was killed %d times", kills)
	wantBoots(t, prober, env.Nodes, 1, 2, 3)
	wantMostDown(t, prober, 1)

	o.Eventually("only revision 3 is left, in the API and on the disks", func() bool {
		configMaps, err := o.Env.Client.CoreV1().ConfigMaps(o.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: api.LabelControllerInstance})
		must.Succeed(t, err)
		secrets, err := o.Env.Client.CoreV1().Secrets(o.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: api.LabelControllerInstance})
		must.Succeed(t, err)
		return len(configMaps.Items) == 11 && len(secrets.Items) == 5 && !slices.ContainsFunc(env.Nodes, func(node *cluster.Node) bool {
			return !slices.Equal(revisionsOn(o, node, 3), []int32{3})
		})
	})
	awaitOnlyOperands(o)
	wantNeverDegraded(t, o)
}

func revisionsOn(o *harness.Operand, node *cluster.Node, latest int32) (present []int32) {
	for revision := int32(1); revision <= latest; revision++ {
		if _, err := os.Stat(o.RevisionPath(node, revision)); err == nil {
			present = append(present, revision)
		}
	}
	return present
}

func rolloutNeedsNeitherThePodNetworkNorTheServiceAddressNorWideRights(t *testing.T, env *harness.Env) {
	o, _ := installed(t, env, harness.Spec{})
	for _, node := range env.Nodes {
		must.Succeed(t, node.SetNetworkFaults(t.Context(), cluster.NetworkFaults{ServiceAddress: true, PodNetwork: true}))
	}
	prober := o.Probe()
	o.EditPod(func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = harness.OtherOperandImage })
	o.AwaitRevision(2)
	wantBoots(t, prober, env.Nodes, 1, 2)
	wantMostDown(t, prober, 1)
	wantNeverDegraded(t, o)

	for attributes, want := range map[authorizationv1.ResourceAttributes]bool{
		{Verb: "get", Resource: "secrets", Namespace: o.Namespace}:                                      true,
		{Verb: "get", Resource: "secrets", Namespace: metav1.NamespaceSystem}:                           false,
		{Verb: "update", Resource: "secrets", Namespace: o.Namespace}:                                   false,
		{Verb: "create", Resource: "pods", Namespace: o.Namespace}:                                      false,
		{Verb: "create", Group: "rbac.authorization.k8s.io", Resource: "roles", Namespace: o.Namespace}: false,
	} {
		review, err := o.Env.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: "system:serviceaccount:" + o.Namespace + ":installer-sa", ResourceAttributes: &attributes},
		}, metav1.CreateOptions{})
		must.Succeed(t, err)
		if review.Status.Allowed != want {
			t.Errorf("an installer may %s %s in %s: %t", attributes.Verb, attributes.Resource, attributes.Namespace, review.Status.Allowed)
		}
	}
}
