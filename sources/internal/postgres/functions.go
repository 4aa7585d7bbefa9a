package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
)

// kinds spells some types with a letter each, which is "?" for one that no sent function takes.
// That includes timestamptz, whose functions depend on the session's TimeZone.
func kinds(list ...types.Type) string {
	var letters strings.Builder
	for _, t := range list {
		switch t.ID {
		case types.Int2ID, types.Int4ID, types.Int8ID, types.NumericID, types.Float4ID, types.Float8ID:
			letters.WriteByte('n')
		case types.TextID, types.VarcharID, types.BpcharID:
			letters.WriteByte('s')
		case types.DateID, types.TimestampID:
			letters.WriteByte('d')
		case types.IntervalID:
			letters.WriteByte('i')
		case types.BoolID:
			letters.WriteByte('b')
		case types.JSONBID:
			letters.WriteByte('j')
		default:
			letters.WriteByte('?')
		}
	}
	return letters.String()
}

// These give, for each name, the kinds of arguments for which no setting, locale or C library changes the answer.
// So lower, ILIKE, regular expressions and transcendental functions run here.
var (
	operators = map[string]string{
		"+": "n nn dn nd di id ii", "-": "n i nn dn dd di ii", "*": "nn in ni", "/": "nn in", "%": "nn",
		"||": "ss", "~~": "ss", "!~~": "ss", "->": "js jn", "->>": "js jn", "@>": "jj", "<@": "jj", "?": "js",
	}
	functions = map[string]string{
		"abs": "n", "ceil": "n", "ceiling": "n", "floor": "n", "round": "n nn", "trunc": "n nn", "sign": "n", "mod": "nn",
		"length": "s", "char_length": "s", "character_length": "s", "octet_length": "s", "substr": "sn snn", "substring": "sn snn", "left": "sn",
		"btrim": "s ss", "ltrim": "s ss", "rtrim": "s ss", "replace": "sss", "strpos": "ss", "position": "ss", "starts_with": "ss", "like_escape": "ss",
		"extract": "sd si", "date_part": "sd si", "date_trunc": "sd si",
	}
	aggregates = map[string]string{
		"sum": "n i", "avg": "n i", "bool_and": "b", "bool_or": "b", "every": "b",
		"stddev": "n", "stddev_samp": "n", "stddev_pop": "n", "variance": "n", "var_samp": "n", "var_pop": "n",
	}
	// casts are pairs, from and to.
	casts = "nn ss dd bn nb"
)

func among(list, signature string) bool { return slices.Contains(strings.Fields(list), signature) }

func typesOf(terms []remote.Term) []types.Type {
	list := make([]types.Type, len(terms))
	for i, t := range terms {
		list[i] = t.Type
	}
	return list
}

func (v *session) call(c *plan.Call, operands []remote.Term) (remote.SQL, error) {
	name, given, args := c.Function.Name, kinds(typesOf(operands)...), remote.Spellings(operands)
	switch {
	case c.Function.Cast != function.NotACast && len(operands) == 1:
		return v.cast(operands[0], c.Type)
	case c.Function.Volatility != function.Immutable:
	case strings.ContainsAny(given, "sj") && !v.database.utf8:
	case among(functions[name], given):
		return remote.Format("pg_catalog."+quote(name)+"(%s)", remote.Join(args, ", ")), nil
	case among(operators[name], given):
		args = slices.Insert(args, len(args)-1, remote.Text("OPERATOR(pg_catalog."+name+")"))
		return remote.Format("(%s)", remote.Join(args, " ")), nil
	}
	return nil, v.refusal("%s", signature(name, operands))
}

func signature(name string, args []remote.Term) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.String()
	}
	return name + "(" + strings.Join(names, ", ") + ")"
}

func (v *session) cast(from remote.Term, to types.Type) (remote.SQL, error) {
	sql := cast(from.SQL, to)
	precision, scale, scaled := to.PrecisionScale()
	length, limited := to.Length()
	switch same := from.Type.Base() == to && hasPortableBinary(to); {
	case !same && !among(casts, kinds(from.Type, to)) && !(from.Type.IsInteger() && to.ID == types.TextID):
	case to.Modifier() < 0:
		return sql, nil
	case scaled && 0 <= scale && scale <= precision:
		return remote.Format(fmt.Sprintf("%%s(%d, %d)", precision, scale), sql), nil
	case limited && v.database.utf8:
		return remote.Format(fmt.Sprintf("%%s(%d)", length), sql), nil
	}
	return nil, v.refusal("a cast from %s to %s", from.Type, to.FullName())
}

// Aggregate implements remote.Server.
func (v *session) Aggregate(call plan.AggregateCall, args []remote.Term, _ float64) (remote.Term, error) {
	name, spelled, term := call.Function.Name, remote.Spellings(args), remote.Term{Type: call.Column.Type}
	extreme := (name == "min" || name == "max") && hasExtremes(args[0].Type)
	if name != "count" && !extreme && !among(aggregates[name], kinds(typesOf(args)...)) {
		return term, v.refusal("%s", signature(name, args))
	}
	if extreme && isText(args[0].Type) && !v.database.bytewise && v.collation != 0 && v.collation != cCollation {
		return term, v.refusal("%s of text, where a column has a collation of its own,", name) // which the result's collation C would clash with
	}
	if extreme || call.Distinct {
		if err := v.keys(spelled, args, extreme); err != nil {
			return term, err
		}
	}
	list := remote.Join(spelled, ", ")
	if len(args) == 0 {
		list = remote.Text("*")
	} else if call.Distinct {
		list = remote.Format("DISTINCT %s", list)
	}
	term.SQL = remote.Format("pg_catalog."+name+"(%s)", list)
	return term, nil
}

func hasExtremes(t types.Type) bool {
	return strings.Contains("nsi", kinds(t)) || t.Category() == types.DatetimeCategory || t.IsNetwork()
}
