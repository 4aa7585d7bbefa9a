package lake

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

// Connector is that of the server "files": tables that are discovered, declared, or named in a call such as read_csv.
// Their versions are pinned by connector.Statement.Files, so it is its own session.
type Connector struct {
	System storage.Store
	// server is set in the session of a Wrapper's server.
	server *storeServer
}

// Connect implements connector.Connector.
func (c Connector) Connect(connector.Server) (connector.Session, error) { return c, nil }

// Close implements connector.Connector and connector.Session.
func (Connector) Close() {}

// declaration returns a table, and what opens it. It trusts the location of a table from a start-up file, whoever reads it,
// unless a client has had a say in its server.
func (c Connector) declaration(s *connector.Statement, r *catalog.Relation) (*files.Statement, files.Declaration, error) {
	d := files.Declaration{Name: r.Name.Name, Columns: r.TableColumns(), Options: r.Options, AllowList: s.AllowList}
	d.Declared = r.Lifetime != catalog.Discovered
	if r.Lifetime == catalog.Transient {
		d.AllowList = nil
	}
	if c.server == nil {
		return s.Files, d, nil
	}
	d.AllowList = cmp.Or(d.AllowList, c.server.AllowList)
	return c.server.Files(s), d, c.server.checkServes(r)
}

// Open implements connector.Session.
func (c Connector) Open(s *connector.Statement, r *catalog.Relation) (table.Table, error) {
	opener, d, err := c.declaration(s, r)
	if err != nil {
		return nil, err
	}
	return opener.Open(d)
}

// Version implements connector.Session.
func (c Connector) Version(s *connector.Statement, r *catalog.Relation) (string, error) {
	opener, d, err := c.declaration(s, r)
	if err != nil {
		return "", err
	}
	return opener.Version(d)
}

// Travel implements connector.TimeTraveler.
func (c Connector) Travel(s *connector.Statement, r *catalog.Relation, format string, options []statement.Option) (tableformat.Version, error) {
	opener, d, err := c.declaration(s, r)
	if err != nil {
		return nil, err
	}
	d.Options = slices.Concat(d.Options, options)
	return opener.FindVersion(d, format)
}

// Bytes implements connector.Sizer.
func (c Connector) Bytes(s *connector.Statement, r *catalog.Relation) int64 {
	opener, d, err := c.declaration(s, r)
	if err != nil {
		return 0
	}
	return opener.Bytes(d)
}

// Declare implements connector.Declarer. It makes the location absolute.
func (c Connector) Declare(s *connector.Statement, r *catalog.Relation) error {
	if slices.ContainsFunc(r.Columns, func(column statement.ColumnDefinition) bool { return column.RemoteName != "" }) {
		return sqlerr.Unsupported("an option on a column of a table of files")
	}
	options, err := fileoptions.Parse(r.Options)
	if err == nil && len(r.Columns) > 0 {
		_, _, err = options.Keys(r.TableColumns())
	}
	if err != nil {
		return err
	}
	location, err := storage.Locate(options.Location)
	if err != nil {
		return err
	}
	r.Options = slices.Clone(r.Options)
	r.Options[slices.IndexFunc(r.Options, func(o statement.Option) bool { return o.Name == "location" })].Value = location
	return s.AllowList.Check(c.System, location)
}
