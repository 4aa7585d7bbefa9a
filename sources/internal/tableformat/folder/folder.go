// Package folder lists the data files of a table that has no metadata of its own: a file, a folder or a glob.
// It prunes key=value folders before it lists them, and leaves out the files that their writers never committed.
package folder

import (
	"context"
	"slices"
	"sync"

	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

// Listing is some or all of the data files at a location, in the order of their paths.
type Listing struct {
	// Base is the folder that the search began in.
	Base  string
	Files []storage.File
	// Partial is set if a Sample has left out some folders.
	Partial bool
	// others are the hidden entries and the plain folders that the search met, but for Hadoop's checksums.
	others []storage.Entry
	// unlistedBase is set if the search began below Base, and so has not met its entries.
	unlistedBase bool
}

// Pruner says which partitions a scan needs, given the key=value folders on the way to one.
type Pruner interface {
	// Keeps is false if no row under the folders can be needed.
	Keeps([]Partition) bool
	// KeepsAllBelow is true if it would keep every folder further down.
	KeepsAllBelow([]Partition) bool
}

// Table is a location as one statement or transaction sees it: it lists each folder once. It serves one goroutine.
type Table struct {
	env tableformat.Env
	tableformat.Location
	// whole is set once all the files have been listed.
	whole *Listing
	logs  sinks

	// mu guards entries and trees, which the folders of one depth fill in side by side.
	mu      sync.Mutex
	entries map[string][]storage.Entry
	trees   map[string]storage.Tree
}

// Open returns a table that has listed nothing yet.
func Open(env tableformat.Env, at tableformat.Location) *Table {
	return &Table{env: env, Location: at, logs: sinks{}, entries: map[string][]storage.Entry{}, trees: map[string]storage.Tree{}}
}

// List returns the files under the folders that a pruner keeps, or all if that is nil.
func (t *Table) List(ctx context.Context, pruner Pruner) (Listing, error) {
	if t.whole != nil {
		return t.whole.pruned(pruner), nil
	}
	return t.find(ctx, search{pruner: pruner})
}

// Sample returns all the files of a table that seems to have no more than limit. Of a larger one, it returns those of a few
// folders at each depth: the first, the last and some between.
func (t *Table) Sample(ctx context.Context, limit int) (Listing, error) {
	if t.whole != nil {
		return *t.whole, nil
	}
	listing, err := t.find(ctx, search{sampling: true, limit: limit})
	if err == nil && listing.Partial && len(listing.Files) == 0 {
		return t.List(ctx, nil)
	}
	return listing, err
}

func (t *Table) find(ctx context.Context, s search) (Listing, error) {
	listing, err := t.walkSettled(ctx, s)
	// A file that is named by itself is read as it is, whatever table it is a part of.
	if named := len(listing.Files) == 1 && listing.Files[0].Path == t.Path; err == nil && !named {
		listing, err = t.committed(ctx, listing, s)
	}
	if err != nil {
		return Listing{}, err
	}
	listing.others = nil
	if s.pruner == nil && !listing.Partial {
		t.whole, t.entries, t.trees = &listing, nil, nil
	}
	return listing, nil
}

// committed keeps the files that hold rows, by the rules of the writers whose markers lie among them.
func (t *Table) committed(ctx context.Context, listing Listing, s search) (_ Listing, err error) {
	markers, known := newMarkers(t.env.Store, t.Allowed, listing), len(t.logs)
	if err := refuse(ctx, markers, t.Path, listing); err != nil {
		return listing, err
	}
	if err := t.readSinks(ctx, listing.Files, markers); err != nil {
		return listing, err
	}
	if len(t.logs) > known {
		// A batch may have been committed since the listing began. Only one that follows the log has all its files.
		clear(t.entries)
		clear(t.trees)
		if listing, err = t.walk(storage.Afresh(ctx), s); err != nil {
			return listing, err
		}
	}
	if len(t.logs) > 0 {
		listing.Files = slices.DeleteFunc(listing.Files, t.logs.uncommitted)
	}
	if listing.Files, err = t.dropUncommittedJobs(ctx, listing); err != nil {
		return listing, err
	}
	listing.Files, err = t.dropManifests(ctx, listing.Files)
	return listing, err
}

func (l Listing) pruned(pruner Pruner) Listing {
	if pruner == nil {
		return l
	}
	all, last, kept := l.Files, "", false
	l.Files = nil
	for _, f := range all {
		if folder := folderOf(f); folder != last {
			last, kept = folder, pruner.Keeps(Partitions(l.Base, f.Path))
		}
		if kept {
			l.Files = append(l.Files, f)
		}
	}
	return l
}

// Spread returns at most n of a list's items, evenly apart, from its first to its last.
func Spread[T any](list []T, n int) []T {
	if len(list) <= n {
		return list
	}
	chosen := make([]T, n)
	for i := range chosen {
		chosen[i] = list[i*(len(list)-1)/(n-1)]
	}
	return chosen
}
