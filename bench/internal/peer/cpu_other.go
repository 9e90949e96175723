//go:build !linux

package peer

import "time"

// CPUTime is 0, since only Linux tells.
func CPUTime(int) time.Duration { return 0 }
