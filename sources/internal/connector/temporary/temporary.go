// Package temporary is the connector of temporary tables, whose rows are in memory or in spill files.
package temporary

import (
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/memtable"
)

// Connector implements connector.Connector, connector.Definer and connector.Sizer. A relation's Contents are all its state.
type Connector struct{}

type contents struct{ *memtable.Table }

func rowsOf(r *catalog.Relation) *memtable.Table {
	if c, ok := r.Contents.(contents); ok {
		return c.Renamed(r.Name.Name)
	}
	return memtable.New(r.Name.Name, r.TableColumns())
}

// Connect implements connector.Connector.
func (c Connector) Connect(connector.Server) (connector.Session, error) { return c, nil }

// Close implements connector.Connector and connector.Session.
func (Connector) Close() {}

// Open implements connector.Session.
func (Connector) Open(_ *connector.Statement, r *catalog.Relation) (table.Table, error) {
	return rowsOf(r), nil
}

// Version implements connector.Session. No other transaction can change the table.
func (Connector) Version(*connector.Statement, *catalog.Relation) (string, error) { return "", nil }

// Bytes implements connector.Sizer.
func (Connector) Bytes(_ *connector.Statement, r *catalog.Relation) int64 { return rowsOf(r).Bytes() }

// OpenWithRowID implements connector.Writer.
func (Connector) OpenWithRowID(_ *connector.Statement, r *catalog.Relation) (table.Table, error) {
	return rowsOf(r).WithRowID(), nil
}

// Write implements connector.Writer.
func (Connector) Write(s *connector.Statement, r *catalog.Relation, mode statement.WriteMode) (*connector.Write, error) {
	var notNull []int
	for i, c := range r.Columns {
		if c.NotNull {
			notNull = append(notNull, i)
		}
	}
	base := rowsOf(r)
	if mode != statement.Append && !mode.Modifies() {
		base = base.Emptied()
	}
	target := base.Target(notNull, memtable.Room{Charge: s.Transaction.Reserve, Spill: s.Transaction.Spill})
	return &connector.Write{Target: target, Finish: func() (connector.Edit, error) {
		rows, err := target.Table()
		if err != nil || mode == statement.OverwritePartitions && rows.Bytes() == 0 {
			return nil, err // the table is its one partition, and nothing was written to it
		}
		return func(e *catalog.Editor) error {
			present := e.Defined(r.Name)
			if present == nil {
				return catalog.NoRelation(r.Name)
			}
			filled := *present
			filled.Contents = contents{rows}
			e.Put(&filled)
			return nil
		}, nil
	}}, nil
}

// Create implements connector.Definer.
func (Connector) Create(_ *connector.Statement, _ *catalog.Relation, options []statement.Option) error {
	if len(options) > 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized parameter %q", options[0].Name).WithDetail("A temporary table takes no options.")
	}
	return nil
}

// Alter implements connector.Definer.
func (c Connector) Alter(s *connector.Statement, r *catalog.Relation, a *statement.AlterTable) (*connector.Write, bool, error) {
	if err := c.Create(s, r, a.Set); err != nil {
		return nil, false, err
	}
	write, err := c.Write(s, &catalog.Relation{Name: r.Name, Columns: a.Definitions()}, statement.Rewrite)
	return write, true, err
}
