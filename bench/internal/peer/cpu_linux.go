package peer

import (
	"syscall"
	"time"
	"unsafe"
)

// CPUTime returns the processor time that a process has used, or 0 once it has ended.
// It reads the process's clock, since /proc counts only in hundredths of a second.
func CPUTime(pid int) time.Duration {
	// This is the clock that clock_getcpuclockid(3) names.
	clock := ^pid<<3 | 2
	var used syscall.Timespec
	_, _, _ = syscall.Syscall(syscall.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&used)), 0)
	return time.Duration(used.Nano())
}
