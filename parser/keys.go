package parser

import (
	"github.com/pail/pail/internal/function/builtin"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/bind"
)

// BindKeyChecks returns the queries that fail if a table's keys do not hold.
func BindKeyChecks(env Environment, check statement.KeyCheck) ([]*plan.Query, error) {
	return bindOwn(env, func(b *bind.Binder) []*plan.Query { return b.KeyChecks(check) })
}

// BindReferentialAction returns the write that carries out a foreign key's ON DELETE.
func BindReferentialAction(env Environment, child statement.Name, k statement.ForeignKey) (*statement.Write, error) {
	return bindOwn(env, func(b *bind.Binder) *statement.Write { return b.ReferentialAction(child, k) })
}

// bindOwn binds what the engine does on its own account, which needs no privilege of the user's.
func bindOwn[T any](env Environment, do func(*bind.Binder) T) (bound T, err error) {
	defer sqlerr.Recover(&err)
	bound, _, err = bind.Run(bind.Input{Environment: env, Registry: builtin.Registry()}, func(b *bind.Binder) (bound T) {
		b.Unchecked(func() { bound = do(b) })
		return bound
	})
	return bound, err
}
