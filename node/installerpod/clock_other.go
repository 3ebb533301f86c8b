//go:build !linux

package installerpod

import "time"

var processStart = time.Now()

func bootTime() time.Duration { return time.Since(processStart) }
