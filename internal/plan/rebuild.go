package plan

import "slices"

// Rebuilder copies a node, passing each of its parts through a function. A nil function changes nothing.
type Rebuilder struct {
	Input func(Node) Node
	Expr  func(Expr) Expr
	// Column gets the columns that the node defines, or names outside an expression.
	Column func(*Column) *Column
}

// Rebuild returns the copy of n.
func (r Rebuilder) Rebuild(n Node) Node {
	switch n := n.(type) {
	case *Scan:
		return &Scan{Table: n.Table, Alias: n.Alias, Columns: r.columns(n.Columns), Fields: n.Fields, Conditions: r.exprs(n.Conditions), Keys: n.Keys}
	case *Values:
		return &Values{Columns: r.columns(n.Columns), Rows: mapAll(n.Rows, r.exprs)}
	case *Filter:
		return &Filter{Input: r.input(n.Input), Conditions: r.exprs(n.Conditions)}
	case *Barrier:
		return &Barrier{Input: r.input(n.Input), Guard: n.Guard}
	case *Project:
		return &Project{Input: r.input(n.Input), Items: mapAll(n.Items, r.item)}
	case *Join:
		return &Join{Kind: n.Kind, Left: r.input(n.Left), Right: r.input(n.Right), On: r.exprs(n.On), Mark: r.column(n.Mark), Test: r.expr(n.Test)}
	case *Aggregate:
		return &Aggregate{Input: r.input(n.Input), Keys: r.columns(n.Keys), Calls: mapAll(n.Calls, r.AggregateCall), Purpose: n.Purpose}
	case *GroupingSets:
		return &GroupingSets{
			Input: r.input(n.Input), Keys: mapAll(n.Keys, r.item), Sets: n.Sets,
			SetNumber: r.column(n.SetNumber), Calls: mapAll(n.Calls, r.AggregateCall),
		}
	case *Sort:
		return &Sort{Input: r.input(n.Input), Keys: r.sortKeys(n.Keys)}
	case *Limit:
		return &Limit{Input: r.input(n.Input), Count: r.expr(n.Count), Offset: r.expr(n.Offset), Ties: r.sortKeys(n.Ties)}
	case *Window:
		return &Window{Input: r.input(n.Input), PartitionBy: r.columns(n.PartitionBy), OrderBy: r.sortKeys(n.OrderBy), Calls: mapAll(n.Calls, r.windowCall)}
	case *SetOperation:
		return &SetOperation{Kind: n.Kind, All: n.All, Columns: r.columns(n.Columns), Arms: mapAll(n.Arms, r.arm)}
	case *Generate:
		rebuilt := &Generate{Input: r.input(n.Input), Calls: mapAll(n.Calls, r.generatorCall), Ordinality: r.column(n.Ordinality)}
		if n.Folds != nil {
			rebuilt.Folds = mapAll(n.Folds, r.AggregateCall)
		}
		return rebuilt
	case *CTEScan:
		return &CTEScan{CTE: n.CTE, Columns: r.columns(n.Columns)}
	case *SharedScan:
		return &SharedScan{Shared: n.Shared, Member: n.Member, Columns: r.columns(n.Columns), Sources: n.Sources}
	case *Recursive:
		return &Recursive{Work: n.Work, Columns: r.columns(n.Columns), Anchor: r.arm(n.Anchor), Step: r.arm(n.Step), Distinct: n.Distinct}
	case *WorkScan:
		return &WorkScan{Work: n.Work, Columns: r.columns(n.Columns)}
	}
	return n
}

func (r Rebuilder) input(n Node) Node {
	if r.Input == nil {
		return n
	}
	return r.Input(n)
}

func (r Rebuilder) expr(e Expr) Expr {
	if r.Expr == nil || e == nil {
		return e
	}
	return r.Expr(e)
}

func (r Rebuilder) column(c *Column) *Column {
	if r.Column == nil || c == nil {
		return c
	}
	return r.Column(c)
}

func (r Rebuilder) exprs(list []Expr) []Expr         { return mapSlice(list, r.expr) }
func (r Rebuilder) columns(list []*Column) []*Column { return mapSlice(list, r.column) }
func (r Rebuilder) item(i Item) Item                 { return Item{r.column(i.Column), r.expr(i.Expr)} }
func (r Rebuilder) arm(a Arm) Arm                    { return Arm{r.input(a.Input), r.columns(a.Columns)} }

func (r Rebuilder) sortKeys(keys []SortKey) []SortKey {
	return mapSlice(keys, func(k SortKey) SortKey { return SortKey{r.column(k.Column), k.Direction} })
}

// AggregateCall returns the copy of one call.
func (r Rebuilder) AggregateCall(c AggregateCall) AggregateCall {
	c.Column, c.Args, c.Filter, c.OrderBy = r.column(c.Column), r.exprs(c.Args), r.expr(c.Filter), r.sortKeys(c.OrderBy)
	return c
}

func (r Rebuilder) windowCall(c WindowCall) WindowCall {
	c.Column, c.Args, c.Filter = r.column(c.Column), r.exprs(c.Args), r.expr(c.Filter)
	c.Frame.Start, c.Frame.End = r.bound(c.Frame.Start), r.bound(c.Frame.End)
	return c
}

func (r Rebuilder) bound(b Bound) Bound {
	b.Offset, b.Edge, b.Key = r.expr(b.Offset), r.expr(b.Edge), r.expr(b.Key)
	return b
}

func (r Rebuilder) generatorCall(c GeneratorCall) GeneratorCall {
	c.Columns, c.Args = r.columns(c.Columns), r.exprs(c.Args)
	return c
}

func mapAll[T any](list []T, f func(T) T) []T {
	mapped := make([]T, len(list))
	for i, element := range list {
		mapped[i] = f(element)
	}
	return mapped
}

// MapInputs returns n with f applied to each input.
func MapInputs(n Node, f func(Node) Node) Node { return Rebuilder{Input: f}.Rebuild(n) }

// MapExpressions returns n with f applied to each of its own expressions.
func MapExpressions(n Node, f func(Expr) Expr) Node { return Rebuilder{Expr: f}.Rebuild(n) }

// Inputs lists the inputs of n. The queries of CTEs and subqueries are not among them.
func Inputs(n Node) []Node {
	var inputs []Node
	MapInputs(n, func(input Node) Node {
		inputs = append(inputs, input)
		return input
	})
	return inputs
}

// Expressions lists n's own expressions.
func Expressions(n Node) []Expr {
	var exprs []Expr
	MapExpressions(n, func(e Expr) Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// WalkNodes calls f on every node under n, inputs first.
func WalkNodes(n Node, f func(Node)) {
	for _, input := range Inputs(n) {
		WalkNodes(input, f)
	}
	f(n)
}

// ContainsNode reports whether f holds of n or of a node under it.
func ContainsNode(n Node, f func(Node) bool) bool {
	return f(n) || slices.ContainsFunc(Inputs(n), func(input Node) bool { return ContainsNode(input, f) })
}

// TransformNodes rewrites n from the leaves up.
func TransformNodes(n Node, f func(Node) Node) Node {
	return f(MapInputs(n, func(input Node) Node { return TransformNodes(input, f) }))
}

// Copy returns a's plan with a new column for each that it defines. Outer references stay.
func (a Arm) Copy(factory *ColumnFactory) Arm {
	outer := OuterReferences(a.Input)
	copies := map[*Column]*Column{}
	var r Rebuilder
	r.Input = func(n Node) Node {
		factory.growth += nodeBytes
		return r.Rebuild(n)
	}
	r.Column = func(c *Column) *Column {
		if outer.Has(c) {
			return c
		}
		if copies[c] == nil {
			copies[c] = factory.Like(c)
		}
		return copies[c]
	}
	r.Expr = func(e Expr) Expr {
		return Transform(e, func(e Expr) Expr {
			factory.growth += exprBytes
			switch e := e.(type) {
			case *Column:
				return r.Column(e)
			case *Let:
				return &Let{Column: r.Column(e.Column), Value: e.Value, Body: e.Body}
			case *Subquery:
				return &Subquery{Kind: e.Kind, Input: r.Rebuild(e.Input), Result: r.column(e.Result), Test: e.Test}
			}
			return e
		})
	}
	return r.arm(a)
}

// Rename outputs a's columns as the given ones.
func (a Arm) Rename(columns []*Column) Node {
	items := make([]Item, len(columns))
	for i, c := range columns {
		items[i] = Item{Column: c, Expr: a.Columns[i]}
	}
	return &Project{Input: a.Input, Items: items}
}
