package command

import (
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/charset"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/syntax"
)

// copyOptions are those of a COPY that have not been read yet.
type copyOptions map[string]*pg.DefElem

func (o copyOptions) take(name string) *pg.DefElem {
	option := o[name]
	delete(o, name)
	return option
}

func (t translator) copy(n *pg.CopyStmt) statement.Statement {
	switch {
	case n.IsProgram:
		t.Unsupported(nowhere, "COPY with a PROGRAM")
		return nil
	case n.Query != nil && n.Query.GetSelectStmt() == nil:
		t.Unsupported(nowhere, "COPY of anything but a table or a query")
		return nil
	}
	options := copyOptions{}
	for _, node := range n.Options {
		option := node.GetDefElem()
		if options[option.Defname] != nil {
			t.Errorf(option.Location, sqlerr.SyntaxError, "conflicting or redundant options")
		}
		options[option.Defname] = option
	}
	var bound statement.Statement
	switch format := t.optionText(options.take("format"), "text"); {
	case !slices.Contains([]string{"text", "csv", "binary", "parquet"}, format):
		t.Errorf(nowhere, sqlerr.InvalidParameterValue, `COPY format "%s" not recognized`, format)
	case n.IsFrom:
		bound = t.copyIn(n, statement.CopyFormat(format), options)
	case format == "parquet":
		query, _ := t.StoredQuery(t.copiedQuery(n))
		bound = t.copyParquet(query, n.Filename, options)
	case n.Filename != "":
		t.Fail(nowhere, sqlerr.Unsupported("COPY to a file in format %s", format).WithHint(`Use FORMAT parquet, COPY TO STDOUT, or psql's \copy.`))
	default:
		bound = t.copyOut(t.Query(t.copiedQuery(n)), statement.CopyFormat(format), options)
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		t.Errorf(options[name].Location, sqlerr.SyntaxError, `option "%s" not recognized`, name)
	}
	return bound
}

func (t translator) copiedQuery(n *pg.CopyStmt) *pg.SelectStmt {
	if n.Relation == nil {
		return t.withoutInto(n.Query.GetSelectStmt())
	}
	return t.tableQuery(n.Relation, n.Attlist)
}

// tableQuery reads the named columns of a relation, or all if none is named.
func (t translator) tableQuery(relation *pg.RangeVar, names []*pg.Node) *pg.SelectStmt {
	s := &pg.SelectStmt{FromClause: []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: relation}}}}
	if len(names) == 0 {
		names = []*pg.Node{pg.MakeAStarNode()}
	}
	for i, name := range names {
		if slices.ContainsFunc(names[:i], func(earlier *pg.Node) bool { return syntax.Same(earlier, name) }) {
			t.Errorf(nowhere, sqlerr.DuplicateColumn, `column "%s" specified more than once`, name.GetString_().GetSval())
		}
		s.TargetList = append(s.TargetList, pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode([]*pg.Node{name}, nowhere), nowhere))
	}
	return s
}

// optionText reads an option that needs a value, and that may be nil.
func (t translator) optionText(option *pg.DefElem, fallback string) string {
	if option == nil {
		return fallback
	}
	value, ok := syntax.Literal(option.Arg)
	if !ok {
		t.Errorf(option.Location, sqlerr.SyntaxError, "%s requires a parameter", option.Defname)
	}
	return value
}

func (t translator) copyParquet(query *plan.Query, folder string, options copyOptions) statement.Statement {
	if folder == "" {
		t.Fail(nowhere, sqlerr.Unsupported("COPY TO STDOUT in format parquet").WithHint("Name a folder to write."))
	}
	if len(t.queryColumns(query, nil, "")) == 0 {
		t.Unsupported(nowhere, "a Parquet file of no columns")
	}
	c := &statement.CopyParquet{Query: query, Folder: folder}
	if overwrite := options.take("overwrite"); overwrite != nil {
		c.Overwrite = t.boolean(overwrite)
	}
	for _, name := range [...]string{"partitioned_by", "bucketed_by", "bucket_count", "sorted_by", "compression", "compression_level"} {
		if option := options.take(name); option != nil {
			c.Layout = append(c.Layout, statement.Option{Name: name, Value: t.optionText(option, "")})
		}
	}
	return c
}

func (t translator) copyOut(query *plan.Query, format statement.CopyFormat, options copyOptions) statement.Statement {
	t.refuseCopyOptions(format, options)
	forced := t.forcedColumns(options.take("force_quote"), query.Names)
	return &statement.CopyOut{CopyStyle: t.copyStyle(format, options), Query: query, ForceQuote: forced}
}

// copyStyle reads the options that both directions take.
func (t translator) copyStyle(format statement.CopyFormat, options copyOptions) statement.CopyStyle {
	t.refuseCopyOptions(format, options)
	c := statement.CopyStyle{Format: format}
	if header := options.take("header"); header != nil {
		if value, _ := syntax.Literal(header.Arg); strings.EqualFold(value, "match") {
			t.Errorf(header.Location, sqlerr.FeatureNotSupported, `cannot use "match" with HEADER in COPY TO`)
		}
		if c.Header = t.boolean(header); c.Header && format == statement.BinaryCopy {
			t.Errorf(header.Location, sqlerr.FeatureNotSupported, "cannot specify HEADER in BINARY mode")
		}
	}
	if freeze := options.take("freeze"); freeze != nil {
		t.boolean(freeze) // it means nothing here
	}
	if option := options.take("encoding"); option != nil {
		c.Encoding = t.optionText(option, "")
		if _, known, err := charset.ForClients(c.Encoding); err != nil {
			t.Fail(option.Location, sqlerr.From(err))
		} else if !known {
			t.Errorf(option.Location, sqlerr.InvalidParameterValue, `argument to option "encoding" must be a valid encoding name`)
		}
	}
	if c.Delimiter, c.Null = '\t', `\N`; format == statement.CSVCopy {
		c.Delimiter, c.Null = ',', ""
	}
	c.Null = t.optionText(options.take("null"), c.Null)
	c.Delimiter = t.character(options.take("delimiter"), c.Delimiter)
	c.Quote = t.character(options.take("quote"), '"')
	c.Escape = t.character(options.take("escape"), c.Quote)
	t.checkSeparators(c)
	return c
}

// refuseCopyOptions fails for the options that belong to another format, or to COPY FROM.
func (t translator) refuseCopyOptions(format statement.CopyFormat, options copyOptions) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch at, words := options[name].Location, strings.ReplaceAll(name, "_", " "); name {
		case "delimiter", "null":
			if format == statement.BinaryCopy {
				t.Errorf(at, sqlerr.SyntaxError, "cannot specify %s in BINARY mode", strings.ToUpper(name))
			}
		case "quote", "escape", "force_quote":
			if format != statement.CSVCopy {
				t.Errorf(at, sqlerr.FeatureNotSupported, "COPY %s available only in CSV mode", words)
			}
		case "force_not_null", "force_null", "default":
			t.Errorf(at, sqlerr.FeatureNotSupported, "COPY %s only available using COPY FROM", words)
		}
	}
}

func (t translator) character(option *pg.DefElem, fallback byte) byte {
	value := t.optionText(option, string(fallback))
	if len(value) != 1 {
		t.Errorf(option.Location, sqlerr.FeatureNotSupported, "COPY %s must be a single one-byte character", option.Defname)
		return fallback
	}
	return value[0]
}

// checkSeparators fails if the output could not be read back.
func (t translator) checkSeparators(c statement.CopyStyle) {
	switch csv := c.Format == statement.CSVCopy; {
	case c.Delimiter == '\n' || c.Delimiter == '\r':
		t.Errorf(nowhere, sqlerr.InvalidParameterValue, "COPY delimiter cannot be newline or carriage return")
	case strings.ContainsAny(c.Null, "\n\r"):
		t.Errorf(nowhere, sqlerr.InvalidParameterValue, "COPY null representation cannot use newline or carriage return")
	case !csv && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, c.Delimiter) >= 0:
		t.Errorf(nowhere, sqlerr.InvalidParameterValue, `COPY delimiter cannot be "%c"`, c.Delimiter)
	case csv && c.Delimiter == c.Quote:
		t.Errorf(nowhere, sqlerr.InvalidParameterValue, "COPY delimiter and quote must be different")
	case strings.IndexByte(c.Null, c.Delimiter) >= 0:
		t.Errorf(nowhere, sqlerr.FeatureNotSupported, "COPY delimiter must not appear in the NULL specification")
	case csv && strings.IndexByte(c.Null, c.Quote) >= 0:
		t.Errorf(nowhere, sqlerr.FeatureNotSupported, "CSV quote character must not appear in the NULL specification")
	}
}

// forcedColumns reads FORCE_QUOTE or its like, which may be nil.
func (t translator) forcedColumns(option *pg.DefElem, names []string) []bool {
	forced := slices.Repeat([]bool{option.GetArg().GetAStar() != nil}, len(names))
	listed := option.GetArg().GetList()
	if option != nil && listed == nil && option.Arg.GetAStar() == nil {
		t.Errorf(option.Location, sqlerr.InvalidParameterValue, `argument to option "%s" must be a list of column names`, option.Defname)
	}
	for _, name := range syntax.Strings(listed.GetItems()) {
		if i := slices.Index(names, name); i >= 0 {
			forced[i] = true
		} else {
			t.Errorf(option.Location, sqlerr.UndefinedColumn, `column "%s" does not exist`, name)
		}
	}
	return forced
}
