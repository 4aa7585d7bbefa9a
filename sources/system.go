package sources

import (
	"context"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/system"
)

// What the system catalog needs to be told of the server.
type (
	Server            = system.Server
	Backend           = system.Backend
	Cursor            = system.Cursor
	PreparedStatement = system.PreparedStatement
)

// System is the catalog as functions see it. Unlike the snapshot, it may be used from any goroutine.
func (s *Snapshot) System() function.Catalog { return &s.system }

// SearchedSchemas returns those of some schemas that exist, each once. It may be called from any goroutine.
func (s *Snapshot) SearchedSchemas(schemas []string) (existing []string) {
	editor := catalog.Editor{Definitions: s.system.Definitions, Lake: s.catalog.lake.List(context.Background())}
	for _, schema := range schemas {
		if editor.HasSchema(schema) && !slices.Contains(existing, schema) {
			existing = append(existing, schema)
		}
	}
	return existing
}

// declaration says how to read a table of files: a defined one, or else the lake's at a location.
func (s *Snapshot) declaration(name statement.Name, location string, defined *catalog.Relation) files.Declaration {
	d := files.Declaration{Name: name.Name, Fence: s.fence(), Options: []statement.Option{{Name: "location", Value: location}}}
	if defined != nil {
		d.Columns, d.Options = tableColumns(defined.Columns), defined.Options
		if defined.Lifetime == catalog.Transient {
			d.Fence = nil
		}
	}
	return d
}

// fileFacts implements system.Files. It uses only the parts of a snapshot that never change.
type fileFacts struct{ *Snapshot }

// Columns makes a warning of a failure, so that one bad table does not hide all others from a client.
func (f fileFacts) Columns(ctx context.Context, name statement.Name, location string, defined *catalog.Relation) []table.Column {
	columns, err := f.columns(ctx, name, location, defined)
	if err == nil {
		return columns
	}
	if f.access.Warn != nil && ctx.Err() == nil {
		f.access.Warn(sqlerr.New(sqlerr.Warning, "table %q is listed without columns", name.String()).WithDetail("%s", sqlerr.From(err).Message))
	}
	return nil
}

func (f fileFacts) columns(ctx context.Context, name statement.Name, location string, defined *catalog.Relation) ([]table.Column, error) {
	reads := f.catalog.files.Statement(ctx, f.access.Settings, nil)
	if defined != nil && defined.Server != "" {
		return f.remoteColumns(ctx, defined, reads)
	}
	t, err := reads.Open(f.declaration(name, location, defined))
	if err != nil {
		return nil, err
	}
	return t.Columns(), nil
}

// Bytes is 0 for a table that cannot be listed.
func (f fileFacts) Bytes(location string, defined *catalog.Relation) (bytes int64) {
	if defined != nil && defined.Managed != nil {
		return f.catalog.warehouse.Bytes(defined.Managed)
	}
	d := f.declaration(statement.Name{}, location, defined)
	location = d.Options[slices.IndexFunc(d.Options, func(o statement.Option) bool { return o.Name == "location" })].Value
	path, err := storage.Locate(location)
	if location == "" || err != nil {
		return 0
	}
	listing, _ := storage.Find(context.Background(), &f.catalog.storage, path, d.Fence)
	for _, file := range listing.Files {
		bytes += file.Size
	}
	return bytes
}

// Comment is COMMENT ON.
func (s *Snapshot) Comment(c *statement.Comment) error {
	name := statement.Name{Schema: c.Name.Name}
	if c.Kind != statement.SchemaObject {
		name = s.qualify(c.Name)
		if err := s.checkCommented(c, name); err != nil {
			return err
		}
	}
	if err := s.mayChange(name); err != nil {
		return err
	}
	return s.edit(func(e *catalog.Editor) error { return e.Comment(name, c.Column, c.Text) })
}

// checkCommented checks a relation's kind, and that it has the column.
func (s *Snapshot) checkCommented(c *statement.Comment, name statement.Name) error {
	if !s.exists(name) {
		return catalog.NoRelation(name)
	}
	if c.Column != "" {
		if !slices.Contains(s.system.Relation(s.system.OID(name)).ColumnNames(context.Background()), c.Column) {
			return sqlerr.New(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", c.Column, name.Name)
		}
		return nil
	}
	if defined := s.editor().Relation(name); (defined != nil && defined.View != nil) != (c.Kind == statement.ViewObject) {
		return catalog.WrongKind(c.Kind, name)
	}
	return nil
}
