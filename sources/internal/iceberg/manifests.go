package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/evictable"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// manifest is one of a snapshot's. It is read when a scan first may need one of its files.
type manifest struct {
	// listed is nil for the one manifest of a snapshot that was given its files.
	listed *metadata.Manifest
	place  int
	// entries are set beforehand if an earlier snapshot has read them.
	entries  parallel.Lazy[[]metadata.Entry]
	contents parallel.Lazy[contents]
}

type contents struct {
	files   []*File
	deletes []*deleteFile
}

// File is a data file of a snapshot.
type File struct {
	metadata.Entry
	// Tuple holds its value for each of Keys.
	Keys  []metadata.Key
	Tuple []types.Value

	// The file has a place in the manifest of a place in the list.
	manifest, place int
	number          atomic.Int64
	// deletes are those that apply to it. They are set before the file is first handed out, and matched says so.
	deletes []*deleteFile
	matched bool
	deleted evictable.Value[*roaring64.Bitmap]
}

// Number is the file's place among the snapshot's Files, once those were asked for.
func (f *File) Number() int { return int(f.number.Load()) }

// Files returns all the data files. The first call reads every manifest.
func (s *Snapshot) Files(ctx context.Context) ([]*File, error) {
	return s.files.Get(ctx, func() ([]*File, error) {
		files, err := s.find(ctx, nil)
		for i, f := range files {
			f.number.Store(int64(i))
		}
		return files, err
	})
}

// Entries reads anew all the files, of data and of deletes, of a snapshot that Open has returned.
func (s *Snapshot) Entries(ctx context.Context) ([]metadata.Entry, error) {
	manifests, err := s.List(ctx, s.chosen)
	if err != nil {
		return nil, err
	}
	return s.Read(ctx, manifests)
}

// Find returns the data files that may have rows which pass p. It reads only the manifests that may list one.
func (s *Snapshot) Find(ctx context.Context, p table.Predicate) ([]*File, error) {
	if p == nil {
		return s.Files(ctx)
	}
	return s.find(ctx, p)
}

func (s *Snapshot) find(ctx context.Context, p table.Predicate) ([]*File, error) {
	all, err := s.manifests.Get(ctx, func() ([]*manifest, error) { return s.list(ctx) })
	if err != nil {
		return nil, err
	}
	pruner := s.newPruner(p)
	chosen := slices.DeleteFunc(slices.Clone(all), func(m *manifest) bool { return !pruner.keepsManifest(m.listed) })
	read := make([]contents, len(chosen))
	var unread []int
	for i, m := range chosen {
		var known bool
		if read[i], known = m.contents.Peek(); !known {
			unread = append(unread, i)
		}
	}
	if len(unread) > 0 {
		defer s.grew()
		err = parallel.Try(ctx, storage.Width(s.Path), len(unread), func(ctx context.Context, i int) (err error) {
			read[unread[i]], err = s.read(ctx, chosen[unread[i]])
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	var files []*File
	for _, c := range read {
		for _, f := range c.files {
			if pruner.keepsFile(f) {
				files = append(files, f)
			}
		}
	}
	s.matchDeletes(files, read)
	return files, nil
}

// listedBytes is about the memory of a manifest that has not been read.
const listedBytes = 600

// list reads the list of manifests.
func (s *Snapshot) list(ctx context.Context) ([]*manifest, error) {
	listed, err := s.List(ctx, s.chosen)
	if err != nil {
		return nil, err
	}
	var earlier map[manifestKey][]metadata.Entry
	if known := s.earlier.Swap(nil); known != nil {
		earlier = *known
	}
	manifests, bytes := make([]*manifest, len(listed)), int64(len(listed))*listedBytes
	for i, m := range listed {
		manifests[i] = &manifest{listed: m, place: i}
		if entries, known := earlier[keyOf(m)]; known {
			manifests[i].entries.Set(entries)
			bytes += metadata.Memory(entries)
		}
	}
	return manifests, s.size.Grow(bytes)
}

func (s *Snapshot) read(ctx context.Context, m *manifest) (contents, error) {
	return m.contents.Get(ctx, func() (c contents, _ error) {
		entries, err := m.entries.Get(ctx, func() ([]metadata.Entry, error) { return s.scan(ctx, m.listed) })
		if err != nil {
			return c, err
		}
		keys := map[int][]metadata.Key{}
		for _, e := range entries {
			if e.Content != metadata.Data {
				c.deletes = append(c.deletes, &deleteFile{Entry: e})
				continue
			}
			if _, known := keys[e.SpecID]; !known {
				keys[e.SpecID] = s.Table.Keys(e.SpecID)
			}
			f := &File{Entry: e, Keys: keys[e.SpecID], manifest: m.place, place: len(c.files)}
			if f.Tuple, err = e.Tuple(f.Keys); err != nil {
				return c, corrupt(s.Rebase(e.Path), fmt.Errorf("in its manifest, %w", err))
			}
			c.files = append(c.files, f)
		}
		return c, nil
	})
}

// scan reads a manifest's entries, and adds each to the snapshot's size as it comes.
func (s *Snapshot) scan(ctx context.Context, m *metadata.Manifest) (entries []metadata.Entry, _ error) {
	var grown, kept int64
	var noRoom error
	defer func() { s.size.Shrink(grown - kept) }()
	grow := func(bytes int64) error {
		if err := s.size.Grow(bytes); err != nil {
			noRoom = err
			return err
		}
		grown += bytes
		return nil
	}
	err := s.Decode(ctx, m.Path(), func(data []byte) (err error) {
		if err = grow(int64(len(data))); err == nil {
			entries, err = m.Scan(data, grow)
		}
		return err
	})
	if err != nil {
		return nil, cmp.Or(noRoom, err) // Decode blames the file for any failure
	}
	kept = metadata.Memory(entries)
	return entries, nil
}

// matchDeletes gives files their deletes. A delete is of its data file's partition, or of a spec without partitions,
// so whichever filter has kept a file has also kept the manifests of all its deletes.
func (s *Snapshot) matchDeletes(files []*File, read []contents) {
	s.matching.Lock()
	defer s.matching.Unlock()
	var index *deleteIndex
	for _, f := range files {
		if f.matched {
			continue
		}
		if index == nil {
			index = s.indexDeletes(read)
		}
		f.deletes, f.matched = index.of(f.Entry), true
	}
}

// manifestKey tells a manifest from any other of its table. Iceberg never rewrites one.
type manifestKey struct {
	path    string
	addedBy int64
}

func keyOf(m *metadata.Manifest) manifestKey { return manifestKey{m.Path(), m.AddedBy()} }

// follow lets s reuse the manifests that the previous snapshot has read, so that only a commit's new manifests are read.
func (s *Snapshot) follow(before *Snapshot) {
	if before == nil || before.Table.UUID != s.Table.UUID {
		return
	}
	manifests, listed := before.manifests.Peek()
	if !listed {
		s.earlier.Store(before.earlier.Load())
		return
	}
	earlier := map[manifestKey][]metadata.Entry{}
	for _, m := range manifests {
		if entries, known := m.entries.Peek(); known {
			earlier[keyOf(m.listed)] = entries
		}
	}
	s.earlier.Store(&earlier)
}
