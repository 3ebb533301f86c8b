package sete2e

import (
	"os"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
)

// confineInstallers holds two installers on their nodes, and acts with the first one's token.
func confineInstallers(s scene) {
	const scope = api.Scope("confined")
	ctx, admin, set := s.Context(), s.rig.Client.CoreV1(), s.newSet(string(scope))
	for _, node := range s.nodes {
		must.Succeed(s, os.MkdirAll(node.Path(api.ResourceDir), 0o755))
		must.Succeed(s, os.WriteFile(node.Path(api.ResourceDir, api.HoldFile(set.Name)), nil, 0o600))
	}
	_, err := admin.Secrets(metav1.NamespaceSystem).Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "unrelated"}}, metav1.CreateOptions{})
	must.Succeed(s, err)
	s.rig.ApplySet(s, set)
	for _, node := range s.nodes {
		s.awaitWait(set.Name, node, api.HoldFile(set.Name))
	}
	own, other := scope.InstallerPod(1, 0, s.nodes[0].Name), scope.InstallerPod(1, 0, s.nodes[1].Name)
	token, err := admin.ServiceAccounts(metav1.NamespaceSystem).CreateToken(ctx, scope.InstallerAccount(), &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: own}},
	}, metav1.CreateOptions{})
	must.Succeed(s, err)
	config := rest.AnonymousClientConfig(s.rig.Config)
	config.BearerToken = token.Status.Token
	installer := kubernetes.NewForConfigOrDie(config).CoreV1()

	patch := func(pod, body string) error {
		_, err := installer.Pods(metav1.NamespaceSystem).Patch(ctx, pod, types.StrategicMergePatchType, []byte(body), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	const annotate = `{"metadata": {"annotations": {"a": "b"}}}`
	must.Succeed(s, patch(own, annotate))
	_, getErr := installer.Secrets(metav1.NamespaceSystem).Get(ctx, "unrelated", metav1.GetOptions{})
	_, listErr := installer.Secrets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
	for what, err := range map[string]error{
		"reading another Secret":          getErr,
		"listing Secrets":                 listErr,
		"annotating an unrelated pod":     patch("unrelated", annotate),
		"annotating another node's pod":   patch(other, annotate),
		"changing its own pod's image":    patch(own, `{"spec": {"containers": [{"name": "installer", "image": "other:1"}]}}`),
		"taking its own pod's label away": patch(own, `{"metadata": {"labels": {"keelson.dev/scope": null}}}`),
	} {
		if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
			s.Errorf("%s gave %v, want a refusal", what, err)
		}
	}

	for _, node := range s.nodes {
		must.Succeed(s, os.Remove(node.Path(api.ResourceDir, api.HoldFile(set.Name))))
	}
	s.rig.AwaitRevision(s, set.Name, 1)
}
