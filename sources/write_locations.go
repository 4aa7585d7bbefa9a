package sources

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/authz"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/connector/warehouse"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/storage"
)

// sharedStores returns the stores as managed tables are reached through them. Every role that may use a table reads and writes
// the same files, and so does the background, so only the user mappings for PUBLIC count.
func (c *Catalog) sharedStores() storage.Store { return c.storesOf(*c.committed.Load(), &Access{}) }

// withLocation returns the options of a new managed table. It checks that the user may write their location, if any, and resolves it.
func (s *Snapshot) withLocation(options []statement.Option) (_ []statement.Option, location string, err error) {
	at := slices.IndexFunc(options, func(o statement.Option) bool { return o.Name == managed.LocationOption })
	if at < 0 {
		return options, "", nil
	}
	if options[at].Value == "" {
		return nil, "", format.Invalid(options[at], "a folder, or a prefix in an object store")
	}
	if !s.user.Has(authz.WriteServerFiles) {
		return nil, "", authz.Refused("give a table a location", `Only roles with privileges of the "%s" role may.`, authz.WriteServerFiles)
	}
	if location, err = s.folderToWrite(options[at].Value); err != nil {
		return nil, "", err
	}
	if location == s.catalog.lake.Root {
		return nil, "", sqlerr.New(storage.DuplicateFile, "a table's location cannot be the lake itself").WithHint("Name a folder within it.")
	}
	options = slices.Clone(options)
	options[at].Value = location
	return options, location, nil
}

// folderToWrite resolves one that SQL names, and fails unless files may be put there.
func (s *Snapshot) folderToWrite(named string) (string, error) {
	c := s.catalog
	location, err := storage.Locate(named)
	if err != nil {
		return "", err
	}
	if err := c.allowList(&s.access).Check(c.storage, location); err != nil {
		return "", err
	}
	location = c.storage.Resolve(location)
	if c.lake.Reserved != "" && strings.HasPrefix(location+"/", c.lake.Reserved+"/") {
		return "", sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for location %q, which is in the data directory", named)
	}
	return location, warehouse.CheckApart(s.names.Definitions, location)
}
