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
		return b.internalCall("$array", b.arrayType(common, n.Location), values...)
	}
	each := as.Element()
	if slices.ContainsFunc(elements, func(o operand) bool { return o.typ.ID == types.ArrayID }) {
		each = as
	}
	values := mapped(elements, func(o operand) plan.Expr { return b.cast(o, each, o.at()).expr })
	if len(values) > 0 && as.Element() == types.Record {
		as = types.ArrayOf(b.commonType(mapped(values, typed), "ARRAY"))
	}
	return b.internalCall("$array", as, values...)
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
		indices := leadingSubscripts(steps)
		switch {
		case len(indices) > 0:
			o = o.with(b.subscript(o, indices))
		case steps[0].GetAStar() != nil:
			b.Errorf(o.at(), sqlerr.FeatureNotSupported, `row expansion via "*" is not supported here`)
		default:
			o = o.with(b.namedField(o, steps[0].GetString_().GetSval()))
		}
		steps = steps[max(len(indices), 1):]
	}
	return o
}

func leadingSubscripts(steps []*pg.Node) (indices []*pg.A_Indices) {
	for len(indices) < len(steps) && steps[len(indices)].GetAIndices() != nil {
		indices = append(indices, steps[len(indices)].GetAIndices())
	}
	return indices
}

func (b *Binder) subscript(container operand, indices []*pg.A_Indices) plan.Expr {
	if container.typ == types.Name && len(indices) == 1 && !indices[0].IsSlice {
		return b.internalCall("$name_byte", types.Char, container.expr, b.arrayIndex(indices[0].Uidx, 0))
	}
	subscripts := b.subscripts(container, indices)
	args := append([]plan.Expr{container.expr}, subscripts...)
	switch {
	case b.failed():
		return plan.NewNull(types.Unknown)
	case container.typ == types.JSONB:
		return b.jsonSubscript(container, subscripts)
	case slices.ContainsFunc(indices, (*pg.A_Indices).GetIsSlice):
		return b.internalCall("$slice", types.ArrayOf(container.typ.Element()), args...)
	}
	return b.internalCall("$subscript", container.typ.Element(), args...)
}

// subscripts binds those of one access. A slice has two for each dimension.
func (b *Binder) subscripts(container operand, indices []*pg.A_Indices) (args []plan.Expr) {
	isSlice := slices.ContainsFunc(indices, (*pg.A_Indices).GetIsSlice)
	switch {
	case container.typ == types.JSONB && isSlice:
		b.Errorf(container.at(), sqlerr.DatatypeMismatch, "jsonb subscript does not support slices")
	case container.typ == types.JSONB:
		return mapped(indices, b.jsonStep)
	case container.typ.ID != types.ArrayID:
		b.Errorf(container.at(), sqlerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", container.typ)
	case len(indices) > maxDimensions:
		b.Errorf(nowhere, sqlerr.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", len(indices), maxDimensions)
	}
	for _, index := range indices {
		if index.IsSlice {
			args = append(args, b.arrayIndex(index.Lidx, math.MinInt32))
		} else if isSlice {
			args = append(args, int4(1))
		}
		args = append(args, b.arrayIndex(index.Uidx, math.MaxInt32))
	}
	return args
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
