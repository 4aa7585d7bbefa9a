package bind

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// rowFields binds the items of ROW(...), with their stars expanded.
func (b *Binder) rowFields(n *pg.RowExpr) []operand {
	fields := mapped(b.expandAll(n.Args), selectItem.value)
	if len(fields) > maxColumns {
		b.Errorf(n.Location, sqlerr.TooManyColumns, "ROW expressions can have at most %d entries", maxColumns)
		return nil
	}
	return fields
}

// writtenRow is how SQL wrote a record.
type writtenRow struct {
	// values are those of ROW(...), before its literals were made text.
	values []operand
	// aliases are the names that a FROM item gives the fields of its whole row.
	aliases []string
}

func (b *Binder) noteRow(e plan.Expr, written writtenRow) plan.Expr {
	if b.rows == nil {
		b.rows = map[plan.Expr]writtenRow{}
	}
	b.rows[e] = written
	return e
}

// row makes a record whose fields are f1, f2 and so on.
func (b *Binder) row(written []operand) plan.Expr {
	values := mapped(written, b.defaultToText)
	fields := make([]types.Field, len(values))
	for i, v := range values {
		fields[i] = b.fieldFor("f"+strconv.Itoa(i+1), v)
	}
	return b.noteRow(b.internalCall("$row", types.RecordOf(fields), exprsOf(values)...), writtenRow{values: written})
}

func (b *Binder) fieldFor(name string, value operand) types.Field {
	return types.Field{Name: name, Type: value.typ, Collation: b.collationOf(value.expr).stored()}
}

// convertRow converts ROW(...) to a composite type field by field, so that each literal is read as its field's type.
// It returns nil for any other operand.
func (b *Binder) convertRow(o operand, to types.Type, context function.CastContext) plan.Expr {
	written := b.rows[o.expr].values
	if written == nil || to.ID != types.RecordID {
		return nil
	}
	if len(written) != len(to.Fields()) {
		return b.Errorf(o.at(), sqlerr.CannotCoerce, "cannot cast type record to %s", to)
	}
	values := make([]plan.Expr, len(written))
	for i, f := range to.Fields() {
		if values[i] = b.convert(written[i], f.Type, context); values[i] == nil {
			return b.Fail(written[i].at(), sqlerr.New(sqlerr.CannotCoerce, "cannot cast type record to %s", to).
				WithDetail("Cannot cast type %s to %s in column %d.", written[i].typ, f.Type, i+1))
		}
	}
	return b.internalCall("$row", to, values...)
}

// fieldNames are those by which a record's fields are selected.
func (b *Binder) fieldNames(record operand) []string {
	if aliases := b.rows[record.expr].aliases; aliases != nil {
		return aliases
	}
	return mapped(record.typ.Fields(), func(f types.Field) string { return f.Name })
}

// field reads a record's field by its place.
func (b *Binder) field(record plan.Expr, place int) plan.Expr {
	if b.isRecording() {
		b.recording.opensRecords = true
	}
	f := record.ResultType().Fields()[place]
	return b.declaredAs(b.internalCall("$field", f.Type, record, int4(place)), f.Declared(), f.Collation)
}

// namedField binds (record).name.
func (b *Binder) namedField(record operand, name string) plan.Expr {
	if record.typ == types.JSONB {
		if member := b.member(record, name); member != nil {
			return member
		}
	}
	if record.typ.ID != types.RecordID {
		return b.Errorf(record.at(), sqlerr.WrongObjectType,
			"column notation .%s applied to type %s, which is not a composite type", name, record.typ)
	}
	place := slices.Index(b.fieldNames(record), name)
	if place < 0 && record.typ.Definition() != nil {
		return b.Errorf(record.at(), sqlerr.UndefinedColumn, `column "%s" not found in data type %s`, name, record.typ)
	}
	if place < 0 {
		return b.Errorf(record.at(), sqlerr.UndefinedColumn, `could not identify column "%s" in record data type`, name)
	}
	return b.field(record.expr, place)
}

// side is an operand that may be a row constructor. Two of those compare field by field.
type side struct {
	values []operand
	isRow  bool
}

func scalarSide(o operand) side { return side{values: []operand{o}} }

func (b *Binder) side(node *pg.Node) side {
	if row := node.GetRowExpr(); row != nil {
		return side{values: b.rowFields(row), isRow: true}
	}
	return scalarSide(b.expr(node))
}

// whole returns a side as one value.
func (b *Binder) whole(s side) operand {
	if s.isRow {
		return typed(b.row(s.values))
	}
	return s.values[0]
}

func (b *Binder) shareSide(s side, body func(side) plan.Expr) plan.Expr {
	return b.shareAll(s.values, func(values []operand) plan.Expr { return body(side{values, s.isRow}) })
}

// pairwise applies f to the fields of two rows, or else to the two sides as wholes.
func (b *Binder) pairwise(left, right side, at int32, f func(left, right operand) plan.Expr) []plan.Expr {
	if !left.isRow || !right.isRow {
		return []plan.Expr{f(b.whole(left), b.whole(right))}
	}
	if len(left.values) != len(right.values) {
		return []plan.Expr{b.Errorf(at, sqlerr.SyntaxError, "unequal number of entries in row expressions")}
	}
	results := make([]plan.Expr, len(left.values))
	for i := range results {
		results[i] = f(left.values[i], right.values[i])
	}
	return results
}

// applyToSides applies a binary operator.
func (b *Binder) applyToSides(symbol string, left, right side, at int32) plan.Expr {
	if !left.isRow || !right.isRow {
		return b.operator(symbol, at, b.whole(left), b.whole(right))
	}
	each := func(symbol string, left, right side) []plan.Expr {
		return b.pairwise(left, right, at, func(l, r operand) plan.Expr { return b.test(symbol, at, l, r) })
	}
	switch {
	case len(left.values) == 0 && len(right.values) == 0:
		return b.Errorf(at, sqlerr.FeatureNotSupported, "cannot compare rows of zero length")
	case symbol == "=" || len(left.values) == 1 || len(left.values) != len(right.values):
		return plan.NewAnd(each(symbol, left, right)...)
	case symbol == "<>":
		return plan.NewOr(each(symbol, left, right)...)
	case slices.Contains([]string{"<", "<=", ">", ">=", "~<~", "~<=~", "~>~", "~>=~"}, symbol):
		return b.orderRows(symbol, left.values, right.values, at)
	}
	each(symbol, left, right) // a missing operator is the plainer error
	return b.Errorf(at, sqlerr.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", symbol)
}

// orderRows lets the first pair that is not equal decide. A null in it makes the result null.
func (b *Binder) orderRows(symbol string, left, right []operand, at int32) plan.Expr {
	if len(left) == 1 {
		return b.test(symbol, at, left[0], right[0])
	}
	return b.shareAll([]operand{left[0], right[0]}, func(first []operand) plan.Expr {
		return ifElse(b.test("=", at, first[0], first[1]),
			b.orderRows(symbol, left[1:], right[1:], at), b.test(symbol, at, first[0], first[1]))
	})
}

// member binds (document).name. It is nil if the document is no struct. A name finds a member in another letter case, as it does a file's column.
func (b *Binder) member(document operand, name string) plan.Expr {
	shape, err := b.shapes.Of(document.expr)
	if err != nil {
		return b.Fail(document.at(), err)
	} else if shape.Members == nil {
		return nil
	}
	names := mapped(shape.Members, func(m table.Shape) string { return m.Name })
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(other string) bool { return strings.ToLower(other) == name })
	}
	if at < 0 {
		return b.Fail(document.at(), sqlerr.New(sqlerr.UndefinedColumn, `could not identify column "%s" in record data type`, name).Suggesting(name, names))
	}
	t := shape.Members[at].Type
	if t == types.Unknown {
		t = types.Text
	}
	return b.internalCall(plan.MemberFunction, t, document.expr, text(names[at]))
}
