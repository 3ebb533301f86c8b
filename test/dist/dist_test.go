package dist

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/internal/must"
)

const module = "github.com/keelson-project/keelson"

// A shell runs commands in a directory, with further variables.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(os.Environ(), s.env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func checkout(t *testing.T) shell {
	root, err := filepath.Abs("../..")
	must.Succeed(t, err)
	return shell{t: t, dir: root}
}

func TestTheArchivesWorkOutsideTheCheckout(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("left out: the operator is built for Linux alone")
	}
	const platform, version = "linux-" + runtime.GOARCH, "v0.0.0-test"
	source, user := checkout(t), shell{t: t, dir: filepath.Join(t.TempDir(), "a space")}
	source.run("make", "dist", "PLATFORMS="+platform, "VERSION="+version, "DIST="+user.dir)

	if checked := user.run("sha256sum", "--check", "SHA256SUMS"); strings.Count(checked, ".tar") != 3 {
		t.Errorf("want three files checked, got:\n%s", checked)
	}
	for _, program := range []string{"keelson", "kubectl-staticpod"} {
		user.run("tar", "-xzf", program+"-"+platform+".tar.gz")
		if got := user.run("./"+program, "version"); !strings.Contains(got, version) {
			t.Errorf("%s's version is %q", program, got)
		}
	}
	user.run("ls", "LICENSE", "deploy/kustomization.yaml", "deploy/alerts/rules.yaml")

	set := user.run("./kubectl-staticpod", "import", source.dir+"/internal/plugin/offline/testdata/kubeadm/kube-apiserver.yaml")
	must.Succeed(t, os.WriteFile(filepath.Join(user.dir, "set.yaml"), []byte(set), 0o600))
	verdict := user.run("./kubectl-staticpod", "validate", "set.yaml")
	if !strings.Contains(set, "--advertise-address=$(keelson.nodeIP)") || verdict != "staticpodset/kube-apiserver is valid" {
		t.Errorf("%s:\n%s", verdict, set)
	}

	user.run("tar", "-xf", "keelson-image-"+platform+".tar")
	var images []struct{ RepoTags, Layers []string }
	must.Succeed(t, json.Unmarshal([]byte(user.run("cat", "manifest.json")), &images))
	tag := images[0].RepoTags[0]
	if !strings.Contains(user.run("cat", "deploy/operator.yaml"), "image: "+tag+" ") {
		t.Errorf("the Deployment does not use the image %s", tag)
	}
	user.run("tar", "-xzf", images[0].Layers[0])
	user.run("cmp", "keelson", "usr/bin/keelson")
}

// What is not committed plays no part in this test.
func TestANewModuleBuildsTheExampleOperator(t *testing.T) {
	source, remote := checkout(t), t.TempDir()
	if _, err := os.Stat(filepath.Join(source.dir, ".git")); err != nil {
		t.Skipf("left out: %v", err)
	}
	source.run("git", "clone", "--bare", ".", remote)
	user := shell{t: t, dir: t.TempDir(), env: []string{
		"CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=mod", "GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + remote + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}}
	must.Succeed(t, os.WriteFile(filepath.Join(user.dir, "main.go"), []byte(source.run("git", "show", "HEAD:examples/scheduler/main.go")), 0o600))
	user.run("go", "mod", "init", "example.com/operator")
	user.run("go", "get", module+"@"+source.run("git", "rev-parse", "HEAD"))
	user.run("go", "build", "-ldflags=-s -w", ".")

	if help := user.run("./operator", "installer", "--help"); !strings.Contains(help, "--revision") {
		t.Errorf("the operator has no installer:\n%s", help)
	}
	inherited := user.run("cat", "go.mod", "go.sum")
	if strings.Contains(inherited, "controller-tools") || strings.Contains(inherited, "go-containerregistry") {
		t.Error("the module has inherited Keelson's tools")
	}
}
