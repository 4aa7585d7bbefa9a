package connect

import "google.golang.org/protobuf/encoding/protowire"

// Relation is a plan that gives rows.
type Relation struct{ encoded message }

// Field numbers are those of Spark's relations.proto and expressions.proto, and are named for their message.
const (
	relationRead, relationProject, relationSQL protowire.Number = 2, 3, 10

	readNamedTable, readDataSource          protowire.Number = 1, 2
	namedTableIdentifier                    protowire.Number = 1
	sourceFormat, sourceSchema, sourcePaths protowire.Number = 1, 2, 4
	projectInput, projectExpressions        protowire.Number = 1, 3
	sqlQuery                                protowire.Number = 1
	expressionString, stringExpression      protowire.Number = 4, 1
)

// SQL is a statement. It takes no parameters: Spark 4.1 only pastes them into the text, with a quoting of its own.
func SQL(text string) Relation { return Relation{nest(message(text), relationSQL, sqlQuery)} }

// Table reads a table or a view.
func Table(name string) Relation {
	return Relation{nest(message(name), relationRead, readNamedTable, namedTableIdentifier)}
}

// Parquet reads the files that match some patterns. The schema is a list of columns, as in DDL.
func Parquet(schema string, patterns []string) Relation {
	source := message{}.withText(sourceFormat, "parquet").withText(sourceSchema, schema)
	for _, pattern := range patterns {
		source = source.withText(sourcePaths, pattern)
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
