package parser

import (
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/parser/internal/rollup"
)

// Rollup is the query of a materialized view that may pre-aggregate some queries.
type Rollup = rollup.Proposal

// ProposeRollups takes queries that differ only in their constants, and that Parse has accepted. It returns some
// alternative views for each of their SELECTs that aggregates. qualify gives a table's name its schema.
func ProposeRollups(queries []string, qualify func(statement.Name) statement.Name) [][]Rollup {
	return rollup.Propose(queries, qualify)
}
