package spark

import (
	"maps"
	"slices"
	"strings"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
)

// Expr implements remote.Server.
func (s *Server) Expr(e plan.Expr, operands []remote.Term) (remote.Term, error) {
	switch e := e.(type) {
	case *plan.Const:
		return constant(e.Type, e.Value)
	case *plan.Call:
		return (&call{Call: e, args: operands, inUTC: s.inUTC}).translate()
	case *plan.Case:
		return s.choose(e, operands)
	case *plan.Coalesce:
		return s.coalesce(e, operands)
	case *plan.Compare, *plan.In:
		return compare(e, operands)
	}
	return standard(e, each(operands, valueOf), e.ResultType())
}

func each(terms []remote.Term, spell func(remote.Term) remote.SQL) []remote.SQL {
	parts := make([]remote.SQL, len(terms))
	for i, t := range terms {
		parts[i] = spell(t)
	}
	return parts
}

func standard(e plan.Expr, operands []remote.SQL, t types.Type) (remote.Term, error) {
	sql, ok := remote.Standard(e, operands)
	if !ok {
		return remote.Term{}, noExactMatch("an expression of this form")
	}
	return remote.Term{SQL: sql, Type: t}, nil
}

func compare(e plan.Expr, operands []remote.Term) (remote.Term, error) {
	if isNumeric(operands[0]) {
		if err := covering(operands...).check(); err != nil {
			return remote.Term{}, err
		}
	}
	return standard(e, each(operands, key), types.Bool)
}

// key spells a term so that Spark's equality and order are PostgreSQL's.
func key(t remote.Term) remote.SQL {
	switch kindOf(t.Type) {
	case charKind:
		return fill("rtrim($1)", t.SQL)
	case floatKind:
		// The sum has no -0, which Spark's sets tell from 0. It also keeps the test from Parquet's statistics, which miss NaN.
		return fill("($1 + 0D)", t.SQL)
	case intervalKind:
		return fill("(($1.months * 30BD + $1.days) * 86400000000BD + $1.micros)", t.SQL)
	}
	return valueOf(t)
}

// Key implements remote.Server.
func (*Server) Key(t remote.Term, _ bool) (remote.SQL, error) { return key(t), nil }

// Unite implements remote.Server.
func (*Server) Unite(arms []remote.Term) ([]remote.Term, error) {
	if isNumeric(arms[0]) {
		return uniteNumerics(arms)
	}
	digits, united := 0, make([]remote.Term, len(arms))
	for _, t := range arms {
		digits = max(digits, wholeDigitsOf(t))
	}
	for i, t := range arms {
		united[i] = remote.Term{SQL: t.SQL, Type: t.Type, Digits: digits}
	}
	return united, nil
}

func (s *Server) choose(e *plan.Case, operands []remote.Term) (remote.Term, error) {
	var places []int
	var results []remote.Term
	for i, t := range operands {
		if i%2 == 1 || i == 2*len(e.Whens) {
			places, results = append(places, i), append(results, t)
		}
	}
	results, err := s.Unite(results)
	if err != nil {
		return remote.Term{}, err
	}
	parts := remote.Spellings(operands)
	for i, place := range places {
		parts[place] = results[i].SQL
	}
	t, err := standard(e, parts, results[0].Type)
	return oneOf(results[0], fill("($1)", t.SQL)), err
}

func (s *Server) coalesce(e *plan.Coalesce, operands []remote.Term) (remote.Term, error) {
	operands, err := s.Unite(operands)
	if err != nil {
		return remote.Term{}, err
	}
	t, err := standard(e, each(operands, func(t remote.Term) remote.SQL {
		if shapeOf(t).ragged {
			return fill("if($1.v IS NULL, NULL, $1)", t.SQL)
		}
		return t.SQL
	}), operands[0].Type)
	return oneOf(operands[0], t.SQL), err
}

// call is a function, operator or cast, with its operands spelled.
type call struct {
	*plan.Call
	args  []remote.Term
	inUTC bool
}

type rule func(*call) (remote.Term, error)

// rules are by a function's name and the kinds of its arguments, or for a variadic one by its name alone.
type rules map[string]rule

var allRules = func() rules {
	all := rules{"$greatest": extreme("greatest"), "$least": extreme("least")}
	for _, family := range []rules{integerRules, floatRules, numericRules, textRules, timeRules, castRules} {
		maps.Copy(all, family)
	}
	return all
}()

func (c *call) translate() (remote.Term, error) {
	kinds := make([]string, len(c.Args))
	for i, arg := range c.Args {
		kinds[i] = string(kindOf(arg.ResultType()))
	}
	signature := c.Function.Name + "(" + strings.Join(kinds, ",") + ")"
	if c.isCast() {
		signature = kinds[0] + "::" + string(kindOf(c.Type))
	} else if c.Function.Variadic {
		signature = c.Function.Name
	}
	if rule, ok := allRules[signature]; ok {
		return rule(c)
	}
	return c.refuse()
}

func (c *call) isCast() bool { return c.Function.Cast != 0 && len(c.Args) == 1 }

func (c *call) refuse() (remote.Term, error) {
	if c.isCast() {
		return remote.Term{}, noExactMatch("this cast from %s to %s", c.Args[0].ResultType(), c.Type)
	}
	return remote.Term{}, unlikeCall(c.Function.Name, c.Args)
}

func unlikeCall(name string, args []plan.Expr) error {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.ResultType().String()
	}
	return noExactMatch("this use of %s(%s)", strings.TrimPrefix(name, "$"), strings.Join(names, ", "))
}

// constant returns an argument that is a literal, and not null.
func (c *call) constant(i int) (types.Value, bool) {
	if literal, ok := c.Args[i].(*plan.Const); ok {
		return literal.Value, !literal.Value.Null
	}
	return types.Value{}, false
}

// fill puts the arguments' values into a pattern, and after them further parts.
func (c *call) fill(pattern string, further ...remote.SQL) remote.SQL {
	return fill(pattern, slices.Concat(each(c.args, valueOf), further)...)
}

// spell is fill for a result that is not a numeric.
func (c *call) spell(pattern string, further ...remote.SQL) (remote.Term, error) {
	return remote.Term{SQL: c.fill(pattern, further...), Type: c.Type}, nil
}

func like(pattern string) rule {
	return func(c *call) (remote.Term, error) { return c.spell(pattern) }
}

// narrowed casts the result, for which Spark has another type.
func narrowed(pattern string) rule {
	return func(c *call) (remote.Term, error) {
		return c.spell("CAST(" + pattern + " AS " + typeName(c.Type) + ")")
	}
}

// extreme spells greatest or least. Of equal numerics, the first gives the scale.
func extreme(name string) rule {
	return func(c *call) (remote.Term, error) {
		pattern, list := name+"($1)", remote.Join(remote.Spellings(c.args), ", ")
		switch k := kindOf(c.Type); {
		case len(c.args) == 1:
			return c.args[0], nil
		case k == charKind, k == intervalKind:
			return c.refuse()
		case k != numericKind:
			return remote.Term{SQL: fill(pattern, list), Type: c.Type}, nil
		}
		all := covering(c.args...)
		if !all.ragged {
			return all.term(fill(pattern, list))
		}
		var pairs []remote.SQL
		for _, arg := range c.args {
			pairs = append(pairs, fill("WHEN $1 THEN $2", valueOf(arg), scaleOf(arg)))
		}
		value := fill(pattern, remote.Join(each(c.args, valueOf), ", "))
		return all.termShowing(value, fill("CASE $1 $2 END", value, remote.Join(pairs, " ")))
	}
}
