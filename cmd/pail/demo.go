package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pail/pail/cmd/pail/internal/progress"
	"github.com/pail/pail/cmd/pail/internal/render"
	"github.com/pail/pail/cmd/pail/internal/sample"
	"github.com/pail/pail/engine"
)

func demoCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Write a sample lake, show a few queries, then serve it",
		Long: "Write a sample lake, show a few queries, then serve it.\n\n" +
			"The lake and its catalog.sql go into DIR, or into a temporary folder that is removed at exit.\n" + variablesHelp,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(nil); err != nil {
				return err
			}
			if len(args) > 0 {
				return demo(cmd, &o, args[0])
			}
			folder, err := os.MkdirTemp("", "pail-demo-")
			if err != nil {
				return err
			}
			return errors.Join(demo(cmd, &o, folder), os.RemoveAll(folder))
		},
	}
	addWithVariables(cmd.Flags(), o.define)
	return cmd
}

func demo(cmd *cobra.Command, o *serveOptions, folder string) (err error) {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	line := progress.Start(cmd.ErrOrStderr(), func() string { return "Writing the sample lake" })
	files, err := sample.Write(ctx, folder)
	line.Stop()
	if err != nil {
		return err
	}
	o.lake = files.Lake
	s, err := openServer(ctx, o, files.Catalog, o.init)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.engine.Close()) }()
	fmt.Fprintf(out, "Wrote a shop's tables as bucketed Parquet to %s,\nand declared their buckets in %s.\n\n", files.Lake, files.Catalog)
	for _, q := range sample.Queries() {
		if err := show(ctx, s.engine, q, out); err != nil {
			return err
		}
	}
	return s.run(ctx, out)
}

// show prints a query, its result and the planner's decisions.
func show(ctx context.Context, e *engine.Engine, q sample.Query, out io.Writer) error {
	fmt.Fprintf(out, "-- %s\n%s\n\n", q.Point, strings.TrimSpace(q.Setup+"\n"+q.SQL))
	if err := (console{engine: e, format: render.Table, out: io.Discard, notices: io.Discard}).run(ctx, "", q.Setup); err != nil {
		return err
	}
	if err := (console{engine: e, format: render.Table, out: out, notices: out}).run(ctx, "", q.SQL); err != nil {
		return err
	}
	var explained strings.Builder
	if err := (console{engine: e, format: render.JSON, out: &explained, notices: out}).run(ctx, "", "EXPLAIN (FORMAT JSON) "+q.SQL); err != nil {
		return err
	}
	var rows []struct {
		Plans []struct {
			Decisions []struct{ Kind, Reason, Detail string }
		} `json:"QUERY PLAN"`
	}
	if err := json.Unmarshal([]byte(explained.String()), &rows); err != nil {
		return fmt.Errorf("reading a plan: %w", err)
	}
	for _, row := range rows {
		for _, plan := range row.Plans {
			for _, d := range plan.Decisions {
				fmt.Fprintf(out, "  * %s (%s): %s\n", d.Kind, d.Reason, d.Detail)
			}
		}
	}
	fmt.Fprintln(out)
	return nil
}
