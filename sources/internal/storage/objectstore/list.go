package objectstore

import (
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/storage"
)

const (
	// pageKeys is the most that the clouds list at a time.
	pageKeys = 1000
	// worthwhileFolders is how many one request must list, to be quicker than a request for each of them side by side.
	worthwhileFolders = 8
	// stragglers is how many folders a statement's workers may have skipped for the moment, as they run in any order.
	stragglers = 256
)

func folderAt(path string) storage.Entry {
	return storage.Entry{File: storage.File{Path: path}, Folder: true}
}

// Stat implements storage.Store. A folder is a bucket, or a prefix that some key has.
func (s *Store) Stat(ctx context.Context, path string) (storage.Entry, error) {
	// A listing does not prove absence: a catalog that was asked after it may name a newer file.
	if entry, ok := s.listed(ctx, path); ok {
		return entry, nil
	}
	found, err := s.recent.ask(ctx, path, question{kind: askPath}, func() (listing, error) {
		entry, err := s.examine(ctx, path)
		if sqlerr.Is(err, sqlerr.UndefinedFile) {
			return listing{}, nil
		}
		return listing{tree: storage.Tree{path: {entry}}}, err
	})
	switch {
	case err != nil:
		return storage.Entry{}, err
	case found.tree == nil:
		return storage.Entry{}, failure("open", path, ErrAbsent)
	}
	return found.tree[path][0], nil
}

// listed looks for a path in the listings at hand.
func (s *Store) listed(ctx context.Context, path string) (entry storage.Entry, found bool) {
	parent := storage.Parent(path)
	has := func(tree storage.Tree) bool {
		at, ok := slices.BinarySearchFunc(tree[parent], folderAt(path), storage.ByPath)
		if ok {
			entry = tree[parent][at]
		}
		return ok
	}
	if tree, ok := s.knownTree(ctx, parent); ok && has(tree) {
		return entry, true
	}
	_, found = s.recent.find(ctx, parent, func(q question, l listing) bool { return (q.kind == askFolder || q.kind == askPage) && has(l.tree) })
	return entry, found
}

func (s *Store) examine(ctx context.Context, path string) (entry storage.Entry, err error) {
	isBucket := storage.Parent(path) == path
	if !isBucket {
		err = s.request(ctx, "open", path, func(ctx context.Context) error {
			head, err := s.service.Head(ctx, path)
			entry.File = head.file(path)
			return err
		})
		// An empty object may mark a folder, and a store may say "forbidden" of a key that is only a prefix.
		if entry.Size > 0 || storage.Interrupted(err) {
			return entry, err
		}
	}
	switch first, listErr := s.page(ctx, path, Query{Limit: 1}); {
	case listErr != nil:
		return entry, listErr
	case isBucket || len(first.Objects) > 0 || first.Token != "":
		return folderAt(path), nil
	}
	return entry, err
}

// List implements storage.Store. A folder that does not exist is empty.
func (s *Store) List(ctx context.Context, folder string) ([]storage.Entry, error) {
	// Each table format looks for its own subfolder of a table. One page of the table may answer them all, and list its files.
	if parent, listed := s.listed(ctx, storage.Parent(folder)); listed && parent.Folder {
		if _, err := s.smallTree(ctx, parent.Path); err != nil {
			return nil, err
		}
	}
	tree, err := s.smallTree(ctx, folder)
	if tree == nil && err == nil {
		tree, err = s.askAll(ctx, folder, askFolder)
	}
	return slices.Clone(tree[folder]), err
}

// Tree implements storage.Store.
func (s *Store) Tree(ctx context.Context, folder string) (storage.Tree, error) {
	if tree, ok := s.knownTree(ctx, folder); ok {
		return tree, nil
	}
	return s.askAll(ctx, folder, askTree)
}

// knownTree returns a tree at hand that has all of a folder: its own, or that of one above it.
func (s *Store) knownTree(ctx context.Context, folder string) (storage.Tree, bool) {
	for last, above := "", folder; above != last; last, above = above, storage.Parent(above) {
		found, ok := s.recent.find(ctx, above, func(q question, l listing) bool {
			return q.kind == askTree || q.kind == askFlatPage && spans(q.after, l, folder[len(above):])
		})
		if ok {
			return found.tree, true
		}
	}
	return nil, false
}

// spans reports whether a flat page has all the keys in its own folder, or in one below, such as "/a/b".
func spans(after string, page listing, below string) bool {
	if below == "" {
		return after == "" && page.token == ""
	}
	// They sort before the folder's name with a "0", which follows "/".
	return precedes(after, below[1:]+"/") && (page.token == "" || precedes(below[1:]+"0", page.last))
}

// precedes reports whether one key comes before another in any store. S3 sorts keys by their bytes, so "a-b" is before "a/b".
// A store that walks directories, as SeaweedFS does, lists all of "a" first.
func precedes(a, b string) bool {
	return a < b && strings.ReplaceAll(a, "/", "\x00") < strings.ReplaceAll(b, "/", "\x00")
}

// smallTree is Tree if that takes one request at most, and otherwise nil. It spares a statement those for each folder below.
func (s *Store) smallTree(ctx context.Context, folder string) (storage.Tree, error) {
	if tree, ok := s.knownTree(ctx, folder); ok {
		return tree, nil
	}
	if _, deep := s.deep.Load(folder); deep {
		return nil, nil
	}
	first, err := s.askPage(ctx, folder, question{kind: askFlatPage}, "")
	if first.token != "" {
		s.deep.Store(folder, true)
		return nil, nil
	}
	return first.tree, err
}

// ListOnward implements storage.Lookahead. A failure shows when the folder itself is listed.
func (s *Store) ListOnward(ctx context.Context, folder string) bool {
	if s.unsorted {
		return false
	}
	if entry, listed := s.listed(ctx, folder); !listed || !entry.Folder {
		return true
	}
	if _, known := s.knownTree(ctx, folder); known {
		return true
	}
	// Were the page to begin here, each straggler would then need one of its own.
	for _, earlier := range s.unlistedBefore(ctx, folder) {
		if !s.listFrom(ctx, earlier) {
			break
		}
	}
	return s.listFrom(ctx, folder)
}

// unlistedBefore returns the folders just before one in its parent, back to the nearest that has been looked into.
func (s *Store) unlistedBefore(ctx context.Context, folder string) (folders []string) {
	parent := storage.Parent(folder)
	whole, _ := s.recent.find(ctx, parent, func(q question, l listing) bool { return q.kind == askFolder || q.kind == askPage && l.token == "" })
	at, _ := slices.BinarySearchFunc(whole.tree[parent], folderAt(folder), storage.ByPath)
	for _, e := range slices.Backward(whole.tree[parent][max(at-stragglers, 0):at]) {
		_, known := s.knownTree(ctx, e.Path)
		if _, deep := s.deep.Load(e.Path); e.Folder && (known || deep) {
			break
		} else if e.Folder {
			folders = append(folders, e.Path)
		}
	}
	slices.Reverse(folders)
	return folders
}

// listFrom asks for the page that begins with a folder, unless that is at hand. It is false if large folders filled the page.
func (s *Store) listFrom(ctx context.Context, folder string) bool {
	if _, known := s.knownTree(ctx, folder); known {
		return true
	}
	parent := storage.Parent(folder)
	name := folder[len(parent)+1:]
	after := justBefore(name)
	if shorter, ok := strings.CutSuffix(name, "0"); ok && shorter != "" { // "t30" follows all the keys in "t3/", which may be many
		after = shorter + "/~"
	}
	page, err := s.askPage(ctx, parent, question{askFlatPage, after}, "")
	return err == nil && page.token == "" || len(page.tree[parent]) >= worthwhileFolders
}

// askPage lists one page of a folder. token may be that of the page that ends where this one begins.
func (s *Store) askPage(ctx context.Context, folder string, q question, token string) (listing, error) {
	return s.recent.ask(ctx, folder, q, func() (listing, error) {
		query := Query{Shallow: q.kind == askPage, After: q.after, Token: token, Limit: pageKeys}
		b, last := newTreeBuilder(folder), q.after
		for {
			page, err := s.page(ctx, folder, query)
			if err != nil {
				return listing{}, err
			}
			b.add(page)
			for _, o := range page.Objects {
				last = max(last, o.Key)
			}
			if s.unsorted && page.Token != "" { // it has passed no name for certain
				return listing{tree: b.finish(), token: page.Token}, nil
			}
			// A store's page may be empty, and yet not its last.
			query.Token = page.Token
			if page.Token == "" || last > q.after {
				return listing{b.finish(), last, page.Token}, nil
			}
		}
	})
}

func (s *Store) askAll(ctx context.Context, folder string, kind questionKind) (storage.Tree, error) {
	found, err := s.recent.ask(ctx, folder, question{kind: kind}, func() (listing, error) {
		tree, err := s.listAll(ctx, folder, kind == askFolder)
		return listing{tree: tree}, err
	})
	return found.tree, err
}

func (s *Store) listAll(ctx context.Context, folder string, shallow bool) (storage.Tree, error) {
	b := newTreeBuilder(folder)
	for q := (Query{Shallow: shallow, Limit: pageKeys}); ; {
		page, err := s.page(ctx, folder, q)
		if err != nil {
			return nil, err
		}
		b.add(page)
		if q.Token = page.Token; q.Token == "" {
			return b.finish(), nil
		}
	}
}

// page lists some of what is under a folder. The keys in both the query and the answer are relative to it.
func (s *Store) page(ctx context.Context, folder string, q Query) (page Page, err error) {
	q.Bucket, q.Prefix = Split(folder + "/")
	if q.Token != "" {
		q.After = ""
	} else if q.After != "" {
		q.After = q.Prefix + q.After
	}
	err = s.request(ctx, "list", folder+"/", func(ctx context.Context) (err error) {
		page, err = s.service.List(ctx, q)
		for i := range page.Objects {
			var inside bool
			if page.Objects[i].Key, inside = strings.CutPrefix(page.Objects[i].Key, q.Prefix); !inside {
				return ErrMalformed
			}
		}
		return err
	})
	return page, err
}

// treeBuilder finds the folders that keys imply.
type treeBuilder struct {
	root    string
	tree    storage.Tree
	folders map[string]bool
}

func newTreeBuilder(root string) *treeBuilder {
	return &treeBuilder{root, storage.Tree{}, map[string]bool{root: true}}
}

func (b *treeBuilder) add(page Page) {
	for _, o := range page.Objects {
		path, isFolder := strings.CutSuffix(b.root+"/"+o.Key, "/")
		e := storage.Entry{File: o.file(path)}
		if isFolder {
			e = folderAt(path)
		}
		for !e.Folder || !b.folders[e.Path] {
			if e.Folder {
				b.folders[e.Path] = true
			}
			parent := storage.Parent(e.Path)
			b.tree[parent], e = append(b.tree[parent], e), folderAt(parent)
		}
	}
}

func (b *treeBuilder) finish() storage.Tree {
	for folder, entries := range b.tree {
		b.tree[folder] = tidy(entries)
	}
	return b.tree
}

// tidy sorts a folder's entries, and drops each empty object that only marks a subfolder.
func tidy(entries []storage.Entry) []storage.Entry {
	slices.SortStableFunc(entries, storage.ByPath)
	kept := entries[:0]
	for i, e := range entries {
		twin := i+1 < len(entries) && entries[i+1].Path == e.Path || len(kept) > 0 && kept[len(kept)-1].Path == e.Path
		if e.Folder || e.Size > 0 || !twin {
			kept = append(kept, e)
		}
	}
	return kept
}
