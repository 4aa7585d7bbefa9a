package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pail/pail/engine"
)

func backupCommand() *cobra.Command {
	var config engine.Config
	var to string
	cmd := &cobra.Command{
		Use:   "backup [LAKE] --to DIR",
		Short: "Copy the data directory, also while a server runs",
		Long: "Copy the data directory as it was after one commit, also while a server runs. The copy is a data directory:\n" +
			"serve it with --data-dir, where it is or elsewhere. LAKE only finds the default data directory, and is not copied.",
		Example:           "  pail backup lake --to /backups/monday\n  pail serve lake --data-dir /backups/monday",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if to == "" || strings.Contains(to, "://") {
				return errors.New("give --to DIR, a local folder that is absent or empty")
			}
			if config.DataDir == "" {
				if config.DataDir, err = defaultDataDir(strings.Join(args, "")); err != nil {
					return err
				}
			}
			if err := engine.Backup(cmd.Context(), config, to); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Copied %s to %s\n", config.DataDir, to)
			return nil
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "the `DIR` to make, which must be absent or empty")
	addWithVariables(cmd.Flags(), func(flags *pflag.FlagSet) {
		flags.StringVar(&config.DataDir, "data-dir", "", "the `DIR` to copy (default: that which serve uses for LAKE)")
		flags.StringVar(&config.SecretsFolder, "secrets", "", "the server's `FOLDER` of secrets, for tables in an object store")
	})
	return cmd
}
