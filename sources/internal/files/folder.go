package files

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/formats"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// smallTable is the most files of a table that is listed and described whole before any filter is known.
const smallTable = 128

// listedBytes is about the memory of a file that has been listed.
const listedBytes = 400

// folderReading is how a statement reads a table that no table format claims.
type folderReading struct {
	statement   *Statement
	declaration Declaration
	options     tableOptions
	folder      *folder.Table
	// template lacks its state.
	template fileTable
}

func (s *Statement) openFolder(d Declaration, options tableOptions, at *folder.Table) (table.Table, error) {
	r := &folderReading{s, d, options, at, s.newTable(d.Name, options)}
	listing, err := r.firstListing()
	if err != nil && (len(d.Columns) == 0 || !r.template.skipsFile(options.Location, err)) {
		return nil, err
	}
	if err := r.inferFormat(listing); err != nil {
		return nil, err
	}
	large := listing.Partial || len(listing.Files) > smallTable || s.sampling.minimal && len(listing.Files) > minimalFiles
	// Only all the files of text together say what its columns are.
	if large && (len(d.Columns) > 0 || !s.sampling.off && !r.options.Traits().Untyped) && !s.sampling.whole {
		return r.openSampled(listing)
	}
	if listing.Partial {
		if listing, err = at.List(s.ctx, nil); err != nil {
			return nil, err
		}
	}
	t, err := r.open(s.ctx, "all", listing, nil)
	mayBeSampled := large || storage.HasLatency(options.Location)
	if err == nil && mayBeSampled && t.inferred != nil && !r.options.Traits().Untyped {
		r.learn(t.state)
	}
	return t, err
}

// largeTable is the cache key under which a table is noted to have many files, so that the next sample lists only a few folders.
type largeTable string

func (r *folderReading) firstListing() (listing folder.Listing, err error) {
	s, key, limit := r.statement, largeTable(r.options.Location), smallTable
	if s.pins.lasting {
		return r.folder.List(s.ctx, nil)
	}
	if large, _ := metacache.Get[bool](s.opener.env.Cache, key); large {
		limit = 0
	}
	if listing, err = r.folder.Sample(s.ctx, limit); listing.Partial && limit > 0 {
		metacache.Put(s.opener.env.Cache, key, true, int64(len(key)))
	}
	return listing, err
}

// inferFormat asks the files, if the options leave it to them.
func (r *folderReading) inferFormat(listing folder.Listing) (err error) {
	s, o := r.statement, &r.options
	if o.Format != "" || len(listing.Files) == 0 {
		return nil
	}
	// Naming a format by a file's content reads some of it, which the next statement need not do again.
	key := formatKey{listing.Files[0], len(listing.Files), fmt.Sprintf("%q %s", o.ForFormat, o.textEncoding)}
	_, named := formats.SplitName(key.first.Path)
	if o.Format, _ = metacache.Get[string](s.opener.env.Cache, key); o.Format == "" || named != "" {
		config := format.Config{Options: o.ForFormat, TextEncoding: o.textEncoding}
		if o.Format, err = formats.Of(s.ctx, s.opener.env.Store, listing.Files, config); err != nil {
			return err
		}
	}
	o.guessed = true
	if named == "" {
		metacache.Put(s.opener.env.Cache, key, o.Format, int64(len(key.first.Path)))
	}
	return o.CheckForFormat()
}

// key spells out all that a state depends on, besides its files.
func (r *folderReading) key() string {
	o := &r.options
	return r.statement.opener.scope + fmt.Sprintf("%q %q %d %d %v %t %s", o.Location, o.BucketedBy, o.BucketCount, o.BucketHash, o.SortedBy, o.TrustLayout, readingKey(r.declaration.Columns, o))
}

// stateKey names the place of a state in the cache. A state of the same files in a later version takes it over.
type stateKey struct {
	table, part string
	guessed     bool
}

// open returns a table of the listed files. part names that subset of the table's files in the cache.
// sample is the state that the statement took the columns from, or nil.
func (r *folderReading) open(ctx context.Context, part string, listing folder.Listing, sample *state) (*fileTable, error) {
	t, cache := r.template, r.statement.opener.env.Cache
	key := stateKey{r.key(), part, r.options.guessed}
	known, _ := metacache.Get[*state](cache, key)
	t.state = known
	if known == nil || !slices.Equal(known.listing.Files, listing.Files) || !known.followsFrom(sample) {
		files, err := r.describe(ctx, listing)
		if err != nil {
			return nil, err
		}
		var sampled []*dataFile
		if sample != nil {
			sampled = sample.inPathOrder()
		}
		if t.state, err = newState(listing, files, sampled, r.declaration.Columns, r.options); err != nil {
			return nil, err
		}
		if sample != nil {
			t.sampled = sample.listing.Files
		}
		if t.cacheable() {
			metacache.Put(cache, key, t.state, t.bytes())
		}
	}
	t.identity = fmt.Sprint(key.table, t.corrupt, t.missing)
	if t.inferred != nil {
		if t.mixed != nil && !r.declaration.Declared && !folder.IsGlob(r.options.Location) {
			return nil, t.mixed
		}
		if err := t.checkInferred(); err != nil {
			return nil, err
		}
	}
	for _, notice := range t.inference.Notices {
		t.warnings.SendOnce(notice)
	}
	return &t, nil
}

func (s *state) followsFrom(sample *state) bool {
	return sample == nil || slices.Equal(s.sampled, sample.listing.Files)
}

func (s *state) inPathOrder() []*dataFile {
	return slices.SortedFunc(slices.Values(s.files), func(a, b *dataFile) int { return strings.Compare(a.stored.Path, b.stored.Path) })
}

// describe reads what is not yet known of each file.
func (r *folderReading) describe(ctx context.Context, listing folder.Listing) ([]*dataFile, error) {
	if len(listing.Files) == 0 {
		return nil, nil
	}
	if err := r.statement.pins.memory.Reserve(listedBytes * int64(len(listing.Files))); err != nil {
		return nil, err
	}
	files := make([]*dataFile, len(listing.Files))
	for i, stored := range listing.Files {
		files[i] = &dataFile{stored: stored, folders: folder.Partitions(listing.Base, stored.Path)}
	}
	if r.options.guessed && r.options.Traits().Untyped {
		markStrays(files, r.options.Format)
	}
	expected := slices.DeleteFunc(slices.Clone(r.declaration.Columns), func(c table.Column) bool { return hasKey(files[0].folders, c.Name) })
	return files, r.statement.describeAll(ctx, r.statement.opener.readingOf(&r.options, expected), files)
}

func hasKey(partitions []folder.Partition, column string) bool {
	return slices.ContainsFunc(partitions, func(p folder.Partition) bool { return strings.EqualFold(p.Key, column) })
}

var pathSeed = maphash.MakeSeed()

// partOf names the part of a table that a listing is, by its folders.
func partOf(listing folder.Listing) string {
	var hash maphash.Hash
	hash.SetSeed(pathSeed)
	last := ""
	for _, f := range listing.Files {
		if parent := f.Path[:strings.LastIndexByte(f.Path, '/')+1]; parent != last {
			last = parent
			_, _ = hash.WriteString(parent)
		}
	}
	return fmt.Sprint(hash.Sum64())
}

type formatKey struct {
	first   storage.File
	files   int
	options string
}
