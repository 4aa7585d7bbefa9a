package sources

import (
	"context"
	"slices"
	"time"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/connector"
	"github.com/pail/pail/sources/internal/lake"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/system"
	"github.com/pail/pail/sources/internal/tableformat"
)

// UnhintedIcebergTables names the lake's Iceberg tables that fail because they have no version hint: as many as it finds
// before ctx ends.
func (c *Catalog) UnhintedIcebergTables(ctx context.Context) []statement.Name {
	ctx = storage.WithStart(ctx, time.Now())
	var sweep lake.Sweep
	var names []statement.Name
	var locations []string
	all := catalog.Resolver{Definitions: *c.committed.Load(), System: system.Namespace{}, Discovered: c.lake.List().Namespace(ctx)}
	for _, r := range all.Relations() {
		if r.Lifetime == catalog.Discovered && r.Fault == nil {
			names, locations = append(names, r.Name), append(locations, connector.Options(r.Options).Value("location"))
		}
	}
	parallel.Wide(storage.Width(c.lake.Root), len(names), func(i int) {
		sweep.Reach(ctx, c.storage, locations[i])
		if ctx.Err() != nil || !c.iceberg.LacksVersion(ctx, tableformat.Location{Path: locations[i], Allowed: c.allowed}) {
			names[i] = statement.Name{}
		}
	})
	return slices.DeleteFunc(names, func(name statement.Name) bool { return name == statement.Name{} })
}
