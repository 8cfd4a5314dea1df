package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/export"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/site"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/term"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/traces"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/vocabulary"
	"github.com/caddyagententry/caddy-agent-entry/internal/textfile"
)

func (a *app) exportCommand() *cobra.Command {
	var redact bool
	var out, skillsFile string
	cmd := &cobra.Command{
		Use:   "export DIR --redact",
		Short: "Write the traces as a redacted fixture that you can choose to share",
		Long: `Write the traces as JSON Lines, with only the words of your card and distill.yaml and a few
common request words. Ids and pseudonyms are renumbered, and times are cut to the day.
It sends nothing anywhere. To read the fixture again, save it as trace.jsonl in a new directory.`,
		Example: "  distillctl export /var/lib/caddy/agent-trace --redact --out fixture.jsonl",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !redact {
				return errors.New("traces hold visitors' own words, so export writes only a redacted copy; add --redact")
			}
			options, err := exportOptions(args[0], skillsFile)
			if err != nil {
				return err
			}
			if out != "" && out != "-" {
				return a.exportToFile(cmd.Context(), out, args[0], options)
			}
			// A bar would be drawn among the rows.
			read, err := export.Write(cmd.Context(), a.out, args[0], options)
			a.noteSkipped(read)
			return err
		},
	}
	cmd.Flags().BoolVar(&redact, "redact", false, "remove whatever could identify a visitor (required)")
	cmd.Flags().StringVar(&out, "out", "", "write to this new `file` (default: standard output)")
	cmd.Flags().StringVar(&skillsFile, "skills-file", "", "read the menu from this `file`, and not the one that door.json names")
	return cmd
}

func exportOptions(dir, skillsFile string) (export.Options, error) {
	s, err := site.Open(dir, skillsFile)
	if err != nil {
		return export.Options{}, err
	}
	current, err := s.Menu()
	if err != nil {
		return export.Options{}, err
	}
	owner, err := settingsBeside(dir)
	return export.Options{Words: vocabulary.New(s, current, owner), Rules: owner.Replies}, err
}

func (a *app) exportToFile(ctx context.Context, path, dir string, options export.Options) error {
	if traces.WouldRead(dir, path) {
		return fmt.Errorf("%s would be read as one of the door's traces; give --out another name or directory", path)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; remove it, or give --out a new name", path)
	} else if err != nil {
		return fmt.Errorf("%w; give --out a file in a directory that you can write", err)
	}
	bar := term.Progress(a.errOut, "Redacting traces")
	options.Progress = bar.Set
	read, err := export.Write(ctx, f, dir, options)
	bar.Done()
	if err = errors.Join(err, textfile.Adopt(f), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	a.noteSkipped(read)
	result := struct {
		File string         `json:"file"`
		Read traces.Summary `json:"read"`
	}{path, read}
	return show(a, result, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s to %s. Look it over before you share it.\n", term.Count(read.Rows, "redacted row"), path)
	})
}
