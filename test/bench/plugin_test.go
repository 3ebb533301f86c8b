package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
)

const (
	manyRevisions = 500
	pluginLimit   = 300 * time.Millisecond

	manifest = `apiVersion: v1
kind: Pod
metadata: {name: web, namespace: kube-system}
spec:
  containers:
    - {name: web, image: "localhost/web:1", readinessProbe: {httpGet: {port: 80}}}
`
)

var pluginVerbs = []string{
	"list", "status", "history", "diff", "pause", "resume", "canary", "hold", "release", "repair", "restart", "undo", "import", "validate",
}

// pluginTimes holds each run of each command.
type pluginTimes map[string][]time.Duration

func (f *fleet) plugin(args ...string) string {
	result := f.Try(f.b, f.Programs.Plugin, append(args, "--namespace="+f.namespace)...)
	if result.Code != 0 {
		f.b.Fatalf("%v: %+v", args, result)
	}
	return result.Stdout
}

// timePlugin leaves the first set paused, with three more revisions.
func timePlugin(f *fleet) pluginTimes {
	name, node, times := f.sets[0].Name, f.Nodes[0].Name, pluginTimes{}
	run := func(args ...string) (out string) {
		times[args[0]] = append(times[args[0]], timed(func() { out = f.plugin(args...) }))
		return out
	}
	file := filepath.Join(f.b.TempDir(), "file.yaml")

	f.awaitQuiet(time.Second)
	for range 5 {
		for _, args := range [][]string{
			{"list"}, {"status", name}, {"history", name}, {"diff", name},
			{"canary", name, "1"}, {"resume", name}, {"hold", name, node}, {"release", name, node}, {"pause", name},
		} {
			run(args...)
		}
		must.Succeed(f.b, os.WriteFile(file, []byte(manifest), 0o600))
		must.Succeed(f.b, os.WriteFile(file, []byte(run("import", file)), 0o600))
		run("validate", file)
	}
	for _, verb := range []string{"undo", "restart"} {
		run(verb, name)
		f.latest++
		f.awaitLatest()
	}
	f.configure() // this ends the undo
	f.awaitLatest()
	run("repair", name, node)
	return times
}

func (f *fleet) awaitLatest() {
	f.AwaitSet(f.b, f.sets[0].Name, func(set *v1alpha1.StaticPodSet) error {
		if set.Status.LatestRevision != f.latest {
			return fmt.Errorf("the latest revision is %d, not %d", set.Status.LatestRevision, f.latest)
		}
		return nil
	})
}

func pluginTable(few, many pluginTimes) table {
	t := table{{"Command", "5 revisions", fmt.Sprint(manyRevisions, " revisions"), "Under " + seconds(pluginLimit)}}
	for _, verb := range pluginVerbs {
		times := []time.Duration{median(few[verb]), median(many[verb])}
		t.add("`"+verb+"`", seconds(times[0]), seconds(times[1]), verdict(slices.Max(times) < pluginLimit))
	}
	return t
}
