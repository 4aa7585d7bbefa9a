package managed

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// NewDefinition returns that of a table which a catalog is to create.
func NewDefinition(columns []statement.ColumnDefinition, options []statement.Option) (*metadata.Definition, error) {
	d, _, err := alterRemote(emptyDefinition(), creation(columns, options))
	return d, err
}

// alterRemote is alter for a catalog's table. An option with a dot in its name is one of the table's properties.
func alterRemote(old *metadata.Definition, a *statement.AlterTable) (_ *metadata.Definition, rewrite bool, err error) {
	for _, c := range a.Columns {
		if c.Default != "" {
			return nil, false, sqlerr.Unsupported("a default for column %q of a catalog's table", c.Name).
				WithDetail("Iceberg's format %d has no place for one.", metadata.WrittenFormat)
		}
	}
	if sets(a, "autovacuum_enabled") {
		return nil, false, sqlerr.Unsupported("autovacuum_enabled for a catalog's table")
	}
	isProperty := func(o statement.Option) bool { return strings.Contains(o.Name, ".") }
	own := *a
	own.Set = slices.DeleteFunc(slices.Clone(a.Set), isProperty)
	d, rewrite, err := alter(old, &own)
	if err != nil {
		return nil, false, err
	}
	if len(old.Schemas) > 0 {
		before := old.Schema(old.SchemaID).Fields
		if err := checkReferences(d, before); err != nil {
			return nil, false, err
		}
		followColumns(d, before, a.Columns)
	}
	for _, o := range a.Set {
		if isProperty(o) {
			err = cmp.Or(err, setProperty(d, o))
		}
	}
	return d, rewrite, err
}

// checkReferences fails if a field is gone that another writer's order, partitioning or key still names.
func checkReferences(d *metadata.Definition, before []metadata.Field) (err error) {
	schema, present := d.Schema(d.SchemaID), map[int]bool{}
	metadata.Walk(schema.Fields, func(path []metadata.Field) {
		f := path[len(path)-1]
		present[f.ID] = true
		if !path[0].Required && slices.Contains(schema.IdentifierIDs, f.ID) {
			err = sqlerr.New(sqlerr.InvalidTableDefinition, "column %q is in the table's identifier, so it must be NOT NULL", path[0].Name)
		}
	})
	users := map[int]string{}
	for _, f := range d.Order(d.OrderID).Fields {
		users[f.SourceID] = "sort order"
	}
	for _, f := range d.Spec(d.SpecID).Fields {
		users[f.SourceID] = "partitioning"
	}
	for _, id := range schema.IdentifierIDs {
		users[id] = "identifier"
	}
	metadata.Walk(before, func(path []metadata.Field) {
		if id := path[len(path)-1].ID; !present[id] && users[id] != "" {
			err = sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop or rewrite column %q because the table's %s names it",
				path[0].Name, users[id])
		}
	})
	return err
}

// followColumns renames and removes the properties of single columns along with their columns.
func followColumns(d *metadata.Definition, before []metadata.Field, after []statement.AlteredColumn) {
	moved := map[string]string{}
	metadata.Walk(before, func(path []metadata.Field) {
		was := slices.IndexFunc(before, func(f metadata.Field) bool { return f.ID == path[0].ID })
		now := slices.IndexFunc(after, func(c statement.AlteredColumn) bool { return c.Was == was })
		for _, name := range columnNames(path) {
			for _, prefix := range columnPrefixes {
				value, set := d.Properties[prefix+name]
				delete(d.Properties, prefix+name)
				if set && now >= 0 {
					moved[prefix+after[now].Name+strings.TrimPrefix(name, path[0].Name)] = value
				}
			}
		}
	})
	maps.Copy(d.Properties, moved)
}

// setProperty takes an empty value for a reset.
func setProperty(d *metadata.Definition, o statement.Option) error {
	if strings.HasPrefix(o.Name, metadata.DeclaredTypePrefix) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "table property %q is reserved for a column's type", o.Name)
	}
	delete(d.Properties, o.Name)
	if o.Value == "" {
		return nil
	}
	d.Properties[o.Name] = o.Value
	for _, prefix := range columnPrefixes {
		if name, ofColumn := strings.CutPrefix(o.Name, prefix); ofColumn && !hasField(d, name) {
			return sqlerr.New(sqlerr.UndefinedColumn, "column %q named in option %q does not exist", name, o.Name)
		}
	}
	// The property is judged nearly alone, so that a wrong one of another writer's stops no change to the rest.
	const codec = "write.parquet.compression-codec"
	alone := *d
	alone.Properties = map[string]string{}
	if o.Name == "write.parquet.compression-level" {
		alone.Properties[codec] = d.Properties[codec]
	}
	alone.Properties[o.Name] = o.Value
	return checkProperties(&alone)
}

func hasField(d *metadata.Definition, name string) (found bool) {
	metadata.Walk(d.Schema(d.SchemaID).Fields, func(path []metadata.Field) {
		found = found || slices.Contains(columnNames(path), name)
	})
	return found
}

// checkProperties fails for any that pail could not obey.
func checkProperties(d *metadata.Definition) error {
	p, anywhere := &properties{values: d.Properties}, &iceberg.Folder{}
	p.retention()
	_, dataErr := settingsOf(anywhere, d, metadata.Data)
	_, deletesErr := settingsOf(anywhere, d, metadata.PositionDeletes)
	err := cmp.Or(p.err, dataErr, deletesErr)
	for _, mode := range []statement.WriteMode{statement.Deleting, statement.Updating, statement.Merging} {
		_, modeErr := copiesOnWrite(d, mode)
		err = cmp.Or(err, modeErr)
	}
	return err
}
