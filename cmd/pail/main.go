// Pail makes a data lake look like PostgreSQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pail/pail/cmd/pail/internal/render"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop. A second one ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		printError(os.Stderr, err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pail",
		Short: "pail makes a data lake look like PostgreSQL",
		Long: "pail makes a data lake look like PostgreSQL. Point it at Parquet, ORC, Iceberg, CSV, JSON, XML or Avro\n" +
			"files, and connect with psql, JDBC or a BI tool.",
		Example:           "  pail demo\n  pail serve lake\n  pail query lake -c 'SELECT count(*) FROM orders'",
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return applyEnvironment(cmd.Flags()) },
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.SetVersionTemplate(versionLine())
	root.AddCommand(serveCommand(), queryCommand(), inspectCommand(), demoCommand(), backupCommand(), userCommand(), versionCommand())
	for _, cmd := range root.Commands() {
		addCompletions(cmd)
	}
	return root
}

// scriptError is the failure of some SQL, with the text that its position points into.
type scriptError struct {
	err error
	// file is empty for SQL that came from none.
	file, sql string
}

func (e *scriptError) Error() string { return render.Error(e.err, e.file, e.sql) }

func (e *scriptError) Unwrap() error { return e.err }

func printError(w io.Writer, err error) {
	if script, ok := errors.AsType[*scriptError](err); ok {
		fmt.Fprintln(w, script)
	} else {
		fmt.Fprintln(w, "pail:", err)
	}
}
