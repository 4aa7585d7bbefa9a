package folder

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

const (
	wildcards = "*?["
	anyDepth  = "**"
)

const (
	// A sample takes sampledPartitions of the key=value folders at a depth, and sampledFolders of the others.
	sampledPartitions = 3
	sampledFolders    = 16
	// Past manyFolders, and one in keptShare of those beside them, listing all that a folder holds costs fewer requests than listing each.
	manyFolders = 32
	keptShare   = 8
)

// search says which folders a walk enters.
type search struct {
	pruner Pruner
	// sampling makes it enter only a few, once there seem to be more than limit files.
	sampling bool
	limit    int
	// roots, if set, are the folders that it begins in, in place of the table's. allRoots says that the table has no others.
	roots    []string
	allRoots bool
}

// walk lists the files of a file, a folder or a glob. The folders of each depth are listed in parallel.
func (t *Table) walk(ctx context.Context, s search) (Listing, error) {
	start := t.start
	if s.roots != nil {
		start = t.startAtRoots
	}
	listing, level, err := start(ctx, s)
	for err == nil && len(level) > 0 {
		level, err = listing.descend(ctx, level, s)
	}
	if err != nil {
		return Listing{}, err
	}
	storage.AwaitPastTimes(listing.Files)
	slices.SortFunc(listing.Files, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	listing.Files = slices.Compact(listing.Files)
	return listing, nil
}

// start returns the folders that a walk begins in, and the listing so far.
func (t *Table) start(ctx context.Context, s search) (listing Listing, level []*walker, _ error) {
	store := t.env.Store
	if storage.HasLatency(t.Path) { // so that no request goes outside the allow list
		if err := t.Allowed.Check(store, t.Path); err != nil {
			return listing, nil, err
		}
	}
	base, pattern, err := splitGlob(ctx, store, t.Path)
	if err != nil {
		return listing, nil, err
	}
	if err := t.Allowed.Check(store, base); err != nil {
		return listing, nil, err
	}
	root, err := store.Stat(ctx, base)
	if err != nil {
		return listing, nil, err
	}
	listing.Base = base
	if root.Folder {
		return listing, []*walker{{table: t, search: s, folder: base, target: store.Resolve(base), pattern: pattern}}, nil
	}
	listing.Base = storage.Parent(base)
	if root.Size > 0 && pattern == nil {
		listing.Files = []storage.File{root.File}
	}
	return listing, nil, nil
}

// descend lists the folders of one depth, and returns those of the next.
func (l *Listing) descend(ctx context.Context, level []*walker, s search) (below []*walker, err error) {
	if !s.sampling {
		return l.enter(ctx, level)
	}
	var plain, partitions []*walker
	for _, w := range level {
		if strings.Contains(path.Base(w.folder), "=") {
			partitions = append(partitions, w)
		} else {
			plain = append(plain, w)
		}
	}
	few, before := slices.Concat(Spread(plain, sampledFolders), Spread(partitions, sampledPartitions)), len(l.Files)
	if below, err = l.enter(ctx, few); err != nil || len(few) == len(level) {
		return below, err
	}
	// The other folders are taken to hold as much as these, and each folder below to hold a file at least.
	if expected := before + max(len(l.Files)-before+len(below), len(few))*len(level)/len(few); l.Partial || expected > s.limit {
		l.Partial = true
		return below, nil
	}
	more, err := l.enter(ctx, slices.DeleteFunc(level, func(w *walker) bool { return slices.Contains(few, w) }))
	below = append(below, more...)
	slices.SortFunc(below, func(a, b *walker) int { return strings.Compare(a.folder, b.folder) })
	return below, err
}

func (l *Listing) enter(ctx context.Context, folders []*walker) (below []*walker, err error) {
	err = parallel.Try(ctx, storage.Width(l.Base), len(folders), func(ctx context.Context, i int) error { return folders[i].walk(ctx) })
	for _, w := range folders {
		l.Files, l.others, below = append(l.Files, w.files...), append(l.others, w.others...), append(below, w.below...)
	}
	return below, err
}

// IsGlob reports whether a location has a wildcard.
func IsGlob(location string) bool { return strings.ContainsAny(location, wildcards) }

// splitGlob cuts a location before its first element with a wildcard, unless a file has that very name.
func splitGlob(ctx context.Context, store storage.Store, location string) (base string, pattern []string, err error) {
	base = location
	for IsGlob(base) {
		if _, err := store.Stat(ctx, base); err == nil {
			break
		} else if storage.HasLatency(base) && storage.Interrupted(err) {
			return "", nil, err
		}
		pattern = slices.Insert(pattern, 0, path.Base(base))
		base = storage.Parent(base)
	}
	return base, pattern, nil
}

// walker lists one folder.
type walker struct {
	table *Table
	search
	// target is the folder with its links resolved, and links are the targets of those that led to it.
	folder, target string
	links          []string
	pattern        []string
	// partitions are those on the way to the folder, if there is a pruner.
	partitions []Partition
	// tree, unless nil, has the folder's entries.
	tree storage.Tree

	files  []storage.File
	others []storage.Entry
	below  []*walker
}

// walk collects what matches the pattern: everything, once the pattern is used up.
func (w *walker) walk(ctx context.Context) error {
	entries, err := w.entries(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		hidden := entry.Hidden()
		if hidden && !strings.HasSuffix(entry.Path, ".crc") || entry.Folder && !strings.Contains(entry.Name(), "=") {
			w.others = append(w.others, entry)
		}
		if hidden {
			err = storage.CheckFinished(entry)
		} else {
			err = w.match(entry, w.pattern)
		}
		if err != nil {
			return err
		}
	}
	if w.pruner != nil && w.tree == nil && len(w.below) > manyFolders && len(w.below)*keptShare > len(entries) && w.below[0].listsAll() {
		tree, err := w.table.tree(ctx, w.folder)
		for _, child := range w.below {
			child.tree = tree
		}
		return err
	}
	return nil
}

// listsAll reports whether the walk will probably enter every folder below this one.
func (w *walker) listsAll() bool {
	// A pattern for one folder's names may match few of them, and leave most of the tree out.
	oneLevel := len(w.pattern) == 1 && w.pattern[0] != anyDepth
	return !oneLevel && !w.sampling && (w.pruner == nil || w.pruner.KeepsAllBelow(w.partitions))
}

func (w *walker) entries(ctx context.Context) (entries []storage.Entry, err error) {
	if w.tree == nil && w.listsAll() {
		if w.tree, err = w.table.tree(ctx, w.folder); err != nil {
			return nil, err
		}
	}
	return remembered(w.table, w.table.entries, w.folder, func() ([]storage.Entry, error) {
		if w.tree != nil {
			return w.tree[w.folder], nil
		}
		return w.table.env.Store.List(ctx, w.folder)
	})
}

func (t *Table) tree(ctx context.Context, folder string) (storage.Tree, error) {
	return remembered(t, t.trees, folder, func() (storage.Tree, error) { return t.env.Store.Tree(ctx, folder) })
}

// remembered asks about each folder once.
func remembered[V any](t *Table, answers map[string]V, folder string, ask func() (V, error)) (V, error) {
	t.mu.Lock()
	answer, known := answers[folder]
	t.mu.Unlock()
	if known {
		return answer, nil
	}
	answer, err := ask()
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		answers[folder] = answer
	}
	return answer, err
}

func (w *walker) match(entry storage.Entry, pattern []string) error {
	if len(pattern) == 0 {
		return w.visit(entry, nil)
	}
	if pattern[0] == anyDepth {
		if err := w.match(entry, pattern[1:]); err != nil || len(pattern) == 1 {
			return err
		}
		return w.visit(entry, pattern)
	}
	matched, err := path.Match(pattern[0], entry.Name())
	if err != nil {
		return sqlerr.New(sqlerr.InvalidParameterValue, "invalid pattern %q in location", pattern[0])
	}
	if !matched {
		return nil
	}
	return w.visit(entry, pattern[1:])
}

func (w *walker) visit(entry storage.Entry, pattern []string) error {
	if !entry.Folder && len(pattern) > 0 {
		return nil
	}
	if !entry.Link && !entry.Folder && !w.table.Allowed.DeniesName(entry.Name()) {
		w.files = append(w.files, entry.File)
		return nil
	}
	partitions := w.partitions
	if entry.Folder && w.pruner != nil {
		if p, ok := partitionOf(entry.Name()); ok {
			if partitions = append(slices.Clip(partitions), p); !w.pruner.Keeps(partitions) {
				return nil
			}
		}
	}
	target, links := strings.TrimSuffix(w.target, "/")+"/"+entry.Name(), w.links
	if entry.Link {
		if target = w.table.env.Store.Resolve(entry.Path); slices.Contains(links, target) {
			return sqlerr.New(sqlerr.IOError, "symbolic link %q leads back to itself", entry.Path)
		}
		links = append(slices.Clip(links), target)
	}
	if err := w.table.Allowed.CheckTarget(entry.Path, target); err != nil {
		return err
	}
	if entry.Folder {
		w.below = append(w.below, &walker{
			table: w.table, search: w.search, folder: entry.Path, target: target, links: links, pattern: pattern, partitions: partitions, tree: w.tree,
		})
	} else {
		w.files = append(w.files, entry.File)
	}
	return nil
}
