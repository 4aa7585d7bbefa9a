// Package guard makes the functions that evaluate a bound expression themselves: one that holds a value to its
// domains' constraints, however deep in arrays and records they lie, and those that catch the error of a cast.
package guard

import (
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Constraints are a domain's own checks, bound as conditions on a column.
type Constraints struct {
	Value      *plan.Column
	Conditions []plan.Expr
}

// IsDomain reports whether t is a domain, or an array of one.
func IsDomain(t types.Type) bool { return t.ID == types.DomainID || t.Elem == types.DomainID }

// IsConstrained reports whether some values of t's underlying type may not be values of t.
func IsConstrained(t types.Type) bool {
	return t.Contains(func(part types.Type) bool {
		return IsDomain(part) && (part.Definition().NotNull || len(part.Definition().Checks) > 0)
	})
}

// Check returns the function that gives back its argument if that is a value of t, and otherwise fails.
// constraints has those of each domain in t.
func Check(t types.Type, constraints map[types.Type]Constraints) *function.Function {
	f := &function.Function{
		Name: "$check " + t.String(), Args: []types.Type{t.Underlying()}, Result: t.Underlying(),
		CalledOnNull: true, Volatility: function.Stable,
	}
	for _, c := range constraints {
		if slices.ContainsFunc(c.Conditions, plan.IsVolatile) {
			f.Volatility = function.Volatile
		}
	}
	f.Scalar = func(site function.Site) function.Kernel {
		check := compiler{&expr.Context{Env: site.Env}, constraints}.check(t, t)
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			out.Gather(args[0], vector.All(vector.MaxRows), rows)
			return check(args[0], rows)
		}
	}
	return f
}

type check func(*vector.Vector, vector.Selection) error

type compiler struct {
	context     *expr.Context
	constraints map[types.Type]Constraints
}

// check tests the values of t. Errors name outer, which may be a domain over t.
func (c compiler) check(t, outer types.Type) check {
	switch {
	case !IsConstrained(t):
		return func(*vector.Vector, vector.Selection) error { return nil }
	case t.ID == types.DomainID:
		return c.domain(t, outer)
	case t.ID == types.ArrayID:
		element := c.part(t.Element())
		return eachValue(func(encoded string) (err error) {
			for items := array.Elements(encoded); items != "" && err == nil; {
				err = element(items.Value())
			}
			return err
		})
	}
	var fields []func(types.Value) error
	for _, f := range t.Fields() {
		fields = append(fields, c.part(f.Declared()))
	}
	return eachValue(func(encoded string) (err error) {
		for i := 0; i < len(fields) && err == nil; i++ {
			err = fields[i](record.Field(encoded, i))
		}
		return err
	})
}

// part tests one element or field at a time.
func (c compiler) part(t types.Type) func(types.Value) error {
	var one vector.Vector
	check := c.check(t, t)
	return func(v types.Value) error {
		one.Fill(t.Underlying(), v, 1)
		one.Constant = false
		return check(&one, vector.All(1))
	}
}

func eachValue(test func(encoded string) error) check {
	return func(v *vector.Vector, rows vector.Selection) (err error) {
		for k := 0; k < len(rows) && err == nil; k++ {
			if !v.IsNull(rows[k]) {
				err = test(v.Strings[rows[k]])
			}
		}
		return err
	}
}

func (c compiler) domain(t, outer types.Type) check {
	d, own := t.Definition(), c.constraints[t]
	base := c.check(d.Base, outer)
	var conditions []expr.Condition
	for _, e := range own.Conditions {
		conditions = append(conditions, c.context.Condition(e, []*plan.Column{own.Value}))
	}
	return func(v *vector.Vector, rows vector.Selection) error {
		if d.NotNull && slices.ContainsFunc(rows, v.IsNull) {
			return sqlerr.New(sqlerr.NotNullViolation, "domain %s does not allow null values", outer)
		}
		if err := base(v, rows); err != nil {
			return err
		}
		for i, condition := range conditions {
			yes, unknown, err := condition.Test([]*vector.Vector{v}, rows)
			if err != nil {
				return err
			}
			if len(yes)+len(unknown) < len(rows) {
				return sqlerr.New(sqlerr.CheckViolation, `value for domain %s violates check constraint "%s"`, outer, d.Checks[i].Name)
			}
		}
		return nil
	}
}
