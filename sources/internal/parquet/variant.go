package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/parquet/variant"
	"github.com/google/uuid"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
)

// The members of a variant's group. The metadata has the keys of its objects. A shredded variant has the parts that fit
// some schema in columns under typed_value, and only the rest encoded in value.
const (
	variantMetadata = "metadata"
	variantValue    = "value"
	variantTyped    = "typed_value"
)

func (f *field) child(name string) *field {
	if i := slices.IndexFunc(f.children, func(c field) bool { return c.name == name }); i >= 0 {
		return &f.children[i]
	}
	return nil
}

// markVariants makes variants of the records that are said to be ones, and have their shape.
func markVariants(fields []field, leaves []leaf, said func(*field) bool) {
	for i := range fields {
		f := &fields[i]
		if f.kind == recordField && said(f) && isBinary(f.child(variantMetadata), leaves) && isShredded(f, leaves, 1) {
			f.kind = variantField
		} else if f.kind != variantField {
			markVariants(f.children, leaves, said)
		}
	}
}

func isBinary(f *field, leaves []leaf) bool {
	return f != nil && f.kind == scalarField && leaves[f.firstLeaf].typ == types.Bytea
}

// isShredded reports whether a record has a value, a typed_value or both, and so many other members.
func isShredded(f *field, leaves []leaf, others int) bool {
	value, typed := f.child(variantValue), f.child(variantTyped)
	switch {
	case f.kind != recordField, value != nil && !isBinary(value, leaves):
		return false
	case typed == nil:
		return value != nil && len(f.children) == others+1
	case value != nil:
		others++
	}
	misshapen := func(part field) bool { return !isShredded(&part, leaves, 0) }
	return len(f.children) == others+1 && typed.kind != mapField && typed.endLeaf > typed.firstLeaf &&
		!slices.ContainsFunc(typed.children, misshapen)
}

// addVariant adds a variant that is not null.
func (a *assembler) addVariant(f *field) {
	// Rows mostly share their keys, which are then decoded once.
	if encoded := a.first(f.child(variantMetadata)).take().String; encoded == "" || encoded != string(a.keys.Bytes()) {
		keys, err := variant.NewMetadata([]byte(encoded))
		if err != nil {
			a.err = cmp.Or(a.err, err)
			return
		}
		a.keys = keys
	}
	a.addShredded(f)
}

// addShredded adds the value that a group's value and typed_value make together.
func (a *assembler) addShredded(f *field) {
	var rest variant.Value
	var hasRest bool
	if value := f.child(variantValue); value != nil {
		if encoded := a.first(value).take(); !encoded.Null {
			var err error
			rest, err = variant.NewWithMetadata(a.keys, []byte(encoded.String))
			a.err, hasRest = cmp.Or(a.err, err), err == nil
		}
	}
	typed := f.child(variantTyped)
	switch hasTyped := typed != nil && !a.absent(typed, typed.definition); {
	case !hasTyped && hasRest:
		a.addEncoded(rest)
	case !hasTyped:
		a.document.Null()
	case hasRest && (typed.kind != recordField || rest.Type() != variant.Object):
		a.err = cmp.Or(a.err, errors.New("a variant has both a value and a typed value"))
	case typed.kind == scalarField:
		a.add(typed)
	case typed.kind == listField:
		a.document.BeginArray()
		a.each(typed, a.addShreddedItem)
		a.document.End()
	default:
		a.document.BeginObject()
		if hasRest {
			a.addEncodedMembers(rest)
		}
		for i := range typed.children {
			a.addShreddedMember(&typed.children[i])
		}
		a.document.End()
	}
}

func (a *assembler) addShreddedItem(list *field) {
	if item := &list.children[0]; a.absent(item, item.definition) {
		a.document.Null()
	} else {
		a.addShredded(item)
	}
}

// addShreddedMember leaves out a member that has neither kind of value: the object lacks it.
func (a *assembler) addShreddedMember(f *field) {
	if !slices.ContainsFunc(f.children, func(part field) bool { return a.first(&part).peek().definition >= part.definition }) {
		a.skipEntry(f)
		return
	}
	a.document.Key(f.name)
	a.addShredded(f)
}

func (a *assembler) addEncodedMembers(v variant.Value) {
	object, _ := v.Value().(variant.ObjectValue)
	for key, member := range object.Values() {
		a.err = cmp.Or(a.err, codec.CheckUTF8(key))
		a.document.Key(key)
		a.addEncoded(member)
	}
}

// addEncoded adds a value that the library has validated.
func (a *assembler) addEncoded(v variant.Value) {
	switch v.Type() {
	case variant.Object:
		a.document.BeginObject()
		a.addEncodedMembers(v)
		a.document.End()
	case variant.Array:
		a.document.BeginArray()
		items, _ := v.Value().(variant.ArrayValue)
		for item := range items.Values() {
			a.addEncoded(item)
		}
		a.document.End()
	default:
		t, scalar, err := scalarOfVariant(v)
		a.err = cmp.Or(a.err, err, codec.AddScalar(&a.document, t, scalar, a.style))
	}
}

func scalarOfVariant(v variant.Value) (t types.Type, out types.Value, err error) {
	switch s := v.Value().(type) {
	case nil:
		out = types.Null
	case bool:
		t, out.Bool = types.Bool, s
	case int8:
		t, out.Int = types.Int8, int64(s)
	case int16:
		t, out.Int = types.Int8, int64(s)
	case int32:
		t, out.Int = types.Int8, int64(s)
	case int64:
		t, out.Int = types.Int8, s
	case float32:
		t, out.Float = types.Float4, float64(s)
	case float64:
		t, out.Float = types.Float8, s
	case variant.DecimalValue[decimal.Decimal32]:
		t, out.Numeric = types.Numeric, numeric.FromScaled(int64(s.Value.(decimal.Decimal32)), int(s.Scale))
	case variant.DecimalValue[decimal.Decimal64]:
		t, out.Numeric = types.Numeric, numeric.FromScaled(int64(s.Value.(decimal.Decimal64)), int(s.Scale))
	case variant.DecimalValue[decimal.Decimal128]:
		t, out.Numeric = types.Numeric, numeric.FromBig(s.Value.(decimal.Decimal128).BigInt(), int(s.Scale))
	case string:
		t, out.String, err = types.Text, s, codec.CheckUTF8(s)
	case []byte:
		t, out.String = types.Bytea, string(s)
	case uuid.UUID:
		t, out.String = types.UUID, string(s[:])
	case arrow.Date32:
		t, out.Int = types.Date, int64(s)
	case arrow.Time64:
		t, out.Int = types.Time, int64(s)
	case arrow.Timestamp:
		if t, out.Int = types.Timestamptz, int64(s); v.Type() == variant.TimestampMicrosNTZ || v.Type() == variant.TimestampNanosNTZ {
			t = types.Timestamp
		}
		if v.Type() == variant.TimestampNanos || v.Type() == variant.TimestampNanosNTZ {
			out.Int = datetime.FloorDiv(out.Int, 1000)
		}
		out.Int = datetime.FromUnix(out.Int)
	default:
		out, err = types.Null, fmt.Errorf("a variant has a value of type %T", s)
	}
	return t, out, err
}
