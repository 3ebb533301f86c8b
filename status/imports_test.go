package status_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestImportsStayLight(t *testing.T) {
	const own = "github.com/keelson-project/keelson/"
	for forbidden, packages := range map[string][]string{
		`keelson|controller-runtime|operator-framework|library-go`: {"./..."},
		`openshift`: {".", "./customresource", "./workload"},
	} {
		deps, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, packages...)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		pattern := regexp.MustCompile(forbidden)
		for _, dep := range strings.Fields(string(deps)) {
			if pattern.MatchString(dep) && !strings.HasPrefix(dep, own+"status") && dep != own+"internal/notify" {
				t.Errorf("%v depend on %s", packages, dep)
			}
		}
	}
}
