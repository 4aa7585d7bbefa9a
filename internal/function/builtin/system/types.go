package system

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func typeInformation() lift.Set {
	countNulls := func(null bool) lift.ValueFunc {
		return func(_ *lift.Call, args []types.Value) (types.Value, error) {
			return lift.Int(int64(len(slices.DeleteFunc(args, func(v types.Value) bool { return v.Null != null })))), nil
		}
	}
	return lift.Set{
		lift.Values("pg_typeof(any) text stable nullable safe", func(c *lift.Call, _ []types.Value) (types.Value, error) {
			return lift.String(c.Args[0].String()), nil
		}),
		lift.Values("format_type(oid, int4) text stable nullable safe", formatType),
		lift.With2("pg_input_is_valid(text, text) bool stable", func(c *lift.Call, input, typeName string) (bool, error) {
			t, err := parseTypeName(typeName)
			if err != nil {
				return false, err
			}
			_, invalid := codec.ParseText(t, input, c.Env.Style)
			return invalid == nil, nil
		}),
		lift.Values("num_nulls(any...) int4 nullable safe", countNulls(true)),
		lift.Values("num_nonnulls(any...) int4 nullable safe", countNulls(false)),
	}
}

func formatType(_ *lift.Call, args []types.Value) (types.Value, error) {
	t, known := types.ByOID(uint32(args[0].Int))
	switch {
	case args[0].Null:
		return types.Null, nil
	case args[0].Int == 0:
		return lift.String("-"), nil
	case !known:
		return lift.String("???"), nil
	case args[1].Null:
		return lift.String(t.String()), nil
	case args[1].Int < 0 && (t.ID == types.BpcharID || t.Elem == types.BpcharID): // "character" would mean a length of 1
		return lift.String(strings.Replace(t.String(), "character", "bpchar", 1)), nil
	}
	return lift.String(t.WithModifier(int32(args[1].Int)).FullName()), nil
}

var typeName = regexp.MustCompile(`^(?:pg_catalog\.)?([a-z0-9_ ]+?) ?(?:\( ?(\d{1,8}) ?(?:, ?(-?\d{1,4}) ?)?\))?( with[a-z ]+)? ?(\[\d*\])*$`)

// parseTypeName reads a type as SQL writes it, such as numeric(10, 2)[].
func parseTypeName(text string) (types.Type, error) {
	aliases := map[string]string{"int": "int4", "decimal": "numeric", "dec": "numeric", "float": "float8", "char": "character"}
	if m := typeName.FindStringSubmatch(strings.Join(strings.Fields(strings.ToLower(text)), " ")); m != nil {
		name := cmp.Or(aliases[m[1]], m[1]+m[4])
		for _, t := range types.All() {
			if t.IsPseudo() || name != t.CatalogName() && name != t.String() {
				continue
			}
			if name == "character" {
				m[2] = cmp.Or(m[2], "1")
			}
			if t = withModifier(t, m[2], m[3]); m[5] != "" {
				t = types.ArrayOf(t)
			}
			return t, nil
		}
	}
	return types.Unknown, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, text)
}

func withModifier(t types.Type, first, second string) types.Type {
	n, _ := strconv.Atoi(first)
	scale, _ := strconv.Atoi(second)
	switch {
	case n > 0 && t.ID == types.NumericID:
		return types.NumericOf(n, scale)
	case n > 0 && t.Category() == types.StringCategory:
		return t.WithLength(n)
	}
	return t
}
