package sources

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/formats"
	"github.com/pail/pail/sources/internal/tableformat"
	"github.com/pail/pail/sources/internal/tableformats"
)

// tableFunction is one such as read_csv.
type tableFunction struct {
	format string
	// versioned is set for a table format. The first argument may then be a table's name. With history, the rows are its versions.
	versioned, history bool
}

func findTableFunction(name string) (_ tableFunction, ok bool) {
	if name == "iceberg_snapshots" {
		return tableFunction{format: "iceberg", versioned: true, history: true}, true
	}
	format, ok := strings.CutPrefix(name, "read_")
	f := tableFunction{format: format, versioned: tableformats.Named(format) != nil}
	return f, ok && (f.versioned || formats.Named(format) != nil)
}

// IsTableFunction implements statement.Catalog.
func (*Snapshot) IsTableFunction(name string) bool {
	_, ok := findTableFunction(name)
	return ok
}

// TableFunction implements statement.Catalog. For an empty name, the options or the files give the format.
func (s *Snapshot) TableFunction(role, name string, options []statement.Option) (*statement.Relation, error) {
	f, _ := findTableFunction(name)
	s.calledFunction = true
	r := &catalog.Relation{Name: statement.Name{Name: name}, Lifetime: catalog.Discovered, Server: catalog.FilesServer, Options: options}
	if f.versioned {
		return s.openVersion(f, r, s.rightsOf(role))
	}
	if option := (statement.Option{Name: "format", Value: f.format}); f.format != "" && !slices.Contains(options, option) {
		r.Options = append(slices.Clip(options), option)
	}
	st, err := s.forFunction(s.rightsOf(role), nil)
	if err != nil {
		return nil, err
	}
	session, err := s.session(r.Server)
	if err != nil {
		return nil, err
	}
	s.transaction.noteRead(r, &s.access)
	t, err := session.Open(st, r)
	return &statement.Relation{Table: t}, s.conceal(err)
}

// forFunction returns the statement in which a role may read a location or, if one is given, any version of a table.
// Earlier versions may have other columns, so neither a grant on columns nor a policy could be applied to them.
func (s *Snapshot) forFunction(role *authz.Rights, r *catalog.Relation) (*connector.Statement, error) {
	if role != s.user && !s.user.Superuser && (r != nil && !s.user.SeesAllOf(r.Name) || r == nil && !s.user.Has(authz.ReadServerFiles)) {
		s.restricted.Store(true) // a view shows the user only a part of it
	}
	if r == nil {
		return s.atLocation(role)
	}
	if !role.SeesAllOf(r.Name) || role == s.user && s.CheckSchema(r.Name.Schema) != nil {
		return nil, authz.Denied(statement.TableObject, r.Name.Name).
			WithDetail("Its versions are only for roles that may read all of its rows and columns.")
	}
	return s.facts.within(s.forConnectors(), r, role)
}

// nameIn reads a table's name, perhaps with its schema, that is given as a string.
func nameIn(argument string) statement.Name {
	if schema, name, ok := strings.Cut(argument, "."); ok {
		return statement.Name{Schema: schema, Name: name}
	}
	return statement.Name{Name: argument}
}

// openVersion takes the first argument for a table's name if there is such a table, and otherwise for a location.
func (s *Snapshot) openVersion(f tableFunction, call *catalog.Relation, role *authz.Rights) (*statement.Relation, error) {
	argument, options := call.Options[0].Value, call.Options[1:]
	r, opened := s.names.Search(nameIn(argument)), &statement.Relation{}
	if r != nil && r.View != nil {
		r = nil
	}
	st, err := s.forFunction(role, r)
	if r != nil {
		opened.Name, opened.OID = r.Name, r.ID
	} else {
		r, options = call, nil
	}
	if err = cmp.Or(err, r.Fault); err != nil {
		return nil, err
	}
	var version tableformat.Version
	session, err := s.session(r.Server)
	if traveler, ok := session.(connector.TimeTraveler); ok {
		version, err = traveler.Travel(st, r, f.format, options)
	}
	switch outage := s.names.Outage(); {
	case version == nil && outage != nil:
		return nil, outage
	case err != nil:
		return nil, s.conceal(err)
	case version == nil:
		return nil, sqlerr.New(sqlerr.UndefinedTable, "%q is neither the name nor the location of a table in the format %s", argument, f.format)
	}
	s.transaction.noteRead(r, &s.access)
	if historic, ok := version.(tableformat.Historic); ok && f.history {
		if s.memory == nil {
			s.memory = s.catalog.memory.NewAccount()
		}
		if opened.Table, err = historic.History(s.access.Context, s.memory.Reserve); err != nil {
			return nil, s.conceal(err)
		}
	} else {
		opened.Table = s.forConnectors().Files.OpenVersion(call.Name.Name, version, nil)
	}
	return opened, nil
}
