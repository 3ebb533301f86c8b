package bench

import (
	"cmp"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
)

var (
	rollouts = flag.Int("rollouts", 0, "how many rollouts each Keelson figure is the median of; 0 leaves it to the benchmark")
	baseline = flag.Bool("baseline", true, "measure library-go too")
	detailed = flag.Bool("requests", false, "list requests by verb and resource")
)

func rolloutsOr(usual int) int { return cmp.Or(max(*rollouts, 0), usual) }

func builds() []harness.Build {
	if *baseline {
		return []harness.Build{harness.Keelson, harness.LibraryGo}
	}
	return []harness.Build{harness.Keelson}
}

// once prepares a benchmark that is a single long measurement.
func once(b *testing.B) {
	b.Helper()
	if b.N > 1 {
		b.Fatal("run it with -benchtime=1x")
	}
	b.ReportMetric(0, "ns/op")
}

func progress(format string, args ...any) {
	fmt.Printf("%s  %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func machine(b *testing.B, c *cluster.Cluster) string {
	version, err := c.Client.Discovery().ServerVersion()
	must.Succeed(b, err)
	return fmt.Sprintf("Kubernetes %s, %d CPUs, cgroup v%d", version.GitVersion, runtime.NumCPU(), cluster.CgroupVersion())
}

func median[T ~int64 | ~float64](figures []T) T {
	figures = slices.Sorted(slices.Values(figures))
	return (figures[(len(figures)-1)/2] + figures[len(figures)/2]) / 2
}

// A table's first row is its heading.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// String returns Markdown.
func (t table) String() string {
	var text strings.Builder
	for i, cells := range t {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "|%s\n", strings.Repeat("---|", len(cells)))
		}
	}
	return text.String()
}

func publish(caption string, t table) { fmt.Printf("\n%s\n\n%s\n", caption, t) }

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}
