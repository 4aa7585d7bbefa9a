// Package command turns the tree of any statement into a typed one. It leaves
// the queries inside to package bind.
package command

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/bind"
	"github.com/pail/pail/parser/internal/syntax"
)

const nowhere = -1

// translator makes one statement. Like its Binder, it keeps the first error and goes on.
type translator struct {
	*bind.Binder
	env  statement.Environment
	tree syntax.Statement
}

// Bind makes a typed statement, and returns its parameters' types. With more, it may use others than those listed.
func Bind(tree syntax.Statement, env statement.Environment, parameters []types.Type, more bool) (statement.Statement, []types.Type, error) {
	if n := tree.Node; n.GetViewStmt() != nil || n.GetCreateStmt() != nil || n.GetAlterTableStmt() != nil || n.GetCreateForeignTableStmt() != nil ||
		n.GetCreateTableAsStmt().GetObjtype() == pg.ObjectType_OBJECT_MATVIEW {
		parameters, more = nil, false // their SQL is stored, and outlives any parameter
	}
	if err := env.Footprint.Add(tree.PlanBytes()); err != nil {
		return nil, nil, err
	}
	in := bind.Input{Environment: env, Registry: builtin.Registry(), Source: tree.Source, Parameters: parameters, MoreParameters: more}
	return bind.Run(in, func(b *bind.Binder) statement.Statement {
		s := translator{b, env, tree}.statement(tree.Node)
		b.Permit(s)
		return s
	})
}

func (t translator) statement(node *pg.Node) statement.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_SelectStmt:
		if into := syntax.Into(n.SelectStmt); into != nil {
			return t.createTableAs(into, n.SelectStmt)
		}
		t.AllowWrites(n.SelectStmt.WithClause)
		s := t.Select(n.SelectStmt)
		if t.Steps() != nil {
			return &statement.WritingSelect{Steps: t.Steps(), Select: s}
		}
		return s
	case *pg.Node_InsertStmt:
		return write(t, n.InsertStmt, t.Insert)
	case *pg.Node_UpdateStmt:
		return write(t, n.UpdateStmt, t.Update)
	case *pg.Node_DeleteStmt:
		return write(t, n.DeleteStmt, t.Delete)
	case *pg.Node_MergeStmt:
		return write(t, n.MergeStmt, t.Merge)
	case *pg.Node_LockStmt:
		return t.lock(n.LockStmt)
	case *pg.Node_CopyStmt:
		return t.copy(n.CopyStmt)
	case *pg.Node_ExplainStmt:
		return t.explain(n.ExplainStmt)
	case *pg.Node_CallStmt:
		return t.call(n.CallStmt.Funccall)
	}
	for _, family := range [...]func(translator, *pg.Node) statement.Statement{
		translator.connectionStatement, translator.roleDefinition, translator.accessDefinition, translator.typeDefinition,
		translator.serverDefinition, translator.materializedView, translator.indexDefinition, translator.sequenceDefinition,
		translator.functionDefinition, translator.definition,
	} {
		if s := family(t, node); s != nil {
			return s
		}
	}
	t.Unsupported(nowhere, "%s", t.tree.Command())
	return nil
}

// write binds an INSERT, an UPDATE, a DELETE or a MERGE, with the steps that come before it.
func write[N interface{ GetWithClause() *pg.WithClause }](t translator, n N, bind func(N) *statement.Write) *statement.Write {
	t.AllowWrites(n.GetWithClause())
	w := bind(n)
	if w != nil {
		w.Steps = t.Steps()
	}
	return w
}

// query binds the query inside another statement.
func (t translator) query(s *pg.SelectStmt) *plan.Query { return t.Query(t.withoutInto(s)) }

func (t translator) withoutInto(s *pg.SelectStmt) *pg.SelectStmt {
	if into := syntax.Into(s); into != nil {
		t.Errorf(into.Rel.Location, sqlerr.SyntaxError, "SELECT ... INTO is not allowed here")
	}
	return s
}

func (t translator) explain(n *pg.ExplainStmt) statement.Statement {
	e := &statement.Explain{Costs: true}
	given := map[string]bool{}
	var ignored bool
	switches := map[string]*bool{
		"analyze": &e.Analyze, "verbose": &e.Verbose, "costs": &e.Costs, "timing": &e.Timing, "summary": &e.Summary,
		"buffers": &ignored, "wal": &ignored, "settings": &ignored,
	}
	for _, node := range n.Options {
		option := node.GetDefElem()
		given[option.Defname] = true
		switch value := switches[option.Defname]; {
		case value != nil:
			*value = t.boolean(option)
		case option.Defname == "format":
			e.JSON = t.isJSONFormat(option)
		case option.Defname == "generic_plan":
			t.Unsupported(option.Location, "EXPLAIN option GENERIC_PLAN")
		default:
			t.Errorf(option.Location, sqlerr.SyntaxError, `unrecognized EXPLAIN option "%s"`, option.Defname)
		}
	}
	if e.Timing && !e.Analyze {
		t.Errorf(nowhere, sqlerr.InvalidParameterValue, "EXPLAIN option TIMING requires ANALYZE")
	}
	e.Timing = e.Timing || e.Analyze && !given["timing"]
	e.Summary = e.Summary || e.Analyze && !given["summary"]
	switch e.Statement = t.statement(n.Query); e.Statement.(type) {
	case *statement.Select, *statement.WritingSelect, *statement.Execute, *statement.Write, *statement.CreateTable:
	default:
		t.Unsupported(nowhere, "EXPLAIN of anything but a query or a write")
	}
	return e
}

func (t translator) isJSONFormat(option *pg.DefElem) bool {
	format, _ := syntax.Literal(option.Arg)
	switch format {
	case "text", "json":
	case "xml", "yaml":
		t.Unsupported(option.Location, "EXPLAIN format %s", format)
	default:
		t.Errorf(option.Location, sqlerr.InvalidParameterValue, `unrecognized value for EXPLAIN option "format": "%s"`, format)
	}
	return format == "json"
}

// boolean reads an option that is true if it has no value.
func (t translator) boolean(option *pg.DefElem) bool {
	value, _ := syntax.Literal(option.Arg)
	switch strings.ToLower(value) {
	case "", "true", "on", "1":
		return true
	case "false", "off", "0":
	default:
		t.Errorf(option.Location, sqlerr.SyntaxError, "%s requires a Boolean value", option.Defname)
	}
	return false
}
