package command

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

var parameterModes = map[pg.FunctionParameterMode]statement.ParameterMode{
	pg.FunctionParameterMode_FUNC_PARAM_DEFAULT: statement.InParameter,
	pg.FunctionParameterMode_FUNC_PARAM_IN:      statement.InParameter,
	pg.FunctionParameterMode_FUNC_PARAM_OUT:     statement.OutParameter,
	pg.FunctionParameterMode_FUNC_PARAM_INOUT:   statement.InOutParameter,
	pg.FunctionParameterMode_FUNC_PARAM_TABLE:   statement.TableParameter,
}

func isRoutine(t pg.ObjectType) bool {
	return t == pg.ObjectType_OBJECT_FUNCTION || t == pg.ObjectType_OBJECT_ROUTINE
}

// functionDefinition makes the statements about functions. It returns nil for others.
func (t translator) functionDefinition(node *pg.Node) statement.Statement {
	const kind = statement.FunctionObject
	switch n := node.Node.(type) {
	case *pg.Node_CreateFunctionStmt:
		if !n.CreateFunctionStmt.IsProcedure {
			return t.createFunction(n.CreateFunctionStmt)
		}
	case *pg.Node_DropStmt:
		if s := n.DropStmt; isRoutine(s.RemoveType) {
			d := &statement.Drop{Kind: kind, IfExists: s.MissingOk, Cascade: s.Behavior == pg.DropBehavior_DROP_CASCADE}
			for _, object := range s.Objects {
				d.Names = append(d.Names, t.functionNamed(object.GetObjectWithArgs(), s.MissingOk))
			}
			return d
		}
	case *pg.Node_RenameStmt:
		if s := n.RenameStmt; isRoutine(s.RenameType) {
			name := t.functionNamed(s.Object.GetObjectWithArgs(), false)
			_, parameters, _ := strings.Cut(name.Name, "(")
			return &statement.Rename{Kind: kind, Name: name, To: statement.SignaturePrefix(s.Newname) + parameters}
		}
	case *pg.Node_AlterOwnerStmt:
		if s := n.AlterOwnerStmt; isRoutine(s.ObjectType) {
			return &statement.AlterSecurity{
				Tag: "ALTER FUNCTION", Kind: kind, Name: t.functionNamed(s.Object.GetObjectWithArgs(), false), Owner: t.optionalRole(s.Newowner),
			}
		}
	case *pg.Node_CommentStmt:
		if s := n.CommentStmt; isRoutine(s.Objtype) {
			return &statement.Comment{Kind: kind, Name: t.functionNamed(s.Object.GetObjectWithArgs(), false), Text: s.Comment}
		}
	}
	return nil
}

// functionNamed returns the qualified name, with its signature, of the function that a statement names.
func (t translator) functionNamed(n *pg.ObjectWithArgs, mayBeMissing bool) statement.Name {
	name := t.Qualified(syntax.Strings(n.Objname), nowhere)
	var inputs []statement.Parameter
	for _, arg := range n.Objargs {
		inputs = append(inputs, statement.Parameter{ColumnDefinition: statement.ColumnDefinition{}.WithType(t.ParameterType(arg.GetTypeName()))})
	}
	signature := statement.Signature(name.Name, inputs)
	found := slices.DeleteFunc(t.env.Objects.Functions(name), func(r *statement.Routine) bool { return !n.ArgsUnspecified && r.Name.Name != signature })
	switch {
	case slices.ContainsFunc(found, func(r *statement.Routine) bool { return r.Name.Name != found[0].Name.Name }):
		t.hintedError(sqlerr.AmbiguousFunction, `function name "`+name.Name+`" is not unique`, "Specify the argument list to select the function unambiguously.")
	case len(found) > 0:
		return found[0].Name
	case len(builtin.Registry().Overloads(syntax.Builtin(n.Objname))) > 0 && !mayBeMissing:
		t.Unsupported(nowhere, "changing function %s, which is built in,", name.Name)
	case !mayBeMissing:
		t.Errorf(nowhere, sqlerr.UndefinedFunction, "function %s does not exist", signature)
	}
	return statement.Name{Schema: name.Schema, Name: signature}
}

func (t translator) invalidFunction(format string, args ...any) {
	t.Errorf(nowhere, sqlerr.InvalidFunctionDefinition, format, args...)
}

func (t translator) createFunction(n *pg.CreateFunctionStmt) statement.Statement {
	const usualCost, usualRows = 100, 1000
	f := &statement.Function{Volatility: function.Volatile, Parallel: "u", Cost: usualCost, Set: n.ReturnType.GetSetof(), Standard: n.SqlBody != nil}
	if f.Set {
		f.Rows = usualRows
	}
	t.functionOptions(f, n.Options)
	t.functionParameters(f, n)
	name := t.env.Objects.Place(t.Qualified(syntax.Strings(n.Funcname), nowhere), false)
	name.Name = statement.Signature(name.Name, f.Inputs())
	c := &statement.CreateFunction{Name: name, Function: f, Replace: n.Replace}
	t.Permit(c)
	switch {
	case f.Standard && f.Body.SQL != "":
		t.invalidFunction("duplicate function body specified")
	case f.Standard:
		f.Body.SQL = t.standardBody(n.SqlBody)
	case f.Body.SQL == "":
		t.invalidFunction("no function body specified")
	default:
		trees, err := syntax.Parse(f.Body.SQL, t.env.Footprint)
		if err != nil {
			t.Errorf(nowhere, sqlerr.From(err).Code, "%v", err)
		}
		t.requireOneQuery(len(trees), func() *pg.Node { return trees[0].Node })
	}
	isPolymorphic := slices.ContainsFunc(f.Inputs(), func(p statement.Parameter) bool { return p.Type.IsPseudo() })
	switch routine := (&statement.Routine{Function: f, Name: name}); {
	case f.Standard && isPolymorphic:
		t.invalidFunction("SQL function with unquoted function body cannot have polymorphic arguments")
	case f.Standard:
		f.Body = t.StoreBody(routine)
	case !isPolymorphic && !t.env.TrustsBodies:
		t.StoreBody(routine) // for its checks
	}
	return c
}

func (t translator) requireOneQuery(statements int, first func() *pg.Node) {
	if statements != 1 || first().GetSelectStmt() == nil && first().GetReturnStmt() == nil {
		t.Unsupported(nowhere, "a function whose body is anything but one query")
	}
}

// standardBody returns the query after RETURN, or within BEGIN ATOMIC.
func (t translator) standardBody(body *pg.Node) string {
	if atomic := body.GetList().GetItems(); atomic != nil {
		list := atomic[0].GetList().GetItems()
		t.requireOneQuery(len(list), func() *pg.Node { return list[0] })
		if len(list) == 0 {
			return ""
		}
		body = list[0]
	}
	if returned := body.GetReturnStmt(); returned != nil {
		return "SELECT " + t.deparse(syntax.Deparse, returned.Returnval)
	}
	return t.deparse(syntax.DeparseQuery, body)
}

func (t translator) functionOptions(f *statement.Function, options []*pg.Node) {
	hasLanguage := f.Standard
	for _, node := range options {
		n := node.GetDefElem()
		value, _ := syntax.Literal(n.Arg)
		switch n.Defname {
		case "language":
			if hasLanguage = true; !strings.EqualFold(value, "sql") {
				t.Unsupported(n.Location, "a function in LANGUAGE %s", value)
			}
		case "as":
			f.Body.SQL = syntax.Strings(n.Arg.GetList().GetItems())[0]
		case "volatility":
			f.Volatility = function.Volatility(slices.Index([]string{"immutable", "stable", "volatile"}, value))
		case "strict":
			f.Strict = t.boolean(n)
		case "parallel":
			if f.Parallel = value[:min(len(value), 1)]; !slices.Contains([]string{"safe", "restricted", "unsafe"}, value) {
				t.Errorf(n.Location, sqlerr.SyntaxError, `parameter "parallel" must be SAFE, RESTRICTED, or UNSAFE`)
			}
		case "cost":
			f.Cost = t.positive(n, value)
		case "rows":
			f.Rows = t.positive(n, value)
		case "security":
			if t.boolean(n) {
				t.Unsupported(n.Location, "a function with SECURITY DEFINER")
			}
		default:
			if n.Defname != "leakproof" || t.boolean(n) {
				t.Unsupported(n.Location, "a function with %s", strings.ToUpper(n.Defname))
			}
		}
	}
	if !hasLanguage {
		t.invalidFunction("no language specified")
	}
}

func (t translator) positive(n *pg.DefElem, text string) float64 {
	value, err := strconv.ParseFloat(text, 32)
	if err != nil || value <= 0 {
		t.Errorf(n.Location, sqlerr.InvalidParameterValue, "%s must be positive", strings.ToUpper(n.Defname))
	}
	return value
}

func (t translator) functionParameters(f *statement.Function, n *pg.CreateFunctionStmt) {
	hasDefault := false
	for _, node := range n.Parameters {
		written := node.GetFunctionParameter()
		p := statement.Parameter{Mode: parameterModes[written.Mode]}
		p.ColumnDefinition = statement.ColumnDefinition{Name: written.Name}.WithType(t.ParameterType(written.ArgType))
		isInput := p.Mode == statement.InParameter || p.Mode == statement.InOutParameter
		switch {
		case p.Mode == "":
			t.Unsupported(nowhere, "a function with a VARIADIC parameter")
		case p.Type == types.Record || p.Type == types.Void || p.Type == types.Any:
			t.invalidFunction("SQL functions cannot have arguments of type %s", p.Type)
		case isInput && p.Name != "" && slices.ContainsFunc(f.Inputs(), func(other statement.Parameter) bool { return other.Name == p.Name }):
			t.invalidFunction(`parameter name "%s" used more than once`, p.Name)
		case written.Defexpr != nil && (!isInput || p.Type.IsPseudo()):
			t.invalidFunction("only input parameters of a definite type can have default values")
		case written.Defexpr != nil:
			p.Default, hasDefault = t.StoreDefault(t.deparse(syntax.Deparse, written.Defexpr), p.ColumnDefinition), true
		case isInput && hasDefault:
			t.invalidFunction("input parameters after one with a default value must also have defaults")
		}
		f.Parameters = append(f.Parameters, p)
	}
	outputs, result := f.Outputs(), types.Record
	if len(outputs) == 1 {
		result = outputs[0].SQLType()
	}
	if n.ReturnType == nil && len(outputs) == 0 {
		t.invalidFunction("function result type must be specified")
	} else if n.ReturnType != nil {
		written := proto.CloneOf(n.ReturnType)
		written.Setof = false
		if declared := t.ParameterType(written); len(outputs) == 0 {
			result = declared
		} else if declared != result {
			t.invalidFunction("function result type must be %s because of OUT parameters", result)
		}
	}
	if result == types.Record && len(outputs) == 0 || len(outputs) > 1 && slices.ContainsFunc(outputs, func(p statement.Parameter) bool { return p.Type.IsPseudo() }) {
		t.Unsupported(nowhere, "a function that returns a record whose columns have no definite types")
	}
	// A range type fixes its element's type, but an element's type may have several ranges.
	isRange := func(t types.Type) bool { return t == types.AnyRange || t == types.AnyMultirange }
	if isRange(result) && !slices.ContainsFunc(f.Inputs(), func(p statement.Parameter) bool { return isRange(p.Type) }) {
		t.invalidFunction("cannot determine result data type")
	}
	f.Result = statement.ColumnDefinition{}.WithType(result)
}
