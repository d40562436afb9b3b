package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/belfry-notify/belfry/cmd/belfry/internal/roster"
)

const importHelp = `Save the people in a CSV or JSON Lines file, or in standard input if FILE is -.

Columns: id, and any of name, email, active, scope, scopeName, capabilities,
timeZone, digestTime, mutedScopes and category:NAME (off, immediate or daily).
Give a person one row for each of their scopes. A blank cell changes nothing.
A bad row is named and left out, and the command then exits with 1.

Running it again is safe for readers' choices: preferences are saved only for
people who have none yet. All else is set to what the file says, so an old file
brings back old addresses, removed members, deleted scopes and erased people.`

type importCommand struct {
	conn           *connection
	importer       roster.Importer
	dryRun, asJSON bool
}

type importReport struct {
	roster.Summary
	DryRun         bool     `json:"dryRun"`
	IgnoredColumns []string `json:"ignoredColumns"`
	Problems       []badRow `json:"problems"`
}

type badRow struct {
	Line  int    `json:"line"`
	Cause string `json:"cause"`
}

func newImportCommand(conn *connection) *cobra.Command {
	c := &importCommand{conn: conn}
	cmd := &cobra.Command{
		Use:     "import FILE",
		Short:   "Save the people in a CSV or JSON Lines file",
		Long:    importHelp,
		Example: "  belfry recipients import people.csv --dry-run\n  belfry recipients import people.csv",
		Args:    cobra.ExactArgs(1),
		RunE:    c.run,
	}
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "check every row, and contact no server")
	cmd.Flags().BoolVar(&c.importer.OverwritePreferences, "overwrite-preferences", false, "let the file replace what readers have chosen, opt-outs included")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print JSON")
	return cmd
}

func (c *importCommand) run(cmd *cobra.Command, args []string) (err error) {
	if !c.dryRun {
		if c.importer.Belfry, err = c.conn.client(); err != nil {
			return err
		}
	}
	name, source, size := "stdin", cmd.InOrStdin(), int64(-1)
	if args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if info, err := file.Stat(); err == nil && info.Size() > 0 {
			size = info.Size()
		}
		name, source = args[0], file
	}
	bar := progressbar.NewOptions64(size, progressbar.OptionSetWriter(progressOn(cmd.ErrOrStderr()).out),
		progressbar.OptionSetWidth(25), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetSpinnerChangeInterval(0))
	file, err := roster.Open(interruptible(cmd.Context(), source))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, title := range file.Ignored {
		cmd.PrintErrf("warning: the column %q is ignored; --help lists the columns\n", title)
	}

	report := importReport{DryRun: c.dryRun, IgnoredColumns: append([]string{}, file.Ignored...), Problems: []badRow{}}
	c.importer.OnProgress = func(s roster.Summary) {
		bar.Describe(fmt.Sprintf("%d rows, %d bad", s.Rows, s.BadRows))
		// A full bar draws no more.
		_ = bar.Set64(max(min(file.BytesRead(), size-1), 0))
	}
	c.importer.OnUnknownCategory = func(category string) {
		_ = bar.Clear()
		cmd.PrintErrf("warning: no kind has the category %q, so it has no effect until one does\n", category)
	}
	c.importer.OnBadRow = func(row roster.Row) {
		if c.asJSON {
			report.Problems = append(report.Problems, badRow{row.Line, row.Fault.Error()})
			return
		}
		_ = bar.Clear()
		cmd.PrintErrf("%s:%d: %v\n", name, row.Line, row.Fault)
	}
	report.Summary, err = c.importer.Import(cmd.Context(), file)
	_ = bar.Clear()
	if err != nil {
		return fmt.Errorf("stopped after %s (running it again is safe): %w", counted(report.Rows, "row", "rows"), err)
	}
	return c.conclude(cmd.OutOrStdout(), report)
}

func (c *importCommand) conclude(out io.Writer, r importReport) (err error) {
	if c.asJSON {
		err = json.NewEncoder(out).Encode(r)
	} else {
		_, err = io.WriteString(out, r.String())
	}
	if err == nil && r.BadRows > 0 {
		return fmt.Errorf("%d of %s left out", r.BadRows, counted(r.Rows, "row", "rows"))
	}
	return err
}

func (r importReport) String() string {
	verb := "Saved"
	if r.DryRun {
		verb = "Would save"
	}
	text := fmt.Sprintf("%s %s, %s and the preferences of %d.\n", verb,
		counted(r.People, "person", "people"), counted(r.Memberships, "membership", "memberships"), r.Preferences-r.PreferencesKept)
	if r.PreferencesKept > 0 {
		text += fmt.Sprintf("Kept the preferences that %s already had; --overwrite-preferences replaces them.\n", counted(r.PreferencesKept, "person", "people"))
	}
	return text
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// interruptible ends a read when ctx does. Signals are caught, and a read from
// a terminal or a pipe would not notice one.
func interruptible(ctx context.Context, source io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, source)
		writer.CloseWithError(err)
	}()
	return reader
}
