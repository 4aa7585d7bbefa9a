package bind

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

const maxDimensions = 6

// array binds ARRAY[...]. Under a cast its elements are cast one by one; otherwise as is Unknown.
func (b *Binder) array(n *pg.A_ArrayExpr, as types.Type) plan.Expr {
	elements := mapped(n.Elements, func(node *pg.Node) operand {
		if inner := node.GetAArrayExpr(); inner != nil {
			return operand{node: node}.with(b.array(inner, as))
		}
		return b.expr(node)
	})
	if as == types.Unknown {
		if len(elements) == 0 {
			return b.hinted(n.Location, sqlerr.IndeterminateDatatype, "Explicitly cast to the desired type, for example ARRAY[]::integer[].",
				"cannot determine type of empty array")
		}
		values, common := b.unify(elements, "ARRAY")
		return b.hidden("$array", b.arrayType(common, n.Location), values...)
	}
	each := as.Element()
	if slices.ContainsFunc(elements, func(o operand) bool { return o.typ.ID == types.ArrayID }) {
		each = as
	}
	values := mapped(elements, func(o operand) plan.Expr { return b.cast(o, each, o.at()).expr })
	if len(values) > 0 && as.Elem == types.RecordID {
		as = types.ArrayOf(b.commonType(mapped(values, typed), "ARRAY"))
	}
	return b.hidden("$array", as, values...)
}

func (b *Binder) arrayType(element types.Type, at int32) types.Type {
	t := types.ArrayOf(element)
	if t.OID() == 0 {
		b.Errorf(at, sqlerr.UndefinedObject, "could not find array type for data type %s", element)
	}
	return t
}

// indirection applies subscripts and field names. Subscripts in a row are one access.
func (b *Binder) indirection(o operand, steps []*pg.Node) operand {
	for len(steps) > 0 && !b.failed() {
		count := 0
		for count < len(steps) && steps[count].GetAIndices() != nil {
			count++
		}
		switch {
		case count > 0:
			o = o.with(b.subscript(o, mapped(steps[:count], (*pg.Node).GetAIndices)))
		case steps[0].GetAStar() != nil:
			b.Errorf(o.at(), sqlerr.FeatureNotSupported, `row expansion via "*" is not supported here`)
		default:
			o = o.with(b.namedField(o, steps[0].GetString_().GetSval()))
		}
		steps = steps[max(count, 1):]
	}
	return o
}

func (b *Binder) subscript(container operand, indices []*pg.A_Indices) plan.Expr {
	isSlice := slices.ContainsFunc(indices, (*pg.A_Indices).GetIsSlice)
	switch {
	case container.typ == types.JSONB && isSlice:
		return b.Errorf(container.at(), sqlerr.DatatypeMismatch, "jsonb subscript does not support slices")
	case container.typ == types.JSONB:
		return b.jsonSubscript(container, indices)
	case container.typ.ID != types.ArrayID:
		return b.Errorf(container.at(), sqlerr.DatatypeMismatch,
			"cannot subscript type %s because it does not support subscripting", container.typ)
	case len(indices) > maxDimensions:
		return b.Errorf(nowhere, sqlerr.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", len(indices), maxDimensions)
	}
	args := []plan.Expr{container.expr}
	for _, index := range indices {
		if index.IsSlice {
			args = append(args, b.arrayIndex(index.Lidx, math.MinInt32))
		} else if isSlice {
			args = append(args, int4(1))
		}
		args = append(args, b.arrayIndex(index.Uidx, math.MaxInt32))
	}
	if isSlice {
		return b.hidden("$slice", types.ArrayOf(container.typ.Element()), args...)
	}
	return b.hidden("$subscript", container.typ.Element(), args...)
}

func (b *Binder) arrayIndex(node *pg.Node, omitted int) plan.Expr {
	if node == nil {
		return int4(omitted)
	}
	index := b.expr(node)
	if e := b.convert(index, types.Int4, function.Assignment); e != nil {
		return e
	}
	return b.Errorf(index.at(), sqlerr.DatatypeMismatch, "array subscript must have type integer")
}
