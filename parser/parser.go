// Package parser turns SQL text into typed statements. A text is parsed once,
// and bound anew at each execution, against the catalog as it is then.
package parser

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/bind"
	"github.com/pail/pail/parser/internal/command"
	"github.com/pail/pail/parser/internal/syntax"
)

// Environment is what binding needs to know of a connection.
type Environment = statement.Environment

// Statement is one parsed statement. It is immutable.
type Statement struct{ tree syntax.Statement }

// Parse splits sql into statements: none if it holds only blanks and comments.
// The positions in its errors, and in those of Bind, count bytes of sql.
func Parse(sql string) ([]*Statement, error) { return ParseWithin(sql, nil) }

// ParseWithin is Parse for a client's text. It adds the statements' Bytes to a footprint, and fails if that lacks room.
func ParseWithin(sql string, footprint *memory.Footprint) ([]*Statement, error) {
	trees, err := syntax.Parse(sql, footprint)
	if err != nil {
		return nil, err
	}
	statements := make([]*Statement, len(trees))
	for i, tree := range trees {
		statements[i] = &Statement{tree}
	}
	return statements, nil
}

// Bind resolves the statement's names and types. It returns the type of each
// parameter, inferring those that are Unknown in parameters or lie beyond its end.
func (s *Statement) Bind(env Environment, parameters []types.Type) (_ statement.Statement, _ []types.Type, err error) {
	defer sqlerr.Recover(&err)
	return command.Bind(s.tree, env, parameters, true)
}

// BindSimple is Bind for a statement that is given no parameters, in which $1 is an error.
func (s *Statement) BindSimple(env Environment) (_ statement.Statement, err error) {
	defer sqlerr.Recover(&err)
	bound, _, err := command.Bind(s.tree, env, nil, false)
	return bound, err
}

// UpgradeView binds a view that is Unbound, so that it has the columns that it was made with.
func UpgradeView(env Environment, r *statement.Relation) (_ *statement.View, err error) {
	defer sqlerr.Recover(&err)
	return bind.UpgradeView(bind.Input{Environment: env, Registry: builtin.Registry()}, r)
}

// Bytes is about the memory that the statement keeps alive, which includes all of the text that it was parsed from.
func (s *Statement) Bytes() int64 { return s.tree.Bytes() + int64(len(s.tree.Source)) }

// Text is the statement's own SQL.
func (s *Statement) Text() string { return s.tree.Text() }

// PublicText is Text, or only the command if the statement is of a kind that may hold a password.
func (s *Statement) PublicText() string {
	if s.MayHoldSecret() {
		return s.tree.Command() + " ..."
	}
	return s.Text()
}

// MayHoldSecret reports whether s is of a kind that takes a password.
func (s *Statement) MayHoldSecret() bool {
	switch s.tree.Node.Node.(type) {
	case *pg.Node_CreateRoleStmt, *pg.Node_AlterRoleStmt, *pg.Node_CreateUserMappingStmt, *pg.Node_AlterUserMappingStmt,
		*pg.Node_CreateForeignServerStmt, *pg.Node_AlterForeignServerStmt, *pg.Node_CreateSubscriptionStmt, *pg.Node_AlterSubscriptionStmt:
		return true
	default:
		return false
	}
}

// Body returns the statement inside a PREPARE, and otherwise nil. Its Text is that of the PREPARE.
func (s *Statement) Body() *Statement {
	prepare := s.tree.Node.GetPrepareStmt()
	if prepare == nil {
		return nil
	}
	return &Statement{s.tree.Inner(prepare.Query)}
}

// WithQuery turns CREATE TABLE ... AS EXECUTE into a CREATE TABLE ... AS of the statement that it names.
// It returns nil if that is no query.
func (s *Statement) WithQuery(prepared *Statement) *Statement {
	if prepared.tree.Node.GetSelectStmt() == nil {
		return nil
	}
	node := s.tree.Node
	if explain := node.GetExplainStmt(); explain != nil {
		node = explain.Query
	}
	own := node.GetCreateTableAsStmt()
	create := &pg.CreateTableAsStmt{Query: prepared.tree.Node, Into: own.Into, Objtype: own.Objtype, IfNotExists: own.IfNotExists}
	return &Statement{prepared.tree.Inner(&pg.Node{Node: &pg.Node_CreateTableAsStmt{CreateTableAsStmt: create}})}
}

// IsPreparable reports whether s is of a kind that PREPARE takes.
func (s *Statement) IsPreparable() bool {
	switch s.tree.Node.Node.(type) {
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt:
		return true
	default:
		return false
	}
}

// EndsTransaction reports whether s is COMMIT, ROLLBACK or ROLLBACK TO: all that a failed transaction accepts.
func (s *Statement) EndsTransaction() bool {
	switch s.tree.Node.GetTransactionStmt().GetKind() {
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK,
		pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return true
	default:
		return false
	}
}

// StoresQuery reports whether s binds a query that the catalog is to keep.
func (s *Statement) StoresQuery() bool {
	n := s.tree.Node
	return n.GetViewStmt() != nil || n.GetCreatePolicyStmt() != nil || n.GetAlterPolicyStmt() != nil ||
		n.GetCreateTableAsStmt().GetObjtype() == pg.ObjectType_OBJECT_MATVIEW
}

// ResetsIdentity reports whether s is of a kind that a session needs once it may no longer act as its role.
func (s *Statement) ResetsIdentity() bool {
	n := s.tree.Node
	return n.GetVariableSetStmt() != nil || n.GetTransactionStmt() != nil || n.GetDiscardStmt() != nil
}

// TakesSnapshot reports whether s takes the snapshot of a REPEATABLE READ transaction that has none yet.
func (s *Statement) TakesSnapshot() bool {
	switch s.tree.Node.Node.(type) {
	case *pg.Node_TransactionStmt, *pg.Node_VariableSetStmt, *pg.Node_VariableShowStmt, *pg.Node_ConstraintsSetStmt,
		*pg.Node_LockStmt, *pg.Node_FetchStmt, *pg.Node_ListenStmt, *pg.Node_UnlistenStmt, *pg.Node_CheckPointStmt:
		return false
	default:
		return true
	}
}

// ReturnsRows reports whether s has a result set. For EXECUTE, where that
// depends on the prepared statement, it is true.
func (s *Statement) ReturnsRows() bool {
	switch n := s.tree.Node.Node.(type) {
	case *pg.Node_SelectStmt:
		return syntax.Into(n.SelectStmt) == nil
	case *pg.Node_InsertStmt:
		return len(n.InsertStmt.ReturningList) > 0
	case *pg.Node_UpdateStmt:
		return len(n.UpdateStmt.ReturningList) > 0
	case *pg.Node_DeleteStmt:
		return len(n.DeleteStmt.ReturningList) > 0
	case *pg.Node_FetchStmt:
		return !n.FetchStmt.Ismove
	case *pg.Node_ExplainStmt, *pg.Node_VariableShowStmt, *pg.Node_ExecuteStmt:
		return true
	default:
		return false
	}
}
