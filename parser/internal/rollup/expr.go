package rollup

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/parser/internal/syntax"
)

func nameOf(call *pg.FuncCall) string { return syntax.Last(call.Funcname).GetString_().GetSval() }

func isAggregate(call *pg.FuncCall) bool {
	return slices.ContainsFunc(builtin.Registry().Overloads(nameOf(call)), func(f *function.Function) bool { return f.Aggregate != nil })
}

// variesByItself reports whether a condition may mean something else each time that its text is run, as one with $1 or now() does.
func variesByItself(condition *pg.Node) bool {
	readsSession := func(call *pg.FuncCall) bool {
		changes := func(f *function.Function) bool { return f.Volatility != function.Immutable }
		return len(find[*pg.ColumnRef](call, true)) == 0 && slices.ContainsFunc(builtin.Registry().Overloads(nameOf(call)), changes)
	}
	readsClock := func(s *pg.A_Const) bool {
		return slices.Contains([]string{"now", "today", "yesterday", "tomorrow"}, strings.ToLower(s.GetSval().GetSval()))
	}
	return len(find[*pg.ParamRef](condition, true))+len(find[*pg.SQLValueFunction](condition, true))+len(find[*pg.SubLink](condition, true)) > 0 ||
		slices.ContainsFunc(find[*pg.FuncCall](condition, true), readsSession) || slices.ContainsFunc(find[*pg.A_Const](condition, true), readsClock)
}

func columnsOf(e *pg.Node) []*pg.Node {
	return slices.DeleteFunc(find[*pg.Node](e, false), func(n *pg.Node) bool { return n.GetColumnRef() == nil })
}

// testedOperands returns what a condition compares with constants, or else all its columns.
func testedOperands(condition *pg.Node) []*pg.Node {
	if e := condition.GetAExpr(); e != nil && e.Lexpr != nil && len(columnsOf(e.Lexpr)) > 0 && len(columnsOf(e.Rexpr)) == 0 && !variesByItself(e.Lexpr) {
		return []*pg.Node{e.Lexpr}
	}
	return columnsOf(condition)
}

func isRange(condition *pg.Node) bool {
	return slices.Contains([]string{"<", "<=", ">", ">=", "BETWEEN"}, syntax.Last(condition.GetAExpr().GetName()).GetString_().GetSval())
}

// headingOf names an expression after its first column, and after its function or unit.
func headingOf(e *pg.Node) string {
	var words []string
	if columns := columnsOf(e); len(columns) > 0 {
		words = append(words, syntax.Last(columns[0].GetColumnRef().Fields).GetString_().GetSval())
	}
	if call := e.GetFuncCall(); call != nil && !isAggregate(call) && len(call.Args) > 1 && call.Args[0].GetAConst().GetSval() != nil {
		words = append(words, strings.ToLower(call.Args[0].GetAConst().GetSval().Sval))
	} else if call != nil {
		words = slices.Insert(words, 0, nameOf(call))
	}
	if heading := strings.Join(words, "_"); heading != "" {
		return heading
	}
	return "value"
}

func deparse(e *pg.Node) string {
	return deparseSelect(&pg.SelectStmt{TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(e, 0)}}, "SELECT ")
}

// deparseSelect returns a query's SQL without a prefix. If that fails it returns nothing, and the proposal then does not parse.
func deparseSelect(s *pg.SelectStmt, prefix string) string {
	s.Op, s.LimitOption = pg.SetOperation_SETOP_NONE, pg.LimitOption_LIMIT_OPTION_DEFAULT
	sql, _ := pg.Deparse(&pg.ParseResult{Stmts: []*pg.RawStmt{{Stmt: &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: s}}}}})
	return strings.TrimPrefix(sql, prefix)
}
