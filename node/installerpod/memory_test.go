//go:build linux

package installerpod

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
)

// BenchmarkPeakMemory has the keelson binary stage and swap in 30 MB, as 150 objects that are each a volume.
func BenchmarkPeakMemory(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "keelson")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../../cmd/keelson").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	var objects []content.Object
	volumes, args := map[string]string{}, []string{"--configmaps=web-pod", "--scope=mine", "--manifest-file=web.yaml", "--foreign-manifest=refuse"}
	for i := range 75 {
		name, data := fmt.Sprint("input", i), bytes.Repeat([]byte("x"), 200<<10)
		objects = append(objects,
			content.Object{Kind: content.ConfigMaps, Name: name, Delimited: true, Text: map[string]string{"key": string(data)}},
			content.Object{Kind: content.Secrets, Name: name, Binary: map[string][]byte{"key": data}})
		volumes["c"+name], volumes["s"+name] = "configMap: {name: "+name+"}", "secret: {secretName: "+name+"}"
		args = append(args, "--configmaps="+name, "--secrets="+name)
	}
	for b.Loop() {
		r := &rig{Node: nodetest.New(b).AsSet(api.ForeignRefuse), t: b, api: newAPIServer(), set: nodetest.Mounted(volumes, objects...)}
		r.Install(1, r.set)
		r.api.scope = nodetest.Scope
		r.api.offer(2, r.set, true)
		installer := exec.CommandContext(b.Context(), binary, append(append([]string{"installer"}, r.flags(listen(b, r.api).URL)...), args...)...)
		installer.Env = []string{api.EnvPodName + "=" + nodetest.Self, api.EnvNodeName + "=" + nodetest.Name}
		must.Succeed(b, installer.Start())
		r.permit(r.next(api.PhaseStaged))
		r.awaitDisk(2)
		time.Sleep(time.Second) // to take in the start of the trial
		_, peak, _ := strings.Cut(nodetest.Read(fmt.Sprintf("/proc/%d/status", installer.Process.Pid)), "VmHWM:")
		var kilobytes float64
		_, err := fmt.Sscan(peak, &kilobytes)
		must.Succeed(b, err)
		must.Succeed(b, installer.Process.Kill())
		_ = installer.Wait()
		b.ReportMetric(kilobytes/1024, "MiB-resident")
	}
}
