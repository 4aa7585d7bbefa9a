package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// window is one call with OVER, before it has a node.
type window struct {
	plan.WindowCall
	at               int32
	partition, order []operand
	directions       []types.Direction
	// startOffset and endOffset are copies of a RANGE frame's offsets, for its edges.
	startOffset, endOffset plan.Expr
}

func (w *window) sameKeys(o *window) bool {
	return plan.EqualLists(exprsOf(w.partition), exprsOf(o.partition)) &&
		plan.EqualLists(exprsOf(w.order), exprsOf(o.order)) && slices.Equal(w.directions, o.directions)
}

func (w *window) sameCall(o *window) bool {
	sameBound := func(a, b plan.Bound) bool { return a.Kind == b.Kind && plan.Equal(a.Offset, b.Offset) }
	return w.Function == o.Function && plan.EqualLists(w.Args, o.Args) && plan.Equal(w.Filter, o.Filter) && w.sameKeys(o) &&
		w.Frame.Unit == o.Frame.Unit && w.Frame.Exclude == o.Frame.Exclude &&
		sameBound(w.Frame.Start, o.Frame.Start) && sameBound(w.Frame.End, o.Frame.End) && !anyContains(w.Args, isVolatile)
}

// rewrite applies f to each expression over the window's input.
func (w *window) rewrite(f func(plan.Expr) plan.Expr) {
	each := func(o operand) operand { return o.with(f(o.expr)) }
	w.Args, w.partition, w.order = mapped(w.Args, f), mapped(w.partition, each), mapped(w.order, each)
	if w.Filter != nil {
		w.Filter = f(w.Filter)
	}
}

// checkWindowArguments fails if binding a call's arguments has met what cannot stand there.
func (b *Binder) checkWindowArguments(c invocation, generatorUses int) {
	l := b.level
	isWindow := func(e plan.Expr) bool {
		return slices.ContainsFunc(l.windows, func(w *window) bool { return e == w.Column })
	}
	switch {
	case c.AggWithinGroup:
		b.Errorf(c.Location, sqlerr.WrongObjectType, "window function %s cannot have WITHIN GROUP", c.name)
	case c.AggDistinct:
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "DISTINCT is not implemented for window functions")
	case len(c.AggOrder) > 0:
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "aggregate ORDER BY is not implemented for window functions")
	case c.AggFilter != nil && c.match.Function.Window != function.NotAWindow:
		b.Errorf(c.Location, sqlerr.FeatureNotSupported, "FILTER is not implemented for non-aggregate window functions")
	case l.generatorUses != generatorUses:
		b.hinted(c.Location, sqlerr.FeatureNotSupported, lateralHint, "window function calls cannot contain set-returning function calls")
	case anyContains(exprsOf(c.args), isWindow):
		b.Errorf(c.Location, sqlerr.WindowingError, "window function calls cannot be nested")
	case l.inAggregate:
		b.Errorf(c.Location, sqlerr.GroupingError, "aggregate function calls cannot contain window function calls")
	case !l.clause.allowsWindows():
		b.Errorf(c.Location, sqlerr.WindowingError, "window functions are not allowed in %s", l.clause)
	}
}

func (b *Binder) windowCall(c invocation) plan.Expr {
	l := b.level
	w := b.window(b.completeWindow(c.Over, c.Over.Name))
	w.Function, w.Args, w.Filter = c.match.Function, b.arguments(c.match, c.args), b.filter(c.FuncCall)
	givesKey := b.orderArguments(w.Function, w.Args, c.Location)
	if i := slices.IndexFunc(l.windows, w.sameCall); i >= 0 {
		return b.fromSortKey(l.windows[i].Column, givesKey)
	}
	w.Column = b.resultOf(w.Function.Name, c.match.Result, w.Args)
	l.windows = append(l.windows, w)
	return b.fromSortKey(w.Column, givesKey)
}

// defineWindows records the WINDOW clause. Each use of a window binds it anew.
func (b *Binder) defineWindows(definitions []*pg.Node) {
	l := b.level
	for _, node := range definitions {
		d := node.GetWindowDef()
		if slices.ContainsFunc(l.windowDefinitions, func(other *pg.WindowDef) bool { return other.Name == d.Name }) {
			b.Errorf(d.Location, sqlerr.WindowingError, `window "%s" is already defined`, d.Name)
		}
		l.windowDefinitions = append(l.windowDefinitions, b.completeWindow(d, ""))
	}
}

// completeWindow returns the window called name or, if that is empty, d with what it takes from another.
func (b *Binder) completeWindow(d *pg.WindowDef, name string) *pg.WindowDef {
	other := name + d.Refname
	if other == "" {
		return d
	}
	i := slices.IndexFunc(b.level.windowDefinitions, func(w *pg.WindowDef) bool { return w.Name == other })
	if i < 0 {
		b.Errorf(d.Location, sqlerr.UndefinedObject, `window "%s" does not exist`, other)
		return d
	}
	base := b.level.windowDefinitions[i]
	switch {
	case name != "":
		return base
	case len(d.PartitionClause) > 0:
		b.Errorf(d.Location, sqlerr.WindowingError, `cannot override PARTITION BY clause of window "%s"`, other)
	case len(d.OrderClause) > 0 && len(base.OrderClause) > 0:
		b.Errorf(d.Location, sqlerr.WindowingError, `cannot override ORDER BY clause of window "%s"`, other)
	case base.FrameOptions&frameGiven != 0:
		b.Errorf(d.Location, sqlerr.WindowingError, `cannot copy window "%s" because it has a frame clause`, other)
	}
	return &pg.WindowDef{
		Name: d.Name, PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, d.OrderClause),
		FrameOptions: d.FrameOptions, StartOffset: d.StartOffset, EndOffset: d.EndOffset, Location: d.Location,
	}
}

func (b *Binder) window(d *pg.WindowDef) *window {
	w := &window{at: d.Location}
	for _, node := range d.PartitionClause {
		w.partition = append(w.partition, b.comparable(b.exprIn(inWindow, node), forEquality))
	}
	for _, node := range d.OrderClause {
		w.order = append(w.order, b.comparable(b.exprIn(inWindow, node.GetSortBy().Node), forOrdering))
		w.directions = append(w.directions, b.direction(node.GetSortBy()))
	}
	b.frame(w, d)
	return w
}

// computeWindows adds a Window above node for each distinct partition and order.
func (b *Binder) computeWindows(node plan.Node) plan.Node {
	pending := b.level.windows
	if len(pending) == 0 || b.failed() {
		return node
	}
	keys := extending(node)
	var nodes []*plan.Window
	for len(pending) > 0 {
		first, n := pending[0], b.windowNode(&keys, pending[0])
		pending = slices.DeleteFunc(slices.Clone(pending), func(w *window) bool {
			if w.sameKeys(first) {
				n.Calls = append(n.Calls, b.withEdges(w, n.OrderBy))
			}
			return w.sameKeys(first)
		})
		// As in PostgreSQL, a window goes before any other that can use its order.
		at := slices.IndexFunc(nodes, func(earlier *plan.Window) bool { return sortsFor(n, earlier) })
		if at < 0 {
			at = len(nodes)
		}
		nodes = slices.Insert(nodes, at, n)
	}
	node = plan.Extend(node, keys.items...)
	for _, n := range nodes {
		n.Input, node = node, n
	}
	return node
}

// sortsFor reports whether rows that are partitioned and sorted for one window are so for another.
func sortsFor(w, other *plan.Window) bool {
	partition, more := plan.SetOf(other.PartitionBy...), len(other.PartitionBy)-len(w.PartitionBy)
	if !plan.SetOf(w.PartitionBy...).SubsetOf(partition) || more+len(other.OrderBy) > len(w.OrderBy) {
		return false
	}
	covered := plan.SetOf(slices.Concat(w.PartitionBy, plan.SortColumns(w.OrderBy[:more]))...)
	return partition.SubsetOf(covered) && slices.Equal(w.OrderBy[more:][:len(other.OrderBy)], other.OrderBy)
}

func (b *Binder) windowNode(keys *extension, w *window) *plan.Window {
	n := &plan.Window{}
	for _, key := range w.partition {
		n.PartitionBy = appendNew(n.PartitionBy, b.computeOnce(keys, key))
	}
	for i, key := range w.order {
		key, _ = b.sortKey(key)
		n.OrderBy = append(n.OrderBy, plan.SortKey{Column: b.computeOnce(keys, key), Direction: w.directions[i]})
	}
	return n
}

// appendNew appends an element that list lacks.
func appendNew[T comparable](list []T, element T) []T {
	if slices.Contains(list, element) {
		return list
	}
	return append(list, element)
}

// The bits of WindowDef.FrameOptions. Each kind of end has the bit above its kind of start.
const (
	frameGiven              = 0x1
	frameRows               = 0x4
	frameGroups             = 0x8
	frameUnboundedPreceding = 0x20
	frameUnboundedFollowing = 0x80
	framePreceding          = 0x800
	frameFollowing          = 0x2000
	frameExcludeCurrentRow  = 0x8000
	frameExcludeGroup       = 0x10000
	frameExcludeTies        = 0x20000
)

func (b *Binder) frame(w *window, d *pg.WindowDef) {
	f, options := &w.Frame, d.FrameOptions
	switch {
	case options&frameRows != 0:
		f.Unit = plan.RowsFrame
	case options&frameGroups != 0:
		if f.Unit = plan.GroupsFrame; len(w.order) == 0 {
			b.Errorf(d.Location, sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
		}
	}
	switch {
	case options&frameExcludeCurrentRow != 0:
		f.Exclude = plan.ExcludeCurrentRow
	case options&frameExcludeGroup != 0:
		f.Exclude = plan.ExcludeGroup
	case options&frameExcludeTies != 0:
		f.Exclude = plan.ExcludeTies
	}
	f.Start = plan.Bound{Kind: boundKind(options), Offset: b.frameOffset(w, d.StartOffset)}
	f.End = plan.Bound{Kind: boundKind(options >> 1), Offset: b.frameOffset(w, d.EndOffset)}
	if f.Unit == plan.RangeFrame {
		w.startOffset, w.endOffset = b.frameOffset(w, d.StartOffset), b.frameOffset(w, d.EndOffset)
	}
}

func boundKind(options int32) plan.BoundKind {
	switch {
	case options&frameUnboundedPreceding != 0:
		return plan.UnboundedPreceding
	case options&frameUnboundedFollowing != 0:
		return plan.UnboundedFollowing
	case options&framePreceding != 0:
		return plan.Preceding
	case options&frameFollowing != 0:
		return plan.Following
	}
	return plan.CurrentRow
}

func (b *Binder) frameOffset(w *window, node *pg.Node) plan.Expr {
	if node == nil {
		return nil
	}
	keyword := [...]string{plan.RangeFrame: "RANGE", plan.RowsFrame: "ROWS", plan.GroupsFrame: "GROUPS"}[w.Frame.Unit]
	offset := b.rowIndependent(inFrame, node, keyword)
	if w.Frame.Unit != plan.RangeFrame {
		return b.require(offset, types.Int8, keyword)
	}
	if len(w.order) != 1 {
		return b.Errorf(w.at, sqlerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	}
	const refusal = "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s"
	key := w.order[0].typ
	distance, ok := distanceType(key, offset.typ)
	if !ok {
		return b.Errorf(offset.at(), sqlerr.FeatureNotSupported, refusal, key)
	}
	if e := b.convert(offset, distance, function.Implicit); e != nil {
		if key.ID == types.TimeID || key.ID == types.TimetzID {
			return b.internalCall("$clock_offset", distance, e)
		}
		return e
	}
	return b.hinted(offset.at(), sqlerr.FeatureNotSupported, "Cast the offset value to an appropriate type.",
		refusal+" and offset type %s", key, offset.typ)
}

// distanceType is the type that measures how far apart two keys are.
func distanceType(key, offset types.Type) (types.Type, bool) {
	switch {
	case key.IsInteger() && offset.IsInteger():
		return offset, true
	case key.IsInteger(), key.ID == types.NumericID:
		return key.Base(), true
	case key.IsFloat():
		return types.Float8, true
	}
	return types.Interval, key.Category() == types.DatetimeCategory || key.ID == types.IntervalID
}

// edgeType is a type in which a key plus its offset neither overflows nor wraps around.
func edgeType(key, offset types.Type) types.Type {
	switch {
	case key == types.Int8, offset == types.Int8:
		return types.Numeric
	case key.IsInteger():
		return types.Int8
	case key.IsFloat():
		return types.Float8
	case key == types.Date:
		return types.Timestamp
	case key.ID == types.TimeID:
		return types.Interval
	}
	return key.Base()
}

// withEdges returns w's call, with the edges of a RANGE frame computed from the sort key's column.
func (b *Binder) withEdges(w *window, order []plan.SortKey) plan.WindowCall {
	complete := func(bound *plan.Bound, offset plan.Expr) {
		if offset == nil {
			return
		}
		key := b.cast(typed(order[0].Column), edgeType(order[0].Column.Type, offset.ResultType()), w.at)
		back := (bound.Kind == plan.Preceding) != order[0].Descending
		switch bound.Key = key.expr; {
		case key.typ.IsFloat():
			bound.Edge = b.internalCall("$float_edge", key.typ, key.expr, offset, plan.NewBool(back))
		case key.typ.ID == types.TimetzID:
			bound.Edge = b.internalCall("$timetz_edge", key.typ, key.expr, offset, plan.NewBool(back))
		case back:
			bound.Edge = b.operator("-", w.at, key, typed(offset))
		default:
			bound.Edge = b.operator("+", w.at, key, typed(offset))
		}
	}
	call := w.WindowCall
	complete(&call.Frame.Start, w.startOffset)
	complete(&call.Frame.End, w.endOffset)
	return call
}
