package rollup

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/pail/pail/internal/statement"
)

// block is a SELECT that aggregates.
type block struct {
	// with is the whole query's, if the block reads any of it.
	with                   *pg.WithClause
	from, conditions, keys []*pg.Node
	calls                  []*pg.FuncCall
	// table is the first name in its FROM.
	table string
}

// blocksOf qualifies the tables of a query, and returns its blocks that aggregate no other block's rows.
func blocksOf(query *pg.SelectStmt, qualify func(statement.Name) statement.Name) (blocks []block) {
	ctes := find[*pg.CommonTableExpr](query, true)
	isCTE := func(r *pg.RangeVar) bool {
		return r.Schemaname == "" && slices.ContainsFunc(ctes, func(c *pg.CommonTableExpr) bool { return c.Ctename == r.Relname })
	}
	for _, r := range find[*pg.RangeVar](query, true) {
		if !isCTE(r) {
			r.Catalogname, r.Schemaname = "", qualify(statement.Name{Schema: r.Schemaname, Name: r.Relname}).Schema
		}
	}
	for _, s := range find[*pg.SelectStmt](query, true) {
		from := &pg.List{Items: s.FromClause}
		if len(s.FromClause) == 0 || !aggregates(s) || slices.ContainsFunc(find[*pg.SelectStmt](from, true), aggregates) {
			continue
		}
		b := block{from: s.FromClause, conditions: conjuncts(s.WhereClause), keys: keysOf(s, s.GroupClause), calls: callsOf(s), table: "rows"}
		tables := find[*pg.RangeVar](from, true)
		if len(tables) > 0 {
			b.table = tables[0].Relname
		}
		if slices.ContainsFunc(tables, isCTE) {
			if b.with = query.WithClause; b.with == nil || slices.ContainsFunc(find[*pg.SelectStmt](b.with, true), aggregates) {
				continue
			}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func aggregates(s *pg.SelectStmt) bool { return len(s.GroupClause) > 0 || len(callsOf(s)) > 0 }

func callsOf(s *pg.SelectStmt) []*pg.FuncCall {
	uses := &pg.List{Items: slices.Concat(s.TargetList, s.SortClause, conjuncts(s.HavingClause))}
	return slices.DeleteFunc(find[*pg.FuncCall](uses, false), func(call *pg.FuncCall) bool { return call.Over != nil || !isAggregate(call) })
}

// keysOf returns the expressions that some items of a GROUP BY stand for, which may be outputs' places or names.
func keysOf(s *pg.SelectStmt, items []*pg.Node) (keys []*pg.Node) {
	for _, item := range items {
		place := int(item.GetAConst().GetIval().GetIval()) - 1
		if fields := item.GetColumnRef().GetFields(); len(fields) == 1 {
			place = slices.IndexFunc(s.TargetList, func(t *pg.Node) bool { return t.GetResTarget().Name == headingOf(item) })
		}
		switch {
		case item.GetGroupingSet() != nil || item.GetRowExpr() != nil:
			keys = append(keys, keysOf(s, slices.Concat(item.GetGroupingSet().GetContent(), item.GetRowExpr().GetArgs()))...)
		case place >= 0 && place < len(s.TargetList):
			keys = append(keys, s.TargetList[place].GetResTarget().Val)
		default:
			keys = append(keys, item)
		}
	}
	return keys
}

func conjuncts(condition *pg.Node) (all []*pg.Node) {
	if condition == nil {
		return nil
	}
	if condition.GetBoolExpr().GetBoolop() != pg.BoolExprType_AND_EXPR {
		return []*pg.Node{condition}
	}
	for _, arg := range condition.GetBoolExpr().Args {
		all = append(all, conjuncts(arg)...)
	}
	return all
}

// find returns the nodes of one type in a tree, parents first. It enters subqueries only if deep is set.
func find[T proto.Message](root proto.Message, deep bool) (found []T) {
	if match, ok := root.(T); ok {
		found = append(found, match)
	}
	if _, isQuery := root.(*pg.SelectStmt); isQuery && !deep {
		return found
	}
	for _, child := range childrenOf(root) {
		found = append(found, find[T](child, deep)...)
	}
	return found
}

func childrenOf(parent proto.Message) (children []proto.Message) {
	m := parent.ProtoReflect()
	if node, ok := parent.(*pg.Node); ok { // which has hundreds of fields, of which at most one is set
		if node.GetNode() == nil {
			return nil
		}
		return []proto.Message{m.Get(m.WhichOneof(m.Descriptor().Oneofs().Get(0))).Message().Interface()}
	}
	for i, fields := 0, m.Descriptor().Fields(); i < fields.Len(); i++ {
		switch field := fields.Get(i); {
		case field.Message() == nil || !m.Has(field):
		case field.IsList():
			for k, list := 0, m.Get(field).List(); k < list.Len(); k++ {
				children = append(children, list.Get(k).Message().Interface())
			}
		default:
			children = append(children, m.Get(field).Message().Interface())
		}
	}
	return children
}
