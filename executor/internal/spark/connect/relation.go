package connect

import "google.golang.org/protobuf/encoding/protowire"

// Relation is a plan that gives rows.
type Relation struct{ encoded message }

// Field numbers are those of Spark's relations.proto and expressions.proto, and are named for their message.
const (
	relationRead, relationProject, relationSQL protowire.Number = 2, 3, 10

	readNamedTable, readDataSource                         protowire.Number = 1, 2
	namedTableIdentifier                                   protowire.Number = 1
	sourceFormat, sourceSchema, sourceOptions, sourcePaths protowire.Number = 1, 2, 3, 4
	projectInput, projectExpressions                       protowire.Number = 1, 3
	sqlQuery, sqlArguments                                 protowire.Number = 1, 5

	expressionLiteral, expressionString protowire.Number = 1, 4
	literalString, stringExpression     protowire.Number = 13, 1
)

// SQL is a statement, with a string for each ? in it.
func SQL(text string, arguments ...string) Relation {
	sql := message{}.withText(sqlQuery, text)
	for _, argument := range arguments {
		sql = sql.with(sqlArguments, nest(message(argument), expressionLiteral, literalString))
	}
	return Relation{nest(sql, relationSQL)}
}

// Table reads a table or a view.
func Table(name string) Relation {
	return Relation{nest(message(name), relationRead, readNamedTable, namedTableIdentifier)}
}

// Parquet reads just these files, whose paths are not patterns. The schema is a list of columns, as in DDL.
func Parquet(schema string, paths []string) Relation {
	source := message{}.withText(sourceFormat, "parquet").withText(sourceSchema, schema).with(sourceOptions, pair("__globPaths__", "false"))
	for _, path := range paths {
		source = source.withText(sourcePaths, path)
	}
	return Relation{nest(source, relationRead, readDataSource)}
}

// Select applies a select list.
func (r Relation) Select(items []string) Relation {
	project := message{}.with(projectInput, r.encoded)
	for _, item := range items {
		project = project.with(projectExpressions, nest(message(item), expressionString, stringExpression))
	}
	return Relation{nest(project, relationProject)}
}
