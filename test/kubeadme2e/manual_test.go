package kubeadme2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/sets"
)

const platform = "linux-" + runtime.GOARCH

// unpackRelease builds the archives, and unpacks them in a directory outside the checkout.
func unpackRelease(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for _, command := range [][]string{
		{"make", "--directory=" + sets.Root(t), "dist", "PLATFORMS=" + platform, "DIST=" + dir},
		{"tar", "-xzf", "keelson-" + platform + ".tar.gz"},
		{"tar", "-xzf", "kubectl-staticpod-" + platform + ".tar.gz"},
	} {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	return dir
}

// A reader follows the manual on one node, in the directory of the unpacked release.
type reader struct {
	node *cluster.Node
	dir  string
	// sections holds the commands under each heading.
	sections map[string]string
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

func readManual(t *testing.T) (sections map[string]string) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(sets.Root(t), "docs/kubeadm.md"))
	must.Succeed(t, err)
	sections = map[string]string{}
	for section := range strings.SplitSeq(string(page), "\n## ") {
		heading, text, _ := strings.Cut(section, "\n")
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			sections[heading] += block[1]
		}
	}
	return sections
}

// follow runs the commands under headings, and returns their output.
func (r reader) follow(t *testing.T, pod component, headings ...string) (out string) {
	t.Helper()
	for _, heading := range headings {
		if r.sections[heading] == "" {
			t.Fatalf("the manual has no commands under %q", heading)
		}
		out += r.run(t, pod, r.sections[heading])
	}
	return out
}

func (r reader) run(t *testing.T, pod component, script string) string {
	t.Helper()
	began := time.Now()
	limit := "4m" // a failure shows in far less than the time that the manual allows
	if *unpatched {
		limit = "10m"
	}
	out, err := r.node.Run(t.Context(), "env", "--chdir="+r.dir, "POD="+pod.name, "NODE="+r.node.Name, "NODE_IP="+r.node.IP,
		"timeout", limit, "bash", "-ec", "PATH=$PWD:$PATH; exec 2>&1\n"+script)
	t.Logf("%s after %s:\n%s\n%s", pod.name, time.Since(began).Round(time.Second), script, out)
	must.Succeed(t, err)
	return out
}
