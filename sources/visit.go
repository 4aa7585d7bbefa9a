package sources

import (
	"cmp"
	"context"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/foreign"
	"github.com/pail/pail/sources/internal/iceberg/rest"
	"github.com/pail/pail/sources/internal/postgres"
)

// newWrappers returns the foreign-data wrappers, by name.
func newWrappers(store *files.Store) map[string]foreign.Wrapper {
	return map[string]foreign.Wrapper{
		icebergWrapper: rest.NewWrapper(store),
		"postgres_fdw": &postgres.Wrapper{},
	}
}

// visit returns the statement's one visit to a server.
func (s *Snapshot) visit(server string) (foreign.Visit, error) {
	if v := s.visits[server]; v != nil {
		return v, nil
	}
	s.consult()
	v, err := s.newVisit(cmp.Or(s.access.Context, context.Background()), server, s.files)
	if err == nil {
		s.visits[server] = v
	}
	return v, err
}

// newVisit uses only the parts of a snapshot that never change.
func (s *Snapshot) newVisit(ctx context.Context, server string, reads *files.Statement) (foreign.Visit, error) {
	definitions := s.system.Definitions
	defined, err := definitions.FindServer(server)
	if err != nil {
		return nil, err
	}
	w, err := s.catalog.wrapper(defined.Wrapper)
	if err != nil {
		return nil, err
	}
	access := foreign.Access{Context: ctx, Server: defined.Server, Files: reads}
	if !defined.Trusted() {
		access.Fence = s.fence()
	}
	if s.access.Server != nil {
		access.User = s.access.Server.User()
	}
	own, public := statement.Mapping{Server: server, User: access.User}, statement.Mapping{Server: server}
	if m := cmp.Or(definitions.Mapping(own), definitions.Mapping(public)); m != nil {
		access.Login, access.Mapped = m.Options, true
	}
	return w.Visit(access)
}

func remoteTable(r *catalog.Relation) foreign.Table {
	return foreign.Table{Schema: r.Name.Schema, Name: r.Name.Name, Columns: r.Columns, Options: r.Options}
}

func (s *Snapshot) openRemote(r *catalog.Relation) (table.Table, error) {
	v, err := s.visit(r.Server)
	if err != nil {
		return nil, err
	}
	return v.Open(remoteTable(r))
}

// remoteColumns asks a server for the columns of a table that declares none. It may be called from any goroutine.
func (s *Snapshot) remoteColumns(ctx context.Context, r *catalog.Relation, reads *files.Statement) ([]table.Column, error) {
	v, err := s.newVisit(ctx, r.Server, reads)
	if err != nil {
		return nil, err
	}
	defer v.End()
	t, err := v.Open(remoteTable(r))
	if err != nil {
		return nil, err
	}
	return t.Columns(), nil
}

// Close releases what the statement holds on other servers. Their tables cannot be read afterwards.
func (s *Snapshot) Close() {
	for _, v := range s.visits {
		v.End()
	}
	clear(s.visits)
}
