package command

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// call binds CALL. A procedure's arguments are text, but for those that choose a table's version.
func (t translator) call(n *pg.FuncCall) statement.Statement {
	name := syntax.Dotted(n.Funcname)
	i := slices.IndexFunc(statement.Procedures, func(p *statement.Procedure) bool { return p.Name == name })
	if i < 0 {
		t.Fail(n.Location, sqlerr.New(sqlerr.UndefinedFunction, "procedure %s does not exist", name).
			WithHint("The procedures are pail.mount, pail.unmount and pail.rollback."))
		return nil
	}
	call := &statement.Call{Procedure: statement.Procedures[i]}
	parameters := call.Procedure.Parameters
	if len(n.Args) == 0 || len(n.Args) > len(parameters) {
		t.Fail(n.Location, sqlerr.New(sqlerr.UndefinedFunction, "procedure %s does not take %d arguments", name, len(n.Args)).
			WithHint("Write CALL %s.", call.Procedure))
		return nil
	}
	var args []*pg.Node
	var argTypes []types.Type
	for i, arg := range n.Args {
		parameter := parameters[i]
		if named := arg.GetNamedArgExpr(); named != nil {
			parameter, arg = named.Name, named.Arg
		}
		if !slices.Contains(parameters, parameter) || slices.Contains(call.Given, parameter) {
			t.Fail(n.Location, sqlerr.New(sqlerr.UndefinedFunction, "procedure %s takes no further argument %q", name, parameter).
				WithHint("Write CALL %s.", call.Procedure))
			return nil
		}
		argType, _ := statement.VersionType(parameter)
		call.Given, args, argTypes = append(call.Given, parameter), append(args, arg), append(argTypes, argType)
	}
	call.Arguments = t.CallArguments(args, argTypes)
	return call
}
