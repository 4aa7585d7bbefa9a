// Package command binds whole statements.
package command

import (
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/parser/internal/syntax"
)

// Bind makes a typed statement.
func Bind(syntax.Statement, statement.Environment, []types.Type, bool) (statement.Statement, []types.Type, error) {
	return nil, nil, sqlerr.Unsupported("binding")
}
