package mount

import (
	"context"
	"sync"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/parallel"
)

// fewTables is how many of a database's tables are opened one by one before a statement is taken to want them all.
const fewTables = 3

// Sweep fetches columns a whole database at a time, for a statement that wants those of many mounted tables. It is safe for concurrent use.
type Sweep struct {
	Namespace *Namespace

	mu        sync.Mutex
	databases map[database]*swept
}

type swept struct {
	met     int
	columns parallel.Lazy[map[string][]table.Column]
}

// Columns returns those that a table's server gives for its whole database at once. If they are nil, the table must be opened.
// After an error, the server is not worth asking.
func (s *Sweep) Columns(ctx context.Context, r *catalog.Relation) ([]table.Column, error) {
	name, remote := connector.RemoteNameOf(r)
	d, many := s.meet(database{r.Server, name})
	if !many {
		return nil, nil
	}
	all, err := d.columns.Get(ctx, func() (all map[string][]table.Column, _ error) {
		err := s.Namespace.ask(r.Server, func(b connector.Browser, st *connector.Statement) (err error) {
			if describer, ok := b.(connector.Describer); ok {
				all, err = describer.Describe(st, name)
			}
			return err
		})
		return all, err
	})
	s.Namespace.warnOf(r.Server, err)
	return all[remote], err
}

func (s *Sweep) meet(key database) (d *swept, many bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.databases == nil {
		s.databases = map[database]*swept{}
	}
	if s.databases[key] == nil {
		s.databases[key] = &swept{}
	}
	d = s.databases[key]
	d.met++
	return d, d.met > fewTables
}
