package files

import (
	"context"
	"fmt"

	"github.com/pail/pail/internal/cores"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/formats"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
)

// reading is one way to read files.
type reading struct {
	format format.Format
	traits format.Traits
	// key spells out all that the format's descriptions depend on.
	key string
}

// readingOf returns how a table reads its files, which are expected to hold some declared columns.
func (o *Opener) readingOf(options *tableOptions, expected []table.Column) reading {
	r := reading{format: o.readers[options.Format], traits: options.Traits(), key: options.Format}
	if !r.traits.NeedsDeclared() && len(options.ForFormat) == 0 { // the format then describes a file alike for every table
		return r
	}
	config := format.Config{Options: options.ForFormat, TextEncoding: options.textEncoding}
	if r.traits.NeedsDeclared() {
		config.Declared, config.HiveTypes = expected, options.HiveTypes
	}
	r.format, r.key = formats.Named(options.Format).New(config), readingKey(config.Declared, options)
	return r
}

func readingKey(columns []table.Column, o *tableOptions) string {
	key := fmt.Appendf(nil, "%s %q %q", o.Format, o.ForFormat, o.HiveTypes)
	if o.Traits().Untyped {
		key = append(key, o.textEncoding...)
	}
	for _, c := range columns {
		key = fmt.Appendf(key, " %q %s %d", c.Name, c.Type.CatalogName(), c.Type.Modifier())
	}
	return string(key)
}

type descriptionKey struct {
	stored  storage.File
	reading string
}

// surveysAtOnce bounds how many objects are surveyed (read to their end, to infer columns) at once, as each needs its own buffers.
const surveysAtOnce = 8

// describeAll describes files in parallel. A file that cannot be described keeps its error, but an object store's outage ends it all.
func (s *Statement) describeAll(ctx context.Context, r reading, files []*dataFile) error {
	if len(files) == 0 {
		return nil
	}
	width := storage.Width(files[0].stored.Path)
	if r.traits.Surveyed {
		width = min(width, max(surveysAtOnce, cores.Count()))
	}
	err := parallel.Try(ctx, width, len(files), func(ctx context.Context, i int) error {
		if f := files[i]; f.err == nil {
			// Footers, decoded columns and shared scans are all keyed by the file, which must tell credentials apart.
			if storage.HasLatency(f.stored.Path) {
				f.stored.Scope = s.opener.scope
			}
			f.content, f.err = s.describe(ctx, r, f.stored)
			if storage.HasLatency(f.stored.Path) && storage.Interrupted(f.err) || sqlerr.Is(f.err, sqlerr.OutOfMemory) {
				return f.err
			}
		}
		return nil
	})
	conformer, ok := r.format.(format.Conformer)
	if !ok || err != nil {
		return err
	}
	var contents []format.File
	for _, f := range files {
		if f.err == nil {
			contents = append(contents, f.content)
		}
	}
	errs := conformer.Conform(ctx, contents)
	for _, f := range files {
		if f.err == nil {
			f.content, f.err, contents, errs = contents[0], errs[0], contents[1:], errs[1:]
			if storage.HasLatency(f.stored.Path) && storage.Interrupted(f.err) {
				return f.err
			}
		}
	}
	return nil
}

func (s *Statement) describe(ctx context.Context, r reading, stored storage.File) (content format.File, err error) {
	defer sqlerr.Recover(&err)
	key := descriptionKey{stored, r.key}
	if known, ok := metacache.Get[format.File](s.opener.env.Cache, key); ok {
		return known, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if content, err = r.format.Describe(ctx, s.opener.env.Store, stored); err != nil {
		return nil, err
	}
	if err := s.pins.memory.Reserve(bytesOf(content)); err != nil {
		return nil, err
	}
	metacache.Put(s.opener.env.Cache, key, content, bytesOf(content))
	return content, nil
}

// bytesOf is about the memory of a description.
func bytesOf(content format.File) int64 {
	const chunkBytes = 300
	return chunkBytes * int64((len(content.Columns())+1)*(len(content.Blocks())+1))
}
