package gator

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wicket-policy/wicket/internal/cli/command"
	"github.com/wicket-policy/wicket/internal/cli/terminal"
)

// Command returns `wicket gator`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gator",
		Short: "Run gator's test, verify, expand and sync test on Wicket's engine",
		Long: `Stands in for Gatekeeper's gator, with its flags, output and exit codes: 1 for a denial,
a failed suite or any error. The built-in policies are not loaded.`,
		Example: `  wicket gator test -f policies/ -f manifests/
  wicket gator verify policies/...`,
		// Without these, cobra answers a mistyped subcommand with help and success.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	sync := newSyncCommand()
	cmd.AddCommand(newTestCommand(), newVerifyCommand(), newExpandCommand(), sync)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return failAsGator(cmd, "Error: ", err) })
	for _, c := range slices.Concat(cmd.Commands(), sync.Commands(), []*cobra.Command{cmd}) {
		check := c.Args
		c.Args = func(cmd *cobra.Command, args []string) error { return failAsGator(cmd, "Error: ", check(cmd, args)) }
	}
	return cmd
}

// failAsGator prints an error and exits 1, where the rest of Wicket would exit 2.
func failAsGator(cmd *cobra.Command, prefix string, err error) error {
	if err == nil {
		return nil
	}
	// An error can quote a file's name in an image, which must not drive the terminal.
	for line := range strings.SplitSeq(prefix+err.Error(), "\n") {
		cmd.PrintErrln(terminal.Line(line))
	}
	return command.ExitStatus(1)
}

func newTestCommand() *cobra.Command {
	var engine engineFlags
	var opts TestOptions
	cmd := &cobra.Command{
		Use:   "test",
		Short: "Review objects against the templates and constraints among them",
		Example: `  wicket gator test -f policies/ -f pod.yaml
  helm template ./chart | wicket gator test -f policies/ -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if opts.Engine, err = engine.options(); err != nil {
				return failAsGator(cmd, "", err)
			}
			denied, err := Test(cmd.Context(), cmd.OutOrStdout(), opts)
			if err == nil && denied {
				return command.ExitStatus(1)
			}
			return failAsGator(cmd, "", err)
		},
	}
	opts.Input.register(cmd, "f")
	engine.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&opts.Output, "output", "o", "", "json or yaml, in place of text")
	flags.BoolVarP(&opts.Trace, "trace", "t", false, "add the Rego trace to each violation")
	flags.BoolVar(&opts.Stats, "stats", false, "add evaluation times to JSON and YAML output")
	flags.BoolVar(&opts.DenyOnly, "deny-only", false, "leave out warn and dryrun violations")
	flags.BoolVarP(&opts.Verbose, "verbose", "v", false, "show what Rego prints")
	return cmd
}

func newVerifyCommand() *cobra.Command {
	var (
		engine engineFlags
		opts   VerifyOptions
	)
	cmd := &cobra.Command{
		Use:   "verify PATH",
		Short: "Run the Suites in a file, a folder, or folder/... and below",
		Example: `  wicket gator verify suite.yaml
  wicket gator verify policies/... --run 'owner//missing'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			opts.Path, opts.Warnings = args[0], cmd.ErrOrStderr()
			if opts.Engine, err = engine.options(); err != nil {
				return failAsGator(cmd, "Error: ", err)
			}
			passed, err := Verify(cmd.Context(), cmd.OutOrStdout(), opts)
			if err == nil && !passed {
				err = errors.New("FAIL")
			}
			return failAsGator(cmd, "Error: ", err)
		},
	}
	engine.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&opts.Run, "run", "r", "", "run the tests or cases whose name matches this regular expression; test//case gives one for each")
	flags.BoolVarP(&opts.Trace, "trace", "t", false, "show the Rego trace of each case")
	flags.BoolVarP(&opts.Verbose, "verbose", "v", false, "list every test and case, and show what Rego prints")
	return cmd
}

func newExpandCommand() *cobra.Command {
	var (
		input        Input
		format, file string
	)
	cmd := &cobra.Command{
		Use:   "expand",
		Short: "Print the objects that ExpansionTemplates generate",
		Example: `  wicket gator expand -n expansion.yaml -n deployment.yaml
  wicket gator expand -n manifests/ -f json -o pods.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return failAsGator(cmd, "", runExpand(cmd, input, format, file))
		},
	}
	input.register(cmd, "n")
	cmd.Flags().StringVarP(&format, "format", "f", "", "yaml (the default) or json")
	cmd.Flags().StringVarP(&file, "outputfile", "o", "", "write to this file, replacing it")
	return cmd
}

func runExpand(cmd *cobra.Command, input Input, format, file string) error {
	output, err := Expand(cmd.Context(), input, format)
	if err != nil {
		return err
	}
	if file == "" {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", output)
		return err
	}
	if _, err := fmt.Fprintf(cmd.OutOrStdout(), "Writing output to file: %s\n", file); err != nil {
		return err
	}
	return os.WriteFile(file, output, 0o666)
}
