package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pail/pail/cmd/pail/internal/progress"
	"github.com/pail/pail/sources"
)

func inspectCommand() *cobra.Command {
	var pairs []string
	cmd := &cobra.Command{
		Use:   "inspect PATH",
		Short: "Print a table's schema and layout, and the SQL that declares them",
		Long: "Print the schema and layout of a file, a folder or a glob, and the CREATE FOREIGN TABLE that declares them.\n" +
			"Buckets and order are worked out from the files, and checked against every row. All the output is SQL, fit for --init.",
		Example: "  pail inspect lake/orders >> catalog.sql\n  pail inspect items.xml --option row_tag=item",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options := map[string]string{}
			for _, pair := range pairs {
				name, value, ok := strings.Cut(pair, "=")
				if options[name] = value; !ok {
					return fmt.Errorf("--option %s: want NAME=VALUE", pair)
				}
			}
			line := progress.Start(cmd.ErrOrStderr(), func() string { return "Checking every row against each possible layout" })
			inspection, err := sources.Inspect(cmd.Context(), args[0], options)
			line.Stop()
			if err != nil {
				return &scriptError{err: err}
			}
			return printInspection(cmd.OutOrStdout(), inspection)
		},
	}
	cmd.Flags().StringArrayVar(&pairs, "option", nil, "an option of SERVER files, as `NAME=VALUE`; repeatable")
	return cmd
}

func printInspection(w io.Writer, in *sources.Inspection) error {
	var out strings.Builder
	// A line end in a name must not end the comment.
	oneLine := strings.NewReplacer("\n", `\n`, "\r", `\r`)
	fact := func(label, value string) {
		if value == "" {
			value = "none"
		}
		fmt.Fprintf(&out, "-- %-11s %s\n", label+":", oneLine.Replace(value))
	}
	partitions := in.PartitionedBy
	for _, c := range in.Columns {
		if c.FromFolder {
			partitions = append(partitions, c.Name)
		}
	}
	fact("Location", in.Location)
	fact("Format", in.Format)
	fact("Files", fmt.Sprintf("%s, of %s in all", humanize.Comma(int64(in.Files)), humanize.IBytes(uint64(in.Bytes))))
	fact("Rows", humanize.Comma(in.Rows))
	fact("Partitions", strings.Join(partitions, ", "))
	fact("Buckets", describeBuckets(in))
	fact("Order", in.SortedBy)
	for _, notice := range in.Notices {
		fact("Notice", notice)
	}
	_, err := io.WriteString(w, out.String()+in.Declaration+"\n")
	return err
}

func describeBuckets(in *sources.Inspection) string {
	switch {
	case in.BucketHash != "":
		return fmt.Sprintf("%d by %s, with the hash %s", in.BucketCount, in.BucketedBy, in.BucketHash)
	case in.BucketCount > 0:
		return fmt.Sprintf("%d by %s", in.BucketCount, in.BucketedBy)
	case in.Numbered:
		return "none: the files are numbered, but no columns were found whose hash gives every row's number"
	}
	return ""
}
