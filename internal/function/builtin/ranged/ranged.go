// Package ranged holds the operators, functions and aggregates of ranges and multiranges.
package ranged

import (
	"fmt"
	"slices"

	"github.com/pail/pail/internal/codec/ranges"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// Functions returns the package's declarations.
func Functions() lift.Set {
	return slices.Concat(constructors(), lift.ForTypes("anyrange anymultirange", func(t types.Type, of func(string) string) lift.Set {
		return slices.Concat(accessors(of), arithmetic(t, of), aggregates(of))
	}), predicates())
}

// decoded is the memory in which a call decodes its arguments.
type decoded [2]ranges.Set

func decode(c *lift.Call, place int, encoded string) ranges.Set {
	memo := lift.Memo[decoded](c)
	memo[place] = ranges.Decode(encoded, memo[place])
	return memo[place]
}

func result(c *lift.Call, set ranges.Set) string {
	return c.Keep(set.Append(c.Buffer, c.Result.Subtype()))
}

func constructors() lift.Set {
	all := lift.Set{
		lift.Identity("multirange(anyrange) anymultirange"),
		lift.Table("unnest(anymultirange) anyrange", func(c *lift.Call, args []types.Value) (rows []types.Value, _ error) {
			for _, r := range ranges.Decode(args[0].String, nil) {
				rows = append(rows, lift.String(result(c, ranges.Set{r})))
			}
			return rows, nil
		}),
		lift.With2("range_merge(anyrange, anyrange) anyrange safe", func(c *lift.Call, a, b string) (string, error) {
			return result(c, merge(decode(c, 0, a), decode(c, 1, b))), nil
		}),
		lift.With1("range_merge(anymultirange) anyrange safe", func(c *lift.Call, a string) (string, error) {
			return span(c, decode(c, 0, a)), nil
		}),
	}
	for _, t := range slices.DeleteFunc(types.All(), func(t types.Type) bool { return !t.IsRange() }) {
		one, many, bound := t.CatalogName(), types.MultirangeOf(t.Subtype()).CatalogName(), t.Subtype().CatalogName()
		all = append(all,
			lift.Values(fmt.Sprintf("%s(%s, %[2]s, text = '[)') %[1]s nullable", one, bound), newRange),
			lift.Values(fmt.Sprintf("%s() %[1]s", many), newMultirange),

			lift.Values(fmt.Sprintf("%s(%s...) %[1]s nullable", many, one), newMultirange),
		)
	}
	return all
}

func span(c *lift.Call, set ranges.Set) string {
	if len(set) == 0 {
		return ""
	}
	return result(c, ranges.Set{set.Span()})
}

// merge is ranges.Merge for two ranges that may be empty.
func merge(a, b ranges.Set) ranges.Set {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b)
	}
	return ranges.Set{ranges.Merge(a[0], b[0])}
}

// uniteRanges is the union of two ranges. Unlike that of multiranges, it chooses between equal bounds by the operands' order.
func uniteRanges(a, b ranges.Set) ranges.Set {
	if set := ranges.Union(a, b); len(set) > 1 {
		return set
	}
	return merge(a, b)
}

func newRange(c *lift.Call, args []types.Value) (types.Value, error) {
	if args[2].Null {
		return types.Null, sqlerr.New(sqlerr.DataException, "range constructor flags argument must not be null")
	}
	brackets := slices.Index([]string{"()", "[)", "(]", "[]"}, args[2].String)
	if brackets < 0 {
		return types.Null, sqlerr.New(sqlerr.SyntaxError, "invalid range bound flags").
			WithHint(`Valid values are "[]", "[)", "(]", and "()".`)
	}
	set, err := ranges.New(c.Result.Subtype(), args[0], args[1], byte(brackets)*ranges.LowerInclusive)
	return lift.String(result(c, set)), err
}

func newMultirange(c *lift.Call, args []types.Value) (types.Value, error) {
	var all ranges.Set
	for _, arg := range args {
		if arg.Null && len(args) == 1 {
			return arg, nil
		} else if arg.Null {
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "multirange values cannot contain null members")
		}
		all = append(all, decode(c, 0, arg.String)...)
	}
	return lift.String(result(c, ranges.Normalize(all))), nil
}

func accessors(of func(string) string) (all lift.Set) {
	for _, name := range []string{"lower", "upper"} {
		declare := func(suffix, result string, ofEmpty types.Value, get func(ranges.Bound) types.Value) {
			all = append(all, lift.Values(name+suffix+of("(T) ")+result+" safe", func(c *lift.Call, args []types.Value) (types.Value, error) {
				switch set := decode(c, 0, args[0].String); {
				case len(set) == 0:
					return ofEmpty, nil
				case name == "lower":
					return get(set.Span().Lower), nil
				default:
					return get(set.Span().Upper), nil
				}
			}))
		}
		declare("", "anyelement", types.Null, func(b ranges.Bound) types.Value { return b.Value })
		declare("_inc", "bool", lift.Bool(false), func(b ranges.Bound) types.Value { return lift.Bool(b.Inclusive) })
		declare("_inf", "bool", lift.Bool(false), func(b ranges.Bound) types.Value { return lift.Bool(b.Value.Null) })
	}
	return append(all, lift.Pure1(of("isempty(T) bool"), func(encoded string) bool { return encoded == "" }))
}

func arithmetic(t types.Type, of func(string) string) lift.Set {
	unite := ranges.Union
	if t == types.AnyRange {
		unite = uniteRanges
	}
	declare := func(symbol, name string, combine func(a, b ranges.Set) ranges.Set) *function.Function {
		return lift.With2(symbol+of("(T, T) T"), func(c *lift.Call, a, b string) (string, error) {
			set := combine(decode(c, 0, a), decode(c, 1, b))
			if len(set) > 1 && c.Result.IsRange() {
				return "", sqlerr.New(sqlerr.DataException, "result of range %s would not be contiguous", name)
			}
			return result(c, set), nil
		})
	}
	return lift.Set{declare("+", "union", unite), declare("*", "intersection", ranges.Intersect), declare("-", "difference", ranges.Minus)}
}

// predicates take a range or a multirange on either side.
func predicates() (all lift.Set) {
	bySpans := func(test func(a, b ranges.Range) bool) func(a, b ranges.Set) bool {
		return func(a, b ranges.Set) bool { return len(a) > 0 && len(b) > 0 && test(a.Span(), b.Span()) }
	}
	tests := []struct {
		symbol string
		test   func(a, b ranges.Set) bool
	}{
		{"@>", ranges.Set.Contains},
		{"<@", func(a, b ranges.Set) bool { return b.Contains(a) }},
		{"&&", ranges.Set.Overlaps},
		{"<<", bySpans(func(a, b ranges.Range) bool { return ranges.Compare(a.Upper, b.Lower) <= 0 })},
		{">>", bySpans(func(a, b ranges.Range) bool { return ranges.Compare(a.Lower, b.Upper) >= 0 })},
		{"&<", bySpans(func(a, b ranges.Range) bool { return ranges.Compare(a.Upper, b.Upper) <= 0 })},
		{"&>", bySpans(func(a, b ranges.Range) bool { return ranges.Compare(a.Lower, b.Lower) >= 0 })},
		{"-|-", bySpans(func(a, b ranges.Range) bool {
			return ranges.Compare(a.Upper, b.Lower) == 0 || ranges.Compare(b.Upper, a.Lower) == 0
		})},
	}
	has := func(set int) lift.ValueFunc {
		return func(c *lift.Call, args []types.Value) (types.Value, error) {
			return lift.Bool(decode(c, 0, args[set].String).Has(args[1-set])), nil
		}
	}
	kinds := []string{"anyrange", "anymultirange"}
	for _, left := range kinds {
		for _, right := range kinds {
			for _, t := range tests {
				all = append(all, lift.With2(t.symbol+"("+left+", "+right+") bool safe", func(c *lift.Call, a, b string) (bool, error) {
					return t.test(decode(c, 0, a), decode(c, 1, b)), nil
				}))
			}
		}
		all = append(all, lift.Values("@>("+left+", anyelement) bool safe", has(0)), lift.Values("<@(anyelement, "+left+") bool safe", has(1)))
	}
	return all
}
