package prune_test

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/prune"
)

func ExampleNewPrune() {
	root := &cobra.Command{Use: "my-operator"}
	root.AddCommand(prune.NewPrune())
	fmt.Println(root.Commands()[0].CommandPath())
	// Output: my-operator prune
}

func run(n *nodetest.Node, args ...string) error {
	cmd := prune.NewPrune()
	cmd.SetErr(io.Discard)
	cmd.SetArgs(append([]string{
		"--resource-dir", n.ResourceDir, "--pod-manifest-dir", n.ManifestDir, "--pod-manifests-lock-file", n.LockFile,
		"--static-pod-name=web-pod", "--max-eligible-revision=4",
	}, args...))
	return cmd.Execute()
}

func TestPruneLeavesOtherNamesAloneAndPrunesTheRest(t *testing.T) {
	n := nodetest.New(t)
	for _, name := range []string{"web-pod-1", "web-pod-2", "web-pod-3", "web-pod-3.bak", "web-pod-4", "web-pod-5", "web-pod-old", "web-pod-01", "db-pod-1"} {
		n.Write(n.Resource(name+"/file"), "")
	}
	must.Succeed(t, run(n, "--protected-revisions=2,3"))
	if got := nodetest.Names(n.ResourceDir); got != "db-pod-1 web-pod-01 web-pod-2 web-pod-3 web-pod-3.bak web-pod-5 web-pod-old" {
		t.Errorf("left: %s", got)
	}
}

func TestPruneRemovesNothingWhenHeldOrBlind(t *testing.T) {
	n := nodetest.New(t)
	n.Write(n.Resource("web-pod-1/file"), "")
	hold := n.Hold()
	must.Succeed(t, run(n))
	must.Succeed(t, os.Remove(hold))
	for _, bad := range []string{"--pod-manifest-dir=" + n.Resource("absent"), "--static-pod-name=../x", "--static-pod-name="} {
		if run(n, bad) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
	if got := nodetest.Names(n.ResourceDir); got != "web-pod-1" {
		t.Errorf("left: %s", got)
	}
}
