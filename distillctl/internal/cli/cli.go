// Package cli is distillctl's commands: flags in, text or JSON out. The work is
// done by the packages beside it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/term"
)

// app is what every command shares.
type app struct {
	in          io.Reader
	out, errOut io.Writer
	json        bool
	now         func() time.Time
}

// errFailed ends a command whose check or gate failed, after it has said why.
var errFailed = errors.New("a check failed")

// Run runs one command line and returns its exit status: 0 for success, 1 for an
// error, 2 for a check or gate that failed.
func Run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	a := &app{in: in, out: out, errOut: errOut, now: time.Now}
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return 2
	}
	fmt.Fprintln(errOut, "distillctl:", term.Printable(err.Error()))
	return 1
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "distillctl",
		Short: "Knock on an agent door, check it, and give it a better menu",
		Long: `distillctl is the owner's tool for a door made by Caddy's agent_entry directive.

Results go to standard output and progress to standard error.
Exit status: 0 success, 1 an error, 2 a check or gate that failed.`,
		Example:       `  distillctl knock https://studio.example "Are you open on Saturday?"`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.errOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.AddCommand(
		a.keygenCommand(),
		a.knockCommand(),
		a.checkCommand(),
		a.linkageCommand(),
		a.publishCommand(),
		a.skillsCommand(),
		a.runCommand(),
		a.verifyCommand(),
		a.dojoCommand(),
		a.statsCommand(),
		a.accountsCommand(),
		a.exportCommand(),
	)
	return root
}

// version is that of the module, which the go command takes from git.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// takes allows a number of arguments, and otherwise shows how the command is used.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; put text with spaces in quotes.\nUsage: %s\n%s", cmd.UseLine(), cmd.Example)
		}
		return nil
	}
}
