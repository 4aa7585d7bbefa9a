// Package delta reads Delta Lake tables. It says which files a version has, what their columns mean, and which of
// their rows are deleted; package files scans them.
package delta

import (
	"context"
	"slices"
	"weak"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/sources/internal/delta/txlog"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

// Definition is that of Delta Lake.
var Definition = tableformat.Definition{
	Name:    "delta",
	Options: []string{versionOption, asOfOption},
	Check: func(option statement.Option) error {
		_, err := parseChoice([]statement.Option{option})
		return err
	},
	New: func(env tableformat.Env) tableformat.Format { return finder{&env} },
}

// finder implements tableformat.Format.
type finder struct{ env *tableformat.Env }

// latestKey names a table, and not its version, so that a state leaves the cache when the next one comes.
type latestKey struct{ tableformat.Location }

// pastKey names a version that time travel has asked for.
type pastKey struct {
	tableformat.Location
	version int64
}

func (f finder) Find(ctx context.Context, at tableformat.Location, stated bool) (tableformat.Table, error) {
	log := &txlog.Log{
		Store: f.env.Store, Allowed: at.Allowed, Memory: f.env.Memory,
		Parquet: f.env.Reader("parquet"), Path: at.Path + "/" + txlog.Folder,
	}
	t := &foundTable{env: f.env, at: at, log: log, chosen: map[choice]tableformat.Version{}}
	t.known, _ = metacache.Get[*txlog.State](f.env.Cache, latestKey{at})
	if t.known == nil {
		inUse, _ := metacache.Get[weak.Pointer[txlog.State]](f.env.Cache, latestKey{at})
		t.known = inUse.Value()
	}
	if t.known == nil {
		if found, err := f.hasLog(ctx, at, stated); !found {
			return nil, err
		}
	}
	err := at.Allowed.Check(f.env.Store, log.Path)
	if err == nil && t.known != nil {
		t.recent, err = log.ListSince(ctx, t.known)
	}
	if err == nil && t.recent == nil {
		t.whole, err = log.List(ctx)
		t.recent = t.whole
	}
	if sqlerr.Is(err, sqlerr.UndefinedFile) || err == nil && t.recent.Latest() < 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return t, nil
}

// hasLog reports whether it is worth listing a location's log. In an object store it asks only what a plain folder's reader would.
func (f finder) hasLog(ctx context.Context, at tableformat.Location, stated bool) (bool, error) {
	store := f.env.Store
	if !storage.HasLatency(at.Path) {
		log, _ := store.Stat(ctx, at.Path+"/"+txlog.Folder) // any failure shows when the folder is read
		return log.Folder, nil
	}
	if err := at.Allowed.Check(store, at.Path); err != nil || stated {
		return err == nil, err
	}
	var entries []storage.Entry
	root, err := store.Stat(ctx, at.Path)
	if root.Folder {
		entries, err = store.Search(ctx, at.Path, storage.Stem{Text: txlog.Folder})
	}
	if sqlerr.Is(err, sqlerr.UndefinedFile) {
		return false, nil
	}
	return slices.ContainsFunc(entries, func(e storage.Entry) bool { return e.Folder && e.Name() == txlog.Folder }), err
}
