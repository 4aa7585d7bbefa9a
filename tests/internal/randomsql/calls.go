package randomsql

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/aggregate"
	sketched "github.com/pail/pail/internal/function/builtin/approximate"
	"github.com/pail/pail/internal/function/builtin/catalog"
	"github.com/pail/pail/internal/types"
)

// Expressions draws calls of a registry's functions, operators and aggregates, casts, and forms of syntax.
type Expressions struct {
	registry *function.Registry
	// roots has the overloads of each name, so that a name with many is drawn no more often.
	roots [][]*function.Function
	// yielding has the scalar functions by the type of their result.
	yielding map[types.Type][]*function.Function
}

// NewExpressions leaves out what is volatile or takes a type of the system catalog, and window functions, which Query has.
func NewExpressions(r *function.Registry) *Expressions {
	x := &Expressions{registry: r, yielding: map[types.Type][]*function.Function{}}
	// The catalog's answers differ from server to server, and PostgreSQL lacks the others.
	incomparable := slices.Concat(catalog.Functions(), aggregate.Borrowed(), sketched.Functions())
	for _, name := range r.Names() {
		overloads := slices.DeleteFunc(slices.Clone(r.Overloads(name)), func(f *function.Function) bool {
			return hidden(name) || f.Volatility == function.Volatile || f.Window != function.NotAWindow ||
				slices.ContainsFunc(f.Args, hasNoValues) ||
				slices.ContainsFunc(incomparable, func(c *function.Function) bool { return c.Name == name && slices.Equal(c.Args, f.Args) })
		})
		// Operators have many overloads and see the most use.
		for range (len(overloads) + 5) / 6 {
			x.roots = append(x.roots, overloads)
		}
		for _, f := range overloads {
			if f.Aggregate == nil && f.Generator == nil {
				x.yielding[f.Result] = append(x.yielding[f.Result], f)
			}
		}
	}
	return x
}

// Draw returns the same expression for the same seed, number and registry.
func (x *Expressions) Draw(seed, number uint64) *Expr {
	d := drawing{Expressions: x, dice: newDice(seed, number)}
	depth := d.IntN(3)
	switch {
	case d.chance(70):
		return d.call(pick(d.dice, pick(d.dice, x.roots)), d.anyType(), depth)
	case d.chance(40):
		return d.cast(d.anyType(), depth)
	default:
		return d.form(pick(d.dice, forms), d.anyType(), depth)
	}
}

type drawing struct {
	*Expressions
	dice
}

func (d drawing) anyType() types.Type {
	if d.chance(10) {
		return pick(d.dice, arrayTypes)
	}
	return pick(d.dice, scalarTypes)
}

// expr is of type t, but for a few that try the rules of coercion.
func (d drawing) expr(t types.Type, depth int) *Expr {
	switch calls := d.yielding[t]; {
	case d.chance(3):
		return d.leaf(d.anyType(), nil)
	case depth <= 0 || d.chance(35):
		return d.leaf(t, nil)
	case len(calls) > 0 && d.chance(65):
		return d.call(pick(d.dice, calls), d.anyType(), depth-1)
	case d.chance(50):
		return d.cast(t, depth-1)
	}
	for {
		if f := pick(d.dice, forms); f.result == "T" {
			return d.form(f, t, depth-1)
		} else if f.result == spelling(t) {
			return d.form(f, d.anyType(), depth-1)
		}
	}
}

func (d drawing) leaf(t types.Type, v vocabulary) *Expr {
	e := &Expr{Name: "literal", literals: make([]string, Rows)}
	suffix := "::" + spelling(t)
	if d.chance(25) {
		e.literals = e.literals[:1]
		suffix = d.maybe(85, suffix)
	}
	for i := range e.literals {
		switch {
		case d.chance(6):
			e.literals[i] = "NULL" + suffix
		case i > 0 && d.chance(10):
			e.literals[i] = e.literals[i-1]
		case v != nil:
			e.literals[i] = quote(v(d.dice)) + suffix
		default:
			e.literals[i] = quote(d.value(t)) + suffix
		}
	}
	return e
}

func (d drawing) cast(to types.Type, depth int) *Expr {
	from := d.anyType()
	if d.chance(30) {
		from = types.Text
	}
	for d.registry.Cast(from.Underlying(), to.Underlying()) == nil && from.ID != types.TextID && d.chance(95) {
		from = d.anyType()
	}
	arg := d.expr(from, depth)
	if from.Category() == types.StringCategory && d.chance(70) {
		arg = d.leaf(from, func(d dice) string {
			if v := inputForms[to.ID]; v != nil && d.chance(70) {
				return v(d)
			}
			return d.value(to)
		})
	}
	return &Expr{Name: "cast to " + spelling(to), Cast: true, template: "CAST(" + argumentMark + " AS " + d.withModifier(to) + ")", Args: []*Expr{arg}}
}

// call lets t stand for the function's polymorphic types.
func (d drawing) call(f *function.Function, t types.Type, depth int) *Expr {
	declared := slices.Clone(f.Args[:len(f.Args)-d.IntN(len(f.Defaults)+1)])
	for f.Variadic && d.chance(60) {
		declared = append(declared, f.Args[len(f.Args)-1])
	}
	if f.DirectArgs == function.Hypothetical {
		declared = []types.Type{t, t}
	}
	switch takes := func(id types.ID) bool { return slices.Contains(f.Args, types.Type{ID: id}) }; {
	case takes(types.AnyEnumID):
		t = mood
	case takes(types.AnyRangeID), takes(types.AnyMultirangeID):
		t = subtypeFor(t)
	}
	e := &Expr{Name: f.Name, Approximate: slices.Contains(approximate, f.Name), Aggregate: f.Aggregate != nil}
	seen := map[types.Type]int{}
	for _, arg := range declared {
		e.Args = append(e.Args, d.argument(f, arg, seen[arg], t, depth))
		seen[arg]++
	}
	marks := slices.Repeat([]string{argumentMark}, len(e.Args))
	name, args := `"`+f.Name+`"`, strings.Join(marks, ", ")
	switch isOperator := f.Name[0] < 'a' || f.Name[0] > 'z'; {
	case isOperator && len(marks) == 1:
		e.template = "(" + f.Name + " " + argumentMark + ")"
	case isOperator:
		e.template = "(" + argumentMark + " " + f.Name + " " + argumentMark + ")"
	case f.WithinGroup:
		for _, direct := range e.Args[:len(e.Args)-1] {
			*direct = Expr{Name: "literal", literals: []string{strings.TrimPrefix(direct.OverLiterals(0), "SELECT ")}}
		}
		e.template = name + "(" + strings.Join(marks[1:], ", ") + ") WITHIN GROUP (ORDER BY " + argumentMark + d.direction() + ")"
	case e.Aggregate && args == "":
		e.template = name + "(*)"
	case e.Aggregate:
		// The order decides a float's sum.
		e.template = name + "(" + args + " ORDER BY n)" + d.maybe(10, " FILTER (WHERE n > 1)") + evenOut(f)
	default:
		e.template = name + "(" + args + ")"
	}
	return e
}

// evenOut hides which of two equal values min or max kept: 0 or -0, and a char with or without its blanks.
func evenOut(f *function.Function) string {
	switch {
	case f.Name != "min" && f.Name != "max":
	case f.Result.IsFloat():
		return " + 0::int2"
	case f.Result == types.Bpchar:
		return "::text"
	}
	return ""
}

// argument is the one that comes after nth others of the same declared type.
func (d drawing) argument(f *function.Function, declared types.Type, nth int, t types.Type, depth int) *Expr {
	if v := vocabularies[f.Name+":"+spelling(declared)]; nth < len(v) && v[nth] != nil {
		return d.leaf(declared, v[nth])
	}
	if f.Name == "to_char" && declared == types.Text {
		if f.Args[0].Category() == types.NumberCategory {
			return d.leaf(declared, numbers)
		}
		return d.leaf(declared, moments)
	}
	switch declared.ID {
	case types.AnyID:
		return d.expr(d.anyType(), depth)
	case types.AnyElementID, types.AnyNonArrayID, types.AnyCompatibleID, types.AnyEnumID:
		return d.expr(t, depth)
	case types.AnyRangeID:
		return d.expr(types.RangeOf(t), depth)
	case types.AnyMultirangeID:
		return d.expr(types.MultirangeOf(t), depth)
	case types.AnyArrayID, types.AnyCompatibleArrayID:
		return d.expr(types.ArrayOf(t), depth)
	case types.RecordID:
		return d.form(form{"record", "ROW(<int4>, <T>)"}, t, depth)
	default:
		return d.expr(declared, depth)
	}
}

func (d dice) direction() string {
	return d.oneOf("", "", " DESC") + d.oneOf("", "", " NULLS FIRST", " NULLS LAST")
}
