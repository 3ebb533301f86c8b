package e2e_test

import (
	"os"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/harness"
)

// useDocumentedRights has the operator and the cert-syncer run with the roles on
// the migration page, each of which is named after its user.
func (s *scenario) useDocumentedRights() {
	s.t.Helper()
	page, err := os.ReadFile("../../docs/migration.md")
	must.Succeed(s.t, err)
	_, block, _ := strings.Cut(string(page), "```yaml\n")
	block, _, _ = strings.Cut(block, "```")
	block = strings.NewReplacer("OPERAND_NAMESPACE", s.Namespace, "[operator.openshift.io]", "["+s.Env.Group+"]").Replace(block)
	for manifest := range strings.SplitSeq(block, "---\n") {
		var role rbacv1.Role
		must.Succeed(s.t, yaml.UnmarshalStrict([]byte(manifest), &role))
		must.Succeed(s.t, s.Env.Apply(s.ctx(), manifest))
		kind := strings.ToLower(role.Kind)
		s.kubectl("create", kind+"binding", s.Namespace+"-"+role.Name, "--namespace="+role.Namespace, "--"+kind+"="+role.Name, "--user="+role.Name)
	}
	operator, err := s.Env.KubeconfigFile("operator")
	must.Succeed(s.t, err)
	s.env = []string{"KUBECONFIG=" + operator}
	syncer, err := s.Env.Kubeconfig("cert-syncer")
	must.Succeed(s.t, err)
	s.SetSecret("cert-syncer-kubeconfig", harness.Data{"kubeconfig": string(syncer)})
}
