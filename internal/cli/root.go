// Package cli is the command line. Each command is a package below it, and a line in New.
package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/wicket-policy/wicket/internal/cli/audit"
	"github.com/wicket-policy/wicket/internal/cli/bench"
	"github.com/wicket-policy/wicket/internal/cli/bundle"
	"github.com/wicket-policy/wicket/internal/cli/check"
	"github.com/wicket-policy/wicket/internal/cli/command"
	"github.com/wicket-policy/wicket/internal/cli/compile"
	"github.com/wicket-policy/wicket/internal/cli/explain"
	"github.com/wicket-policy/wicket/internal/cli/fix"
	"github.com/wicket-policy/wicket/internal/cli/gator"
	"github.com/wicket-policy/wicket/internal/cli/policies"
	"github.com/wicket-policy/wicket/internal/cli/quota"
	"github.com/wicket-policy/wicket/internal/cli/replay"
	"github.com/wicket-policy/wicket/internal/cli/report"
	"github.com/wicket-policy/wicket/internal/cli/scaffold"
	"github.com/wicket-policy/wicket/internal/cli/serve"
	"github.com/wicket-policy/wicket/internal/cli/settings"
	"github.com/wicket-policy/wicket/internal/cli/spec"
	"github.com/wicket-policy/wicket/internal/cli/terminal"
	"github.com/wicket-policy/wicket/internal/garbage"
)

// New returns the root command.
func New() *cobra.Command {
	root := &cobra.Command{
		Use:   "wicket",
		Short: "A policy engine for Kubernetes",
		Long: `Wicket catches what Kubernetes accepts in silence, and runs Gatekeeper's
ConstraintTemplates unchanged: in CI, as an admission webhook, and as an audit.`,
		Example: `  wicket check manifests/
  helm template . | wicket check -
  wicket audit --all-namespaces`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(settings.Serve(withHeadroom(check.Command()), withHeadroom(fix.Command()), withHeadroom(explain.Command()), bench.Command())...)
	root.AddCommand(during(audit.Command(), garbage.Bound), withHeadroom(spec.Command()),
		serve.Command(), withHeadroom(gator.Command()), policies.Command(), withHeadroom(compile.Command()), newVersionCommand())
	root.AddCommand(quota.Command(), scaffold.Command(), withHeadroom(bundle.Command()), replay.Command())
	return root
}

// Run executes one command line, and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := New()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[command.ExitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		// An error can quote an object, whose text must not drive the terminal.
		root.PrintErrln("Error:", terminal.Lines(err.Error(), "  "))
		return report.StatusBroken
	}
	return 0
}
