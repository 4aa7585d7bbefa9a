package connect

import "github.com/pail/pail/sources/internal/spark/connect/pb"

// Relation is a plan that gives rows.
type Relation struct{ message *pb.Relation }

// SQL is a statement. It takes no parameters: Spark 4.1 only pastes them into the text, with a quoting of its own.
func SQL(text string) Relation { return Relation{&pb.Relation{Sql: &pb.SQL{Query: text}}} }

// Table reads a table or a view.
func Table(name string) Relation {
	return Relation{&pb.Relation{Read: &pb.Read{NamedTable: &pb.Read_NamedTable{UnparsedIdentifier: name}}}}
}

// Files reads those that match some patterns. The schema is a list of columns, as in DDL.
func Files(format, schema string, patterns []string) Relation {
	return Relation{&pb.Relation{Read: &pb.Read{DataSource: &pb.Read_DataSource{Format: format, Schema: &schema, Paths: patterns}}}}
}

// Rows are those of an Arrow IPC stream.
func Rows(stream []byte) Relation {
	return Relation{&pb.Relation{LocalRelation: &pb.LocalRelation{Data: stream}}}
}

// Select applies a select list.
func (r Relation) Select(items []string) Relation {
	project := &pb.Project{Input: r.message}
	for _, item := range items {
		project.Expressions = append(project.Expressions, &pb.Expression{ExpressionString: &pb.Expression_ExpressionString{Expression: item}})
	}
	return Relation{&pb.Relation{Project: project}}
}

func (r Relation) plan() *pb.Plan { return &pb.Plan{Root: r.message} }
