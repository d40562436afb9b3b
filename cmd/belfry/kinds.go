package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/belfry-notify/belfry/cmd/belfry/internal/kindsfile"
	"github.com/belfry-notify/belfry/shared/client"
)

func newKindsCommand() *cobra.Command {
	var conn connection
	cmd := &cobra.Command{
		Use:   "kinds",
		Short: "Save and list the kinds of notice",
		// With these, a mistyped verb is an error and not a request for help.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	conn.addFlags(cmd)
	cmd.AddCommand(newKindsApplyCommand(&conn), newKindsListCommand(&conn))
	return cmd
}

func newKindsApplyCommand(conn *connection) *cobra.Command {
	return &cobra.Command{
		Use:   "apply FILE",
		Short: "Save the kinds in a YAML file",
		Long: `Save the kinds in a YAML file, or in standard input if FILE is -. Kinds that the
file does not name are left alone.`,
		Example: `  kinds:
    - id: comment
      label: New comment
      headline: "{{.author}} commented on {{.document}}"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one YAML file, or - for standard input")
			}
			in, err := readInput(cmd, args[0])
			if err != nil {
				return err
			}
			file, err := kindsfile.Parse(in.name, in.text)
			if err != nil {
				return fmt.Errorf("nothing was saved:\n%w", err)
			}
			belfry, err := conn.client()
			if err != nil {
				return err
			}
			return applyKinds(cmd.Context(), belfry, file, cmd.OutOrStdout())
		},
	}
}

// applyKinds goes on past a kind that the server refuses, so that one run
// shows every fault.
func applyKinds(ctx context.Context, belfry *client.Client, file []kindsfile.Entry, out io.Writer) error {
	before, err := belfry.Kinds(ctx)
	if err != nil {
		return err
	}
	revisions := map[string]string{}
	for _, kind := range before {
		revisions[kind.ID] = kind.Revision
	}
	var refused []error
	for _, entry := range file {
		saved, err := belfry.PutKind(ctx, entry.Kind)
		if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status < http.StatusInternalServerError {
			refused = append(refused, entry.Locate(refusal))
			continue
		} else if err != nil {
			return errors.Join(append(refused, fmt.Errorf("save kind %s: %w", entry.Kind.ID, err))...)
		}
		outcome := "updated"
		switch revisions[saved.ID] {
		case "":
			outcome = "created"
		case saved.Revision:
			outcome = "unchanged"
		}
		_, _ = fmt.Fprintf(out, "%-9s  %s\n", outcome, saved.ID)
	}
	if len(refused) > 0 {
		return fmt.Errorf("%d of %d kinds not saved:\n%w", len(refused), len(file), errors.Join(refused...))
	}
	return nil
}

func newKindsListCommand(conn *connection) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the saved kinds",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			belfry, err := conn.client()
			if err != nil {
				return err
			}
			kinds, err := belfry.Kinds(cmd.Context())
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			_, _ = fmt.Fprintln(table, "ID\tREVISION\tTRAITS\tLABEL")
			for _, kind := range kinds {
				_, _ = fmt.Fprintf(table, "%s\t%.8s\t%s\t%s\n", kind.ID, kind.Revision, traits(kind), strings.Join(strings.Fields(kind.Label), " "))
			}
			return table.Flush()
		},
	}
}

func traits(kind client.Kind) string {
	var has []string
	if kind.Mandatory {
		has = append(has, "mandatory")
	}
	if kind.Waits {
		has = append(has, "waits")
	}
	if kind.Requires != "" {
		has = append(has, "requires="+kind.Requires)
	}
	if kind.Enabled != nil && !*kind.Enabled {
		has = append(has, "disabled")
	}
	if len(has) == 0 {
		return "-"
	}
	return strings.Join(has, ",")
}
