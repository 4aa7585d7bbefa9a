package warehouse

import (
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/storage"
)

// LocationOf is empty unless a relation is a managed table that lies outside the data directory.
func LocationOf(r *catalog.Relation) string {
	if t := tableOf(r); t != nil {
		return t.Location()
	}
	return ""
}

// CheckApart fails if a folder that is to be written is the location of a managed table, or lies within one, or holds one.
// An empty one stands for a place in the warehouse.
func CheckApart(d catalog.Definitions, folder string) error {
	if folder == "" {
		return nil
	}
	for name, r := range d.AllSaved() {
		other := LocationOf(r)
		if other != "" && (strings.HasPrefix(folder+"/", other+"/") || strings.HasPrefix(other, folder+"/")) {
			return sqlerr.New(storage.DuplicateFile, "folder %q overlaps the location of table %q", folder, name.Name)
		}
	}
	return nil
}
