package peer

import (
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime returns the processor time that a process has used, or 0 once it has ended.
// It reads the process's clock, since /proc counts only in hundredths of a second.
func CPUTime(pid int) time.Duration {
	// This is the clock that clock_getcpuclockid(3) names.
	clock := ^int32(pid)<<3 | 2
	var used unix.Timespec
	_ = unix.ClockGettime(clock, &used)
	return time.Duration(used.Nano())
}
