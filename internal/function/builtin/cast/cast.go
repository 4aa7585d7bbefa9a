// Package cast converts between types, in the contexts that PostgreSQL allows.
package cast

import (
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// conversion is a cast, apart from the modifier of its target.
type conversion struct {
	context    function.CastContext
	volatility function.Volatility
	neverFails bool
	// convert turns one value that is not null.
	convert func(c *lift.Call, v types.Value) (types.Value, error)
	// kernel, if set, does the same for a vector, faster.
	kernel function.Kernel
	// kernelIn is instead of kernel where that needs the connection's style or time zone.
	kernelIn func(*codec.Style) function.Kernel
	// kernelAt is instead where it needs the whole site. It returns nil for some.
	kernelAt func(function.Site) function.Kernel
}

func unchanged(context function.CastContext) conversion {
	return conversion{
		context: context, neverFails: true, kernel: lift.Copy,
		convert: func(_ *lift.Call, v types.Value) (types.Value, error) { return v, nil },
	}
}

// Make returns the cast between two types that have no modifiers, or nil.
func Make(from, to types.Type) *function.Function {
	c := find(from, to)
	if c.context == function.NotACast {
		return nil
	}
	return &function.Function{
		Name: to.CatalogName(), Args: []types.Type{from}, Result: to, Cast: c.context, Volatility: c.volatility,
		NeverFails: c.neverFails && to.ID != types.NumericID && to.Elem != types.NumericID,
		Scalar:     c.makeKernel,
	}
}

func find(from, to types.Type) conversion {
	switch {
	case from == to:
		return unchanged(function.Implicit)
	case to.IsPseudo() || from.IsPseudo():
		return conversion{}
	case from.ID == types.UnknownID:
		return throughText(from, to, function.Implicit)
	case from.ID == types.ArrayID && to.IsVector():
		return conversion{}
	case from.ID == types.ArrayID && to.ID == types.ArrayID:
		return betweenArrays(from.Element(), to.Element())
	case from.ID == types.RecordID && to.ID == types.RecordID:
		return betweenRecords(from, to)
	case from.ID == types.EnumID && from.SameObject(to): // whose labels have changed
		return throughText(from, to, function.Implicit)
	case from.IsRange() && to == types.MultirangeOf(from.Subtype()):
		return unchanged(function.Explicit)
	}
	for _, family := range [...]func(from, to types.Type) conversion{ofObjects, ofChar, betweenNumbers, betweenStrings, betweenTimes, ofBool, ofJSON, ofBits, ofNetwork} {
		if c := family(from, to); c.context != function.NotACast {
			return c
		}
	}
	switch {
	case to.Category() == types.StringCategory:
		return throughText(from, to, function.Assignment)
	case from.Category() == types.StringCategory:
		return throughText(from, to, function.Explicit)
	}
	return conversion{}
}

func (c conversion) makeKernel(site function.Site) function.Kernel {
	plain := lift.ValueFunc(func(call *lift.Call, args []types.Value) (types.Value, error) {
		return c.convert(call, args[0])
	})
	if site.Result.Modifier() >= 0 {
		plain = func(call *lift.Call, args []types.Value) (types.Value, error) {
			v, err := c.convert(call, args[0])
			if err != nil || v.Null {
				return v, err
			}
			return codec.Fit(call.Result, v, true)
		}
	}
	if c.kernelAt != nil {
		if kernel := c.kernelAt(site); kernel != nil {
			return kernel
		}
	}
	switch {
	case c.kernel != nil && site.Result.Modifier() < 0:
		return c.kernel
	case c.kernelIn != nil && site.Result.Modifier() < 0:
		return c.kernelIn(site.Env.Style)
	case site.Result.ID == types.NumericID && (site.Args[0].IsInteger() || site.Args[0].ID == types.NumericID):
		return fitDecimals(site.Result).Else(plain.Kernel(site))
	case site.Result.ID == types.NumericID && site.Result.Modifier() >= 0 && (site.Args[0].IsFloat() || site.Args[0].ID == types.TextID):
		return c.convertThenFit(site, plain.Kernel(site))
	case site.Result.IsInteger() && site.Args[0].ID == types.NumericID:
		return decimalsToIntegers(site.Result).Else(plain.Kernel(site))
	}
	return plain.Kernel(site)
}

// convertThenFit casts to numeric(p, s) in two steps, which each have a fast kernel.
func (c conversion) convertThenFit(site function.Site, rowByRow function.Kernel) function.Kernel {
	first, second := site, site
	first.Result, second.Args = types.Numeric, []types.Type{types.Numeric}
	convert, fit := c.makeKernel(first), unchanged(function.Implicit).makeKernel(second)
	numbers := []*vector.Vector{{}}
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		if numbers[0].Reset(types.AsNumeric, rows.Span()); convert(numbers[0], args, rows) != nil {
			return rowByRow(out, args, rows) // an earlier row may not fit
		}
		return fit(out, numbers, rows)
	}
}

func throughText(from, to types.Type, context function.CastContext) conversion {
	c := conversion{context: context, neverFails: to.Category() == types.StringCategory}
	for _, t := range [...]types.Type{from, to} {
		if t.Category() == types.DatetimeCategory || t.ID == types.IntervalID || t.ID == types.ArrayID || t.ID == types.RecordID || t.NamesObject() ||
			t.HasRanges() {
			c.volatility = function.Stable
		}
	}
	c.convert = func(call *lift.Call, v types.Value) (types.Value, error) {
		style, target := lift.Memo[codec.Style](call), to
		if style.Zone == nil {
			*style = *call.Env.Style
		}
		if to.ID == types.IntervalID && from.ID == types.UnknownID {
			target = call.Result // its fields give a bare number its unit
		}
		return codec.ParseText(target, call.Keep(codec.AppendText(call.Buffer, from, v, style)), style)
	}
	hasEncoder := from.Category() == types.NumberCategory || from.Category() == types.DatetimeCategory ||
		from.ID == types.UUIDID || from.ID == types.JSONBID
	if hasEncoder && (to.ID == types.TextID || to.ID == types.VarcharID) {
		c.kernelAt = func(site function.Site) function.Kernel { return printing(from, site) }
	}
	switch fromText := from.Category() == types.StringCategory || from.ID == types.JSONID; {
	case fromText && (to.ID == types.TextID || to.ID == types.VarcharID):
		c.kernel = lift.Copy
	case fromText:
		c.kernelAt = parsing
	}
	return c
}

func printing(from types.Type, site function.Site) function.Kernel {
	if site.Result.Modifier() >= 0 {
		return nil
	}
	var texts lift.Call
	encode := codec.TextEncoder(from, site.Env.Style)
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		if len(rows) == 1 && from.ID == types.JSONBID { // a huge value comes in a batch of its own
			if err := site.Budget.Spend(int64(2 * len(args[0].StringAt(rows[0])))); err != nil {
				return err
			}
		}
		texts.Build(out, rows, func(dst []byte, row uint32) []byte { return encode(dst, args[0], row) })
		return nil
	}
}

func parsing(site function.Site) function.Kernel {
	style := *site.Env.Style
	parse := codec.NewColumnParser(site.Result, &style)
	if parse == nil {
		return nil
	}
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		return parse(out, args[0].Strings, rows)
	}
}

func betweenStrings(from, to types.Type) conversion {
	if from.Category() != types.StringCategory || to.Category() != types.StringCategory {
		return conversion{}
	}
	c := unchanged(function.Implicit)
	if from.ID == types.NameID && to.ID != types.TextID {
		c.context = function.Assignment
	}
	if from.ID == types.BpcharID || to.ID == types.NameID {
		c.kernel, c.convert = nil, func(_ *lift.Call, v types.Value) (types.Value, error) {
			if to.ID == types.NameID {
				v.String = codec.CutName(v.String)
			}
			if from.ID == types.BpcharID {
				v.String = strings.TrimRight(v.String, " ")
			}
			return v, nil
		}
	}
	return c
}

func ofBool(from, to types.Type) conversion {
	c := conversion{context: function.Explicit, neverFails: true}
	switch {
	case from.ID == types.Int4ID && to.ID == types.BoolID:
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) { return lift.Bool(v.Int != 0), nil }
	case from.ID == types.BoolID && to.ID == types.Int4ID:
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) {
			return lift.Int(int64(vector.Bit(v.Bool))), nil
		}
		c.kernel = func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			for _, i := range rows {
				out.Ints[i] = int64(vector.Bit(args[0].Bools[i]))
			}
			return nil
		}
	case from.ID == types.BoolID && to.Category() == types.StringCategory && to.ID != types.NameID:
		c.context = function.Assignment
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) {
			return lift.String(strconv.FormatBool(v.Bool)), nil
		}
	default:
		return conversion{}
	}
	return c
}

func ofJSON(from, to types.Type) conversion {
	if from.ID == types.JSONID && to.ID == types.JSONBID || from.ID == types.JSONBID && to.ID == types.JSONID {
		return throughText(from, to, function.Assignment)
	}
	if from.ID != types.JSONBID || to.IsUnsigned() || to.ID != types.BoolID && to.Category() != types.NumberCategory {
		return conversion{}
	}
	fromNumeric := find(types.Numeric, to)
	return conversion{context: function.Explicit, convert: func(c *lift.Call, v types.Value) (types.Value, error) {
		document := jsonb.Value(v.String)
		switch kind := document.Kind(); {
		case kind == jsonb.BoolKind && to.ID == types.BoolID:
			return lift.Bool(document.Bool()), nil
		case kind == jsonb.NumberKind && to.ID != types.BoolID:
			return fromNumeric.convert(c, types.Value{Numeric: document.Number()})
		case kind == jsonb.NumberKind:
			return v, lift.Invalid("cannot cast jsonb numeric to type %s", to)
		default:
			return v, lift.Invalid("cannot cast jsonb %s to type %s", kind, to)
		}
	}}
}
