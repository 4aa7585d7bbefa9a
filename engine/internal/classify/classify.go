// Package classify says what a bound statement of any kind reads, changes and defines.
package classify

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/statement"
)

// Query returns a statement's main query, or nil if it reads no rows.
func Query(s statement.Statement) *plan.Query {
	switch s := s.(type) {
	case *statement.Select:
		return s.Query
	case *statement.WritingSelect:
		return s.Select.Query
	case *statement.Write:
		return s.Query
	case *statement.CreateTable:
		return s.Query
	case *statement.Declare:
		return s.Query
	case *statement.CopyOut:
		return s.Query
	case *statement.CopyParquet:
		return s.Query
	case *statement.Explain:
		return Query(s.Statement)
	}
	return nil
}

// Steps returns the queries that must run before a statement's main query.
func Steps(s statement.Statement) []statement.Step {
	switch s := s.(type) {
	case *statement.Write:
		return s.Steps
	case *statement.WritingSelect:
		return s.Steps
	}
	return nil
}

// ChangedTables returns the tables that a statement changes, and the lock that it takes on them. Writers and DDL do not wait for
// each other, since their conflicts are found at the commit. But a new constraint must see every row, so it keeps writers out.
func ChangedTables(s statement.Statement) (tables []statement.Name, _ statement.LockMode) {
	for _, step := range Steps(s) {
		if step.Write != nil {
			tables = append(tables, step.Write.Target.Name)
		}
	}
	switch s := s.(type) {
	case *statement.Write:
		tables = append(tables, s.Target.Name)
	case *statement.CopyIn:
		tables = append(tables, s.Target.Name)
	case *statement.Truncate:
		tables = s.Tables
	case *statement.Refresh:
		tables = append(tables, s.Name)
	case *statement.Drop:
		if s.Kind != statement.SchemaObject && s.Kind != statement.ServerObject && s.Kind != statement.IndexObject && !s.Kind.IsType() {
			tables = s.Names
		}
	case *statement.AlterTable:
		if tables = append(tables, s.Name); s.Added == nil {
			break
		}
		for _, k := range s.Constraints.ForeignKeys {
			if slices.Contains(s.Added, k.Name) {
				tables = append(tables, k.Parent(s.Name))
			}
		}
		return tables, statement.ShareRowExclusiveLock
	case *statement.CreateTable:
		for _, k := range s.Constraints.ForeignKeys {
			if k.Table != (statement.Name{}) {
				tables = append(tables, k.Table)
			}
		}
	}
	return tables, statement.RowExclusiveLock
}

// DefinitionTag returns the command tag of a statement that changes the catalog, and "" for any other.
func DefinitionTag(s statement.Statement) string {
	switch d := s.(type) {
	case *statement.CreateSchema:
		return "CREATE SCHEMA"
	case *statement.CreateTable:
		return "CREATE TABLE"
	case *statement.Refresh:
		return "REFRESH MATERIALIZED VIEW"
	case *statement.CreateForeignTable:
		return "CREATE FOREIGN TABLE"
	case *statement.CreateView:
		return "CREATE VIEW"
	case *statement.CreateType:
		return "CREATE " + string(statement.KindOfType(&d.Definition))
	case *statement.AlterType:
		return "ALTER " + string(d.Kind)
	case *statement.Drop:
		return "DROP " + string(d.Kind)
	case *statement.Rename:
		return "ALTER " + string(d.Kind)
	case *statement.Comment:
		return "COMMENT"
	case *statement.Truncate:
		return "TRUNCATE TABLE"
	case *statement.AlterTable:
		return cmp.Or(d.Tag, "ALTER "+string(cmp.Or(d.Kind, statement.TableObject)))
	case *statement.SetSchema:
		return "ALTER " + string(d.Kind)
	case *statement.CreateSequence:
		return "CREATE SEQUENCE"
	case *statement.AlterSequence:
		return "ALTER SEQUENCE"
	case *statement.CreateFunction:
		return "CREATE FUNCTION"
	case *statement.CreateServer:
		return "CREATE SERVER"
	case *statement.AlterServer:
		return "ALTER SERVER"
	case *statement.CreateUserMapping:
		return "CREATE USER MAPPING"
	case *statement.AlterUserMapping:
		return "ALTER USER MAPPING"
	case *statement.DropUserMapping:
		return "DROP USER MAPPING"
	case *statement.ImportForeignSchema:
		return "IMPORT FOREIGN SCHEMA"
	case *statement.Call:
		return "CALL"
	case statement.Access:
		return d.CommandTag()
	}
	return ""
}
