package parser

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/parser/internal/syntax"
)

// MayConflict reports whether s changes what other transactions may change too, and needs nothing but its text to be run again.
func (s *Statement) MayConflict() bool {
	switch n := s.tree.Node.Node.(type) {
	case *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt, *pg.Node_TruncateStmt,
		*pg.Node_AlterTableStmt, *pg.Node_RenameStmt, *pg.Node_AlterObjectSchemaStmt, *pg.Node_DropStmt, *pg.Node_IndexStmt,
		*pg.Node_CreateTableAsStmt, *pg.Node_ViewStmt, *pg.Node_RefreshMatViewStmt, *pg.Node_VacuumStmt, *pg.Node_CallStmt:
		return true
	case *pg.Node_SelectStmt:
		writes := func(cte *pg.Node) bool { return cte.GetCommonTableExpr().GetCtequery().GetSelectStmt() == nil }
		return syntax.Into(n.SelectStmt) != nil || slices.ContainsFunc(n.SelectStmt.GetWithClause().GetCtes(), writes)
	default:
		return false
	}
}

// Executes returns the name of the prepared statement that an EXECUTE runs, and otherwise "".
func (s *Statement) Executes() string { return s.tree.Node.GetExecuteStmt().GetName() }
