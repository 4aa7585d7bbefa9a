// Package rollup writes the queries of materialized views that may pre-aggregate a repeated query.
//
// It works on syntax alone, and so only proposes. Whether a view would serve is for the planner to say.
package rollup

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function/builtin/textual"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/syntax"
)

// maxBlocks bounds the aggregating SELECTs of one query that get a view.
const maxBlocks = 4

// Proposal is the query of one view.
type Proposal struct {
	SQL string
	// Name suggests one for the view.
	Name string
	// OwnKeys counts the keys that the repeated query groups by. Added are the view's further keys.
	OwnKeys int
	Added   []Key
}

// Key is a column that a view groups by, so that queries can still filter by it or count its distinct values.
type Key struct {
	// Column is empty if the key is an expression of several.
	Column string
	// Unit, unless empty, is the day or the hour to which a time is cut.
	Unit string
}

// Propose takes queries that differ only in their constants. For each of their SELECTs that aggregates, it returns some
// alternative views. A condition that is the same in every query stays in the view. The columns of any other become keys.
// qualify gives a table's name its schema.
func Propose(queries []string, qualify func(statement.Name) statement.Name) (alternatives [][]Proposal) {
	var samples [][]block
	for _, sql := range queries {
		tree, err := pg.Parse(sql)
		if err != nil || len(tree.Stmts) != 1 || tree.Stmts[0].Stmt.GetSelectStmt() == nil {
			return nil
		}
		samples = append(samples, blocksOf(tree.Stmts[0].Stmt.GetSelectStmt(), qualify))
	}
	for i, b := range samples[0][:min(len(samples[0]), maxBlocks)] {
		var fixed, varying []*pg.Node
		for c, condition := range b.conditions {
			differs := func(other []block) bool {
				return i >= len(other) || c >= len(other[i].conditions) || !syntax.Same(condition, other[i].conditions[c])
			}
			if variesByItself(condition) || slices.ContainsFunc(samples, differs) {
				varying = append(varying, condition)
			} else {
				fixed = append(fixed, condition)
			}
		}
		alternatives = append(alternatives, b.proposals(fixed, varying))
	}
	return alternatives
}

func (b block) proposals(fixed, varying []*pg.Node) (all []Proposal) {
	for _, unit := range []string{"", "day", "hour"} {
		for _, distinctAsKeys := range []bool{false, true} {
			p := b.proposal(fixed, varying, unit, distinctAsKeys)
			if !slices.ContainsFunc(all, func(earlier Proposal) bool { return earlier.SQL == p.SQL }) {
				all = append(all, p)
			}
		}
	}
	return all
}

// proposal cuts to a unit, if one is given, the columns that varying conditions hold within a range.
// With distinctAsKeys, the view has the arguments of DISTINCT calls and not their results, so that its groups can be combined.
func (b block) proposal(fixed, varying []*pg.Node, unit string, distinctAsKeys bool) Proposal {
	var list selectList
	for _, key := range b.keys {
		list.add(deparse(key), headingOf(key))
	}
	p := Proposal{OwnKeys: len(list.items)}
	addKey := func(e *pg.Node, unit string) {
		sql, heading := deparse(e), headingOf(e)
		if unit != "" {
			sql, heading = "date_trunc('"+unit+"', "+sql+")", heading+"_"+unit
		}
		if key := (Key{Unit: unit}); list.add(sql, heading) {
			if columns := columnsOf(e); len(columns) == 1 {
				key.Column = headingOf(columns[0])
			}
			p.Added = append(p.Added, key)
		}
	}
	for _, condition := range varying {
		for _, operand := range testedOperands(condition) {
			if isRange(condition) {
				addKey(operand, unit)
			} else {
				addKey(operand, "")
			}
		}
	}
	calls := slices.Clone(b.calls)
	if distinctAsKeys {
		calls = slices.DeleteFunc(calls, func(call *pg.FuncCall) bool {
			for i := 0; call.AggDistinct && i < len(call.Args); i++ {
				addKey(call.Args[i], "")
			}
			return call.AggDistinct
		})
	}
	keys := slices.Clone(list.headings)
	for _, call := range calls {
		for _, measure := range measuresFor(call) {
			list.add(deparse(measure), headingOf(measure))
		}
	}
	list.add("count(*)", "count")
	p.SQL, p.Name = b.query(list.items, fixed, len(keys)), b.table+"_totals"
	if len(keys) > 0 {
		p.Name = b.table + "_by_" + strings.Join(keys[:min(len(keys), 2)], "_")
	}
	return p
}

func (b block) query(items []string, conditions []*pg.Node, keys int) string {
	lines := []string{"SELECT " + strings.Join(items, ",\n       "), deparseSelect(&pg.SelectStmt{FromClause: b.from}, "SELECT ")}
	if b.with != nil {
		lines = slices.Insert(lines, 0, strings.TrimSuffix(deparseSelect(&pg.SelectStmt{WithClause: b.with}, ""), " SELECT"))
	}
	if len(conditions) > 0 {
		where := conditions[0]
		if len(conditions) > 1 {
			where = pg.MakeBoolExprNode(pg.BoolExprType_AND_EXPR, conditions, 0)
		}
		lines = append(lines, "WHERE "+deparse(where))
	}
	places := make([]string, keys)
	for i := range places {
		places[i] = strconv.Itoa(i + 1)
	}
	if keys > 0 {
		lines = append(lines, "GROUP BY "+strings.Join(places, ", "))
	}
	return strings.Join(lines, "\n")
}

// selectList has each expression once, under a heading of its own.
type selectList struct{ expressions, headings, items []string }

// add is false if the list has the expression already.
func (l *selectList) add(sql, heading string) bool {
	if slices.Contains(l.expressions, sql) {
		return false
	}
	const longest = 50
	heading = strings.ToValidUTF8(heading[:min(len(heading), longest)], "")
	for base, n := heading, 2; slices.Contains(l.headings, heading); n++ {
		heading = base + "_" + strconv.Itoa(n)
	}
	item, quoted := sql, textual.QuoteIdentifier(heading)
	if sql != quoted && !strings.HasSuffix(sql, "."+quoted) {
		item += " AS " + quoted
	}
	l.expressions, l.headings, l.items = append(l.expressions, sql), append(l.headings, heading), append(l.items, item)
	return true
}

// measuresFor returns what a view must hold for a call. Averages cannot be combined, but their sums and counts can.
func measuresFor(call *pg.FuncCall) []*pg.Node {
	if nameOf(call) != "avg" || call.AggDistinct {
		return []*pg.Node{{Node: &pg.Node_FuncCall{FuncCall: call}}}
	}
	var measures []*pg.Node
	for _, name := range []string{"sum", "count"} {
		part := &pg.FuncCall{Funcname: []*pg.Node{pg.MakeStrNode(name)}, Args: call.Args, AggFilter: call.AggFilter}
		measures = append(measures, &pg.Node{Node: &pg.Node_FuncCall{FuncCall: part}})
	}
	return measures
}
