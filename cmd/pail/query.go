package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/pail/pail/cmd/pail/internal/progress"
	"github.com/pail/pail/cmd/pail/internal/render"
	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
)

type queryOptions struct {
	engineOptions
	commands []string
	file     string
	format   render.Format
}

func queryCommand() *cobra.Command {
	o := queryOptions{format: render.Table}
	cmd := &cobra.Command{
		Use:               "query [LAKE] (-c SQL... | -f FILE)",
		Short:             "Run SQL with no server",
		Long:              "Run SQL with no server. It may read any location, and keeps nothing unless given --data-dir.\n\n" + variablesHelp,
		Example:           `  pail query lake -c 'SELECT count(*) FROM orders'`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              o.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.commands, "command", "c", nil, "the `SQL` to run; repeatable")
	flags.StringVarP(&o.file, "file", "f", "", "a `FILE` of SQL to run, or - for standard input")
	flags.Var(&o.format, "format", "table, csv or json")
	addWithVariables(flags, o.define)
	return cmd
}

func (o *queryOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.complete(args); err != nil {
		return err
	}
	if o.diskCache.given && o.diskCache.bytes > 0 && o.dataDir == "" {
		return errors.New("--disk-cache needs --data-dir, which holds the cache")
	}
	scripts, err := o.readSQL(cmd)
	if err != nil {
		return err
	}
	config := o.config()
	config.Trusted, config.WarnOfLoss = true, o.dataDir == ""
	var opened atomic.Pointer[engine.Engine]
	line := progress.Start(cmd.ErrOrStderr(), func() string {
		if e := opened.Load(); e != nil {
			if share, running := e.Progress(); running {
				return fmt.Sprintf("Running: %.0f%% of the rows read", 100*share)
			}
		}
		return "Examining the tables"
	})
	defer line.Stop()
	e, err := openEngine(cmd.Context(), config, o.init)
	if err != nil {
		return err
	}
	opened.Store(e)
	c := console{engine: e, format: o.format, out: line.Around(cmd.OutOrStdout()), notices: line.Around(cmd.ErrOrStderr())}
	return errors.Join(c.run(cmd.Context(), o.file, scripts...), e.Close())
}

func (o *queryOptions) readSQL(cmd *cobra.Command) ([]string, error) {
	switch {
	case cmd.Flags().Changed("command") == (o.file != ""):
		return nil, errors.New("give either -c SQL or -f FILE")
	case o.file == "":
		return o.commands, nil
	case o.file == "-":
		sql, err := io.ReadAll(cmd.InOrStdin())
		return []string{string(sql)}, err
	default:
		sql, err := os.ReadFile(o.file)
		return []string{string(sql)}, err
	}
}

// console runs SQL in this process and prints the results.
type console struct {
	engine       *engine.Engine
	format       render.Format
	out, notices io.Writer
}

// run runs scripts in order, in a session of their own, up to the first error. The file, if any, is named in an error.
func (c console) run(ctx context.Context, file string, scripts ...string) error {
	session, err := c.engine.Connect(engine.Login{User: "pail", Database: "pail", Notify: c.notify})
	if err != nil {
		return err
	}
	defer session.Close()
	for _, sql := range scripts {
		w := render.NewWriter(c.out, c.format, session.Style)
		if err := session.Run(ctx, sql, w); err != nil {
			_ = w.Flush()
			return &scriptError{err: err, file: file, sql: sql}
		}
		if err := w.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (c console) notify(severity engine.Severity, notice *sqlerr.Error) {
	fmt.Fprintln(c.notices, render.Notice(severity, notice))
}
