package parser

import (
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/bind"
)

// BindMaterializedView binds a materialized view for the planner.
func BindMaterializedView(env Environment, r *statement.Relation) (v plan.MaterializedView, err error) {
	v.Name = r.Name.Name
	if last := r.Materialized.Last; last != nil {
		v.Populated, v.Basis = true, last.Basis
	}
	if v.Definition, err = bindQuery(env, func(b *bind.Binder) *plan.Query { return b.Definition(r, false) }); err == nil {
		v.Rows, err = bindQuery(env, func(b *bind.Binder) *plan.Query { return b.Rows(r) })
	}
	return v, err
}

// BindRefresh binds the query that gives a materialized view its rows.
func BindRefresh(env Environment, r *statement.Relation) (*plan.Query, error) {
	return bindQuery(env, func(b *bind.Binder) *plan.Query { return b.Definition(r, true) })
}

func bindQuery(env Environment, query func(*bind.Binder) *plan.Query) (_ *plan.Query, err error) {
	defer sqlerr.Recover(&err)
	bound, _, err := bind.Run(bind.Input{Environment: env, Registry: builtin.Registry()}, query)
	return bound, err
}
