package engine

import (
	"context"

	"github.com/pail/pail/sources"
)

// Backup copies the data directory of a configuration, which a server may be using, to a folder that is absent or empty.
func Backup(ctx context.Context, config Config, to string) error {
	return sources.Backup(ctx, sources.Config{DataDir: config.DataDir, SecretsFolder: config.SecretsFolder}, to)
}

// AdoptMovedTables comes before any session. If the data directory has been moved or restored, it lets other engines read
// the managed tables at their new place. pail can either way, so a failure is only logged.
func (e *Engine) AdoptMovedTables(ctx context.Context) {
	if err := e.catalog.AdoptMovedTables(ctx); err != nil {
		e.logger.WarnContext(ctx, "could not rewrite the paths of moved tables, which other engines then cannot read", "error", err)
	}
}
