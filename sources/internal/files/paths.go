package files

import (
	"context"

	"github.com/pail/pail/sources/internal/storage"
)

// Located is a table that can say where its rows are. Each of this package's is.
type Located interface {
	// Paths returns the table's own folder, if it has one, and each of its data files.
	Paths(context.Context) ([]string, error)
}

var _ = []Located{&fileTable{}, &sampledTable{}, &versionedTable{}, &catalogedTable{}}

func pathsOf(files []storage.File, paths ...string) []string {
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths
}

func (t *fileTable) Paths(context.Context) ([]string, error) { return pathsOf(t.listing.Files), nil }

func (t *sampledTable) Paths(ctx context.Context) ([]string, error) {
	listing, err := t.folder.List(ctx, nil)
	return pathsOf(listing.Files), err
}

func (t *versionedTable) Paths(ctx context.Context) ([]string, error) {
	paths := []string{t.version.Location().Path}
	all, err := t.version.Files(ctx, nil, false)
	for i := 0; err == nil && i < all.Len(); i++ {
		stored, _ := all.Stat(ctx, i)
		paths = append(paths, stored.Path)
	}
	return paths, err
}

func (t *catalogedTable) Paths(ctx context.Context) ([]string, error) {
	paths := []string{t.at.Path}
	partitions, err := t.list(ctx, Selection{})
	for _, p := range partitions {
		paths = pathsOf(p.files, append(paths, p.Location)...)
	}
	return paths, err
}
