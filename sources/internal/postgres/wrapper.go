// Package postgres reads the tables of a PostgreSQL server.
package postgres

import (
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/foreign"
)

// Wrapper is postgres_fdw.
type Wrapper struct{}

// Visit implements foreign.Wrapper.
func (*Wrapper) Visit(foreign.Access) (foreign.Visit, error) {
	return nil, sqlerr.Unsupported("reading a PostgreSQL server")
}

// Close implements foreign.Wrapper.
func (*Wrapper) Close() {}
