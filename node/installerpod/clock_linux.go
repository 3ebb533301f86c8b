package installerpod

import (
	"time"

	"golang.org/x/sys/unix"
)

// bootTime, unlike Go's monotonic clock, runs on while the machine is suspended.
func bootTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // fails only for a clock that the kernel lacks
	return time.Duration(now.Nano())
}
