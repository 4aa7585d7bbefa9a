package command

import (
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

const invalidCursorDefinition sqlerr.Code = "42P11"

// The bits of DeclareCursorStmt.Options.
const (
	cursorBinary   = 0x1
	cursorScroll   = 0x2
	cursorNoScroll = 0x4
	cursorHold     = 0x20
)

// connectionStatement makes the statements that act on a connection's state. It returns nil for others.
func (t translator) connectionStatement(node *pg.Node) statement.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_VariableSetStmt:
		return t.set(n.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		if name := strings.ToLower(n.VariableShowStmt.Name); name != "all" {
			return &statement.Show{Name: name}
		}
		return &statement.Show{}
	case *pg.Node_TransactionStmt:
		return t.transaction(n.TransactionStmt)
	case *pg.Node_PrepareStmt:
		return t.prepare(n.PrepareStmt)
	case *pg.Node_ExecuteStmt:
		return t.execute(n.ExecuteStmt)
	case *pg.Node_DeallocateStmt:
		return &statement.Deallocate{Name: n.DeallocateStmt.Name}
	case *pg.Node_DeclareCursorStmt:
		return t.declare(n.DeclareCursorStmt)
	case *pg.Node_FetchStmt:
		f := n.FetchStmt
		direction := statement.Direction(f.Direction - pg.FetchDirection_FETCH_FORWARD) // the two list them in one order
		return &statement.Fetch{Cursor: f.Portalname, Direction: direction, Count: f.HowMany, Move: f.Ismove}
	case *pg.Node_ClosePortalStmt:
		return &statement.Close{Cursor: n.ClosePortalStmt.Portalname}
	case *pg.Node_DiscardStmt:
		return &statement.Discard{Target: statement.DiscardTarget(strings.TrimPrefix(n.DiscardStmt.Target.String(), "DISCARD_"))}
	case *pg.Node_UnlistenStmt:
		return &statement.Nothing{Tag: "UNLISTEN"}
	case *pg.Node_VacuumStmt:
		return t.maintain(n.VacuumStmt)
	}
	return nil
}

// maintain checks the names in VACUUM or ANALYZE. No table keeps statistics that could go stale.
func (t translator) maintain(n *pg.VacuumStmt) statement.Statement {
	v := &statement.Vacuum{}
	for _, node := range n.Options {
		if option := node.GetDefElem(); option.Defname == "full" {
			v.Full = t.boolean(option)
		}
	}
	for _, node := range n.Rels {
		target := node.GetVacuumRelation()
		v.Tables = append(v.Tables, t.Name(target.Relation))
		check := t.tableQuery(target.Relation, target.VaCols)
		if len(target.VaCols) == 0 {
			check.TargetList = nil // a table may have more columns than a query
		}
		t.Unchecked(func() { t.Query(check) })
	}
	if n.IsVacuumcmd {
		return v
	}
	return &statement.Nothing{Tag: "ANALYZE"}
}

func (t translator) set(n *pg.VariableSetStmt) statement.Statement {
	name := strings.ToLower(n.Name)
	switch n.Kind {
	case pg.VariableSetKind_VAR_RESET, pg.VariableSetKind_VAR_RESET_ALL:
		return &statement.Reset{Name: name}
	case pg.VariableSetKind_VAR_SET_CURRENT:
		t.Unsupported(nowhere, "SET FROM CURRENT")
	case pg.VariableSetKind_VAR_SET_MULTI:
		switch name {
		case "transaction":
			return &statement.SetTransaction{Modes: transactionModes(n.Args, ""), Local: n.IsLocal}
		case "session characteristics":
			return &statement.SetTransaction{Modes: transactionModes(n.Args, "default_"), Local: n.IsLocal}
		}
		t.Unsupported(nowhere, "SET %s", n.Name)
		return nil
	default:
	}
	s := &statement.Set{Name: name, Local: n.IsLocal}
	for _, arg := range n.Args {
		s.Values = append(s.Values, t.settingValue(arg))
	}
	return s
}

// settingValue reads a literal, or the interval of SET TIME ZONE as hours.
func (t translator) settingValue(arg *pg.Node) string {
	cast := arg.GetTypeCast()
	if cast == nil {
		value, ok := syntax.Literal(arg)
		if !ok {
			t.Errorf(syntax.Start(arg), sqlerr.SyntaxError, "a setting's value must be a constant")
		}
		return value
	}
	written, _ := syntax.Literal(cast.Arg)
	value, err := codec.ParseText(t.Type(cast.TypeName), written, t.env.Style)
	if err != nil {
		t.Fail(syntax.Start(cast.Arg), err)
	} else if value.Interval.Months != 0 || value.Interval.Days != 0 {
		t.Errorf(nowhere, sqlerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "INTERVAL '%s'"`, written)
	}
	return strconv.FormatFloat((time.Duration(value.Interval.Micros) * time.Microsecond).Hours(), 'f', -1, 64)
}

func transactionModes(options []*pg.Node, prefix string) []statement.Option {
	var modes []statement.Option
	for _, node := range options {
		option := node.GetDefElem()
		value, _ := syntax.Literal(option.Arg)
		switch value {
		case "0":
			value = "off"
		case "1":
			value = "on"
		}
		modes = append(modes, statement.Option{Name: prefix + option.Defname, Value: value})
	}
	return modes
}

func (t translator) transaction(n *pg.TransactionStmt) statement.Statement {
	switch n.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN, pg.TransactionStmtKind_TRANS_STMT_START:
		return &statement.Begin{Modes: transactionModes(n.Options, ""), Start: n.Kind == pg.TransactionStmtKind_TRANS_STMT_START}
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return &statement.Commit{Chain: n.Chain}
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return &statement.Rollback{Chain: n.Chain}
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return &statement.Savepoint{Name: n.SavepointName}
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return &statement.Release{Name: n.SavepointName}
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return &statement.RollbackTo{Name: n.SavepointName}
	default:
		t.Unsupported(nowhere, "two-phase commit")
		return nil
	}
}

// prepare binds the body with a binder of its own, since its parameters are not those of the PREPARE itself.
func (t translator) prepare(n *pg.PrepareStmt) statement.Statement {
	var declared []types.Type
	for _, node := range n.Argtypes {
		declared = append(declared, t.Type(node.GetTypeName()).Base())
	}
	t.env.Describing = true
	_, parameters, err := Bind(t.tree.Inner(n.Query), t.env, declared, true)
	if err != nil {
		t.Fail(nowhere, err)
	}
	return &statement.Prepare{Name: n.Name, Parameters: parameters}
}

func (t translator) execute(n *pg.ExecuteStmt) *statement.Execute {
	var parameters []types.Type
	exists := false
	if t.env.Prepared != nil {
		parameters, exists = t.env.Prepared(n.Name)
	}
	e := &statement.Execute{Name: n.Name}
	switch {
	case !exists:
		t.Errorf(nowhere, sqlerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, n.Name)
	case len(parameters) == 0:
	case len(parameters) != len(n.Params):
		t.Fail(nowhere, sqlerr.New(sqlerr.SyntaxError, `wrong number of parameters for prepared statement "%s"`, n.Name).
			WithDetail("Expected %d parameters but got %d.", len(parameters), len(n.Params)))
	default:
		e.Arguments = t.Arguments(n.Params, parameters)
	}
	return e
}

func (t translator) declare(n *pg.DeclareCursorStmt) statement.Statement {
	has := func(bit int32) bool { return n.Options&bit != 0 }
	if has(cursorScroll) && has(cursorNoScroll) {
		t.Errorf(nowhere, invalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL")
	}
	return &statement.Declare{
		Name: n.Portalname, Query: t.query(n.Query.GetSelectStmt()),
		Binary: has(cursorBinary), Hold: has(cursorHold), Scroll: has(cursorScroll), NoScroll: has(cursorNoScroll),
	}
}
