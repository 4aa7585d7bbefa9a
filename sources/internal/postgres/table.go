package postgres

import (
	"context"
	"fmt"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/catalog"
)

// foreignTable implements remote.Table.
type foreignTable struct {
	session     *session
	declaration *catalog.Relation
	// relation is its name on the server, qualified and quoted.
	relation string
	declared []statement.ColumnDefinition

	// root and columns are set once the server has described it.
	root    *partition
	columns []column
}

func (t *foreignTable) Name() string          { return t.declaration.Name.Name }
func (t *foreignTable) Server() remote.Server { return t.session }

func (t *foreignTable) Identity() string {
	return fmt.Sprintf("postgres %q %s %#v", t.session.pool.name, t.relation, t.declared)
}

func (t *foreignTable) Columns() []table.Column {
	columns := make([]table.Column, len(t.declared))
	for i, c := range t.declared {
		columns[i] = table.Column{Name: c.Name, Type: c.Type}
	}
	return columns
}

// Declared implements the sources' interface for a table that knows more of its columns than the catalog does.
func (t *foreignTable) Declared() []statement.ColumnDefinition { return t.declared }

func (t *foreignTable) learn(d description) {
	for _, declared := range t.declared {
		t.columns = append(t.columns, t.match(declared, d.attributes))
	}
	t.root = t.tree(d.relations)
	for i := range t.columns {
		c := &t.columns[i]
		var found statistic
		for _, s := range d.statistics {
			if s.column == c.name {
				found = s
			}
		}
		c.statistics = found.of(c.declared, t.root.rows)
	}
}

// terms spells some columns.
func (t *foreignTable) terms(columns []int, alias string) ([]remote.Term, error) {
	if err := t.session.describe(); err != nil {
		return nil, err
	}
	terms := make([]remote.Term, len(columns))
	for i, c := range columns {
		if t.columns[c].fault != nil {
			return nil, t.columns[c].fault
		}
		terms[i] = t.columns[c].term(alias)
	}
	return terms, nil
}

const scanAlias = "t"

// Scan has a split for each partition that it reads apart.
func (t *foreignTable) Scan(ctx context.Context, request table.Request) (*table.Scan, error) {
	t.session.planning = ctx
	terms, err := t.terms(request.Columns, scanAlias)
	if err != nil {
		return nil, err
	}
	var where remote.SQL
	condition, applied := t.filter(request.Filter)
	if applied != nil {
		where = remote.Format(" WHERE %s", condition.SQL)
	}
	selecting := func(relation string) remote.SQL {
		return remote.Format("SELECT %s FROM %s%s", remote.Join(remote.Spellings(terms), ", "), remote.Text(relation+" AS "+scanAlias), where)
	}
	scan := &table.Scan{Server: t.session.Name()}
	scan.SQL, _ = selecting(t.relation).Render(placeholder)
	var width float64
	columns := make([]types.Type, len(terms))
	for i, c := range request.Columns {
		columns[i], width = t.columns[c].declared, width+t.columns[c].statistics.Width
		scan.Statistics = append(scan.Statistics, t.columns[c].statistics)
	}
	parts := t.root.parts(request, applied != nil)
	for _, p := range parts {
		scan.Splits = append(scan.Splits, &split{session: t.session, sql: selecting(p.name), columns: columns, partition: p})
		scan.Rows += int64(p.rows)
	}
	// The filter's share is of the whole table, and so already counts what pruning spares.
	scan.Files, scan.Bytes = len(parts), int64(min(float64(scan.Rows), t.root.rows*t.share(applied))*width)
	if request.UseLayout && t.root.layout != nil {
		scan.Layouts = []*table.Layout{t.root.labeled(parts)}
	}
	return scan, nil
}
