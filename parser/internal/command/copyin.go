package command

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/syntax"
)

func (t translator) copyIn(n *pg.CopyStmt, format statement.CopyFormat, options copyOptions) statement.Statement {
	if n.Filename != "" || format == "parquet" {
		t.Fail(nowhere, sqlerr.Unsupported("COPY FROM a file").WithHint(`Use psql's \copy, or INSERT ... SELECT from read_csv or read_parquet.`))
	}
	c := &statement.CopyIn{}
	if c.Write, c.Source = t.CopyFrom(n.Relation, n.Attlist, n.WhereClause); c.Write == nil {
		return nil
	}
	var names []string
	for _, column := range c.Source.Columns {
		names = append(names, column.Name)
	}
	for _, name := range [...]string{"force_not_null", "force_null"} {
		if options[name] != nil && format != statement.CSVCopy {
			t.Errorf(options[name].Location, sqlerr.FeatureNotSupported, "COPY %s available only in CSV mode", strings.ReplaceAll(name, "_", " "))
		}
	}
	c.ForceNotNull, c.ForceNull = t.forcedColumns(options.take("force_not_null"), names), t.forcedColumns(options.take("force_null"), names)
	if option := options.take("force_quote"); option != nil {
		t.Errorf(option.Location, sqlerr.FeatureNotSupported, "COPY force quote only available using COPY TO")
	}
	if option := options.take("default"); option != nil {
		t.Unsupported(option.Location, "the COPY option DEFAULT")
	}
	if header := options["header"]; header != nil && format != statement.BinaryCopy {
		if value, _ := syntax.Literal(header.Arg); strings.EqualFold(value, "match") {
			c.MatchHeader = true
			options.take("header")
		}
	}
	c.CopyStyle = t.copyStyle(format, options)
	c.Header = c.Header || c.MatchHeader
	return c
}
