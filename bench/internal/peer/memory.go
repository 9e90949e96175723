package peer

import (
	"fmt"
	"os"
	"strings"
)

// ResetPeakMemory makes Linux forget the peak so far, so that the next one is that of the load.
// Where it cannot, the peak includes the start, for every target alike.
func ResetPeakMemory(pid int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0)
}

// PeakMemory is the most that has been resident, in bytes, or 0 on a system without /proc.
func PeakMemory(pid int) int64 { return statusBytes(pid, "VmHWM:") }

// ProgramMemory is the part of resident memory that is the program's own file, which the system shares and can reclaim.
func ProgramMemory(pid int) int64 { return statusBytes(pid, "RssFile:") }

func statusBytes(pid int, field string) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field)
	var kilobytes int64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}
