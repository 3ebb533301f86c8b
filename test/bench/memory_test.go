package bench

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
)

type megabytes float64

func (m megabytes) String() string { return fmt.Sprintf("%.0f MB", float64(m)) }

func peakOf(process procfs.Proc) (megabytes, error) {
	status, err := process.NewStatus()
	return megabytes(status.VmHWM) / 1e6, err
}

// A usage is what a process has used since it began.
type usage struct {
	cpu  time.Duration
	peak megabytes
}

func usageOf(b *testing.B, pid int) usage {
	process, err := procfs.NewProc(pid)
	must.Succeed(b, err)
	stat, err := process.Stat()
	must.Succeed(b, err)
	peak, err := peakOf(process)
	must.Succeed(b, err)
	return usage{time.Duration(stat.CPUTime() * float64(time.Second)), peak}
}

// installerPeak returns the largest resident set of a namespace's installers
// during some work. The kernel keeps each one's peak, so samples can be rare.
func installerPeak(b *testing.B, namespace string, work func()) (peak megabytes) {
	var sampling sync.WaitGroup
	defer sampling.Wait()
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	sampling.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-tick {
			// Processes come and go, and one that has gone reads as empty.
			processes, _ := procfs.AllProcs()
			for _, process := range processes {
				args, _ := process.CmdLine()
				if slices.Contains(args, string(api.AppInstaller)) && slices.Contains(args, "--"+api.FlagNamespace+"="+namespace) {
					used, _ := peakOf(process)
					peak = max(peak, used)
				}
			}
		}
	})
	work()
	return // the deferred calls end the sampling first
}
