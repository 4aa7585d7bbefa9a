package spark

import (
	"errors"
	"fmt"
	"math"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
)

// Window implements remote.WindowServer.
func (s *Server) Window(call plan.WindowCall, args []remote.Term, w remote.Window) (remote.Term, error) {
	name := call.Function.Name
	over, err := overClause(w, call)
	if err != nil {
		return remote.Term{}, err
	}
	a := newAggregator(w.Rows, over)
	// count is an argument that Spark takes only as a literal.
	count := func(i int, least int64) (remote.SQL, bool) {
		if i == len(args) {
			return remote.Text("1"), true
		}
		n, ok := call.Args[i].(*plan.Const)
		return args[i].SQL, ok && !n.Value.Null && n.Value.Int >= least
	}
	switch name {
	case "row_number", "rank", "dense_rank":
		return remote.Term{SQL: cast(a.of(name+"()"), types.Int8), Type: types.Int8, Digits: a.rowDigits}, nil
	case "percent_rank", "cume_dist":
		return remote.Term{SQL: a.of(name + "()"), Type: types.Float8}, nil
	case "ntile":
		if n, ok := count(0, 1); ok {
			return remote.Term{SQL: a.of("ntile($1)", n), Type: types.Int4}, nil
		}
	case "first_value", "last_value":
		return oneOf(args[0], a.of(name+"($1)", args[0].SQL)), nil
	case "nth_value":
		if n, ok := count(1, 1); ok {
			return oneOf(args[0], a.of("nth_value($1, $2)", args[0].SQL, n)), nil
		}
	case "lag", "lead":
		offset, ok := count(1, -math.MaxInt32)
		if ok && len(args) < 3 {
			return oneOf(args[0], a.of(name+"($1, $2)", args[0].SQL, offset)), nil
		} else if ok {
			choices, err := s.Unite([]remote.Term{args[0], args[2]})
			if err != nil {
				return remote.Term{}, err
			}
			return oneOf(choices[0], a.of(name+"($1, $2, $3)", choices[0].SQL, offset, choices[1].SQL)), nil
		}
	default:
		return a.aggregate(plan.AggregateCall{Column: call.Column, Function: call.Function, Args: call.Args}, args)
	}
	return remote.Term{}, unlikeCall(name, call.Args)
}

// usesFrame is false for the functions that go by the whole partition.
func usesFrame(call plan.WindowCall) bool {
	switch call.Function.Name {
	case "row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead":
		return false
	}
	return true
}

func overClause(w remote.Window, call plan.WindowCall) (remote.SQL, error) {
	var clauses, order []remote.SQL
	if len(w.PartitionBy) > 0 {
		clauses = append(clauses, fill("PARTITION BY $1", remote.Join(each(w.PartitionBy, key), ", ")))
	}
	frame := call.Frame
	measured := usesFrame(call) && frame.Unit == plan.RangeFrame && (frame.Start.Offset != nil || frame.End.Offset != nil)
	for _, k := range w.OrderBy {
		spelled := key(k.Term)
		if measured {
			spelled = measure(k.Term)
		}
		order = append(order, fill("$1"+remote.Direction(k.Direction), spelled))
	}
	if order == nil {
		order = append(order, remote.Text("true")) // Spark wants one, and all rows are peers
	}
	clauses = append(clauses, fill("ORDER BY $1", remote.Join(order, ", ")))
	if usesFrame(call) {
		text, err := frameClause(frame, w)
		if err != nil {
			return nil, err
		}
		clauses = append(clauses, remote.Text(text))
	}
	return fill(" OVER ($1)", remote.Join(clauses, " ")), nil
}

// measure spells a key as a number to which no offset is too much to add.
func measure(t remote.Term) remote.SQL {
	if kindOf(t.Type) == dateKind {
		return fill("CAST(unix_date($1) AS DECIMAL(20,0))", t.SQL)
	}
	return fill("CAST($1 AS DECIMAL(20,0))", t.SQL)
}

func frameClause(f plan.Frame, w remote.Window) (string, error) {
	unit, all := "ROWS", f.Start.Kind == plan.UnboundedPreceding && f.End.Kind == plan.UnboundedFollowing
	switch {
	case f.Exclude != plan.ExcludeNothing:
		return "", noExactMatch("a frame with EXCLUDE")
	case f.Unit == plan.GroupsFrame && (f.Start.Offset != nil || f.End.Offset != nil):
		return "", noExactMatch("a frame that counts groups")
	case all, f.Unit != plan.RowsFrame && len(w.OrderBy) == 0:
		return "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING", nil
	case f.End.Kind == plan.UnboundedFollowing:
		return "", errors.New("a frame that shrinks to its partition's end runs here, as Spark would compute each anew")
	case f.Unit != plan.RowsFrame:
		unit = "RANGE"
	}
	var texts [2]string
	var places [2]int64
	for i, bound := range []plan.Bound{f.Start, f.End} {
		switch offset, known := offsetOf(bound, f.Unit, w); {
		case bound.Kind == plan.UnboundedPreceding:
			texts[i], places[i] = "UNBOUNDED PRECEDING", math.MinInt64
		case bound.Kind == plan.CurrentRow:
			texts[i] = "CURRENT ROW"
		case !known:
			return "", noExactMatch("a frame whose offset is not a literal number of rows, integers or days")
		case bound.Kind == plan.Preceding:
			texts[i], places[i] = fmt.Sprint(offset, " PRECEDING"), -offset
		default:
			texts[i], places[i] = fmt.Sprint(offset, " FOLLOWING"), offset
		}
	}
	if places[0] > places[1] {
		return "", noExactMatch("a frame that ends before it starts")
	}
	return fmt.Sprintf("%s BETWEEN %s AND %s", unit, texts[0], texts[1]), nil
}

// offsetOf gives that of a bound in the units of measure. Spark adds one to a row's place as an int, so half of that is the most.
func offsetOf(b plan.Bound, unit plan.FrameUnit, w remote.Window) (offset int64, known bool) {
	c, ok := b.Offset.(*plan.Const)
	if !ok || c.Value.Null {
		return 0, false
	}
	switch span := c.Value.Interval; {
	case unit == plan.RowsFrame, c.Type.IsInteger() && w.OrderBy[0].Type.IsInteger():
		offset = c.Value.Int
	case kindOf(w.OrderBy[0].Type) == dateKind && span.Months == 0 && span.Micros == 0:
		offset = int64(span.Days)
	default:
		return 0, false
	}
	return offset, offset >= 0 && offset <= math.MaxInt32/2
}
