package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/wicket-policy/wicket/internal/garbage"
)

// headroom is for compiling policies, which makes hundreds of megabytes of garbage beside a small heap.
const headroom = 64 << 20

// withHeadroom lets a short-lived command trade memory for time, unless the user has tuned the collector.
func withHeadroom(cmd *cobra.Command) *cobra.Command {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return cmd
	}
	return during(cmd, func() func() { return garbage.Headroom(headroom) })
}

// during holds a setting for as long as a command, or one below it, runs.
func during(cmd *cobra.Command, set func() (undo func())) *cobra.Command {
	for _, below := range cmd.Commands() {
		during(below, set)
	}
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			defer set()()
			return run(cmd, args)
		}
	}
	return cmd
}
