package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
	"github.com/pail/pail/sources/internal/tableformats"
	"github.com/pail/pail/sources/internal/warnings"
)

// Declaration says which files a table has, and how to read them.
type Declaration struct {
	Name string
	// Columns is empty if they are to be inferred.
	Columns []table.Column
	Options []statement.Option
	// Declared is set if a user has said that the location is one table.
	Declared bool
	// Registered is as in tableformat.Location.
	Registered bool
	// AllowList limits where the files may be.
	AllowList *storage.AllowList
}

// tableOptions are the options that a table was declared with, and what the statement has added to them.
type tableOptions struct {
	fileoptions.Options
	// textEncoding is the setting pail.text_encoding.
	textEncoding string
	// guessed is set if Format was inferred from the files.
	guessed bool
	// cataloged is set if the options come from a catalog's record of the table.
	cataloged bool
	// recorded is set if the layout comes from the note that COPY left in the files.
	recorded bool
}

// Statement opens one statement's tables. Neither it nor their Scan is safe for concurrent use, though their splits are.
type Statement struct {
	ctx      context.Context
	opener   *Opener
	pins     *Pins
	settings settings.Query
	warnings *warnings.Sender
	sampling *sampling
}

// Statement begins a statement. warn is told of skipped files and dropped records, by one goroutine at a time.
// What it is told with the code SuccessfulCompletion is only a notice.
func (p *Pins) Statement(ctx context.Context, query settings.Query, warn func(*sqlerr.Error)) *Statement {
	return &Statement{ctx: ctx, opener: p.opener, pins: p, settings: query, warnings: warnings.NewSender(warn), sampling: &sampling{}}
}

// parse returns a declaration's options, with an absolute location.
func (s *Statement) parse(d Declaration) (o tableOptions, at tableformat.Location, err error) {
	if o.Options, err = fileoptions.Parse(d.Options); err == nil {
		o.Location, err = storage.Locate(o.Location)
	}
	o.textEncoding = s.settings.TextEncoding
	return o, tableformat.Location{Path: o.Location, Allowed: d.AllowList, Registered: d.Registered}, err
}

// Open returns a table. It reads as many footers as the columns need.
func (s *Statement) Open(d Declaration) (table.Table, error) {
	options, at, err := s.parse(d)
	if err != nil {
		return nil, err
	}
	version, err := s.findVersion(&options, at, "")
	if err != nil {
		return nil, err
	} else if version != nil {
		return s.openVersion(d.Name, version, d.Columns, options), nil
	}
	return s.openFolder(d, options, s.pins.folder(at))
}

// FindVersion returns the version that a declaration chooses of a table in a table format. It is nil for any other table.
func (s *Statement) FindVersion(d Declaration, format string) (tableformat.Version, error) {
	options, at, err := s.parse(d)
	if err != nil {
		return nil, err
	}
	return s.findVersion(&options, at, format)
}

// findVersion asks each table format, or only one if that is given, and settles the options' format if one claims the location.
func (s *Statement) findVersion(o *tableOptions, at tableformat.Location, only string) (tableformat.Version, error) {
	for _, d := range tableformats.All {
		if o.Format != "" && o.Format != d.Name || only != "" && only != d.Name {
			continue
		}
		key := pinnedTable{at, d.Name, o.Format != ""}
		found, pinned := s.pins.tables[key]
		if !pinned {
			var err error
			if found, err = s.opener.tableFormats[d.Name].Find(s.ctx, at, key.stated); err != nil {
				return nil, err
			}
			s.pins.tables[key] = found
		}
		if found == nil && !key.stated {
			continue
		}
		o.Format = d.Name
		switch err := cmp.Or(at.Allowed.Check(s.opener.env.Store, at.Path), o.CheckForFormat()); {
		case err != nil:
			return nil, err
		case found == nil:
			return nil, sqlerr.New(sqlerr.UndefinedFile, "there is no table in the format %s at %q", d.Name, at.Path)
		case o.BucketedBy != nil || o.SortedBy != nil || o.HiveTypes.Children != nil:
			return nil, sqlerr.New(sqlerr.InvalidOptionName, "a table in the format %s takes no bucketed_by, sorted_by or hive_types: its metadata gives them", d.Name)
		}
		return s.holdVersion(found, at, o.ForFormat)
	}
	return nil, nil
}

// holdVersion returns the one that some options choose, and counts all that the table then keeps in memory.
func (s *Statement) holdVersion(found tableformat.Table, at tableformat.Location, options []statement.Option) (tableformat.Version, error) {
	version, err := found.Version(s.ctx, options)
	if err != nil {
		return nil, err
	}
	if replayed, ok := found.(tableformat.Replayed); ok && replayed.Base() != nil {
		if err := s.pins.versions.Hold(s.opener.scope+at.Path, replayed.Base()); err != nil {
			return nil, err
		}
	}
	if err := s.pins.hold(version); err != nil {
		return nil, err
	}
	return version, nil
}

// Version is equal for two statements only if they see the same files in a table.
func (s *Statement) Version(d Declaration) (string, error) {
	options, at, err := s.parse(d)
	if err != nil {
		return "", err
	}
	if version, err := s.findVersion(&options, at, ""); err != nil {
		return "", err
	} else if version != nil {
		return version.ID(), nil
	}
	listing, err := s.pins.folder(at).List(s.ctx, nil)
	digest := sha256.New()
	for _, f := range listing.Files {
		_, _ = fmt.Fprintf(digest, "%q %d %d %q %d\n", f.Path, f.Size, f.Modified, f.Tag, f.Inode)
	}
	return string(digest.Sum(nil)), err
}

// Bytes adds up the sizes of a table's data files. It is 0 if they cannot be listed.
func (s *Statement) Bytes(d Declaration) (bytes int64) {
	options, at, err := s.parse(d)
	if err != nil {
		return 0
	}
	if version, _ := s.findVersion(&options, at, ""); version != nil {
		files, err := version.Files(s.ctx, nil, false)
		for i := 0; err == nil && i < files.Len(); i++ {
			stored, _ := files.Stat(s.ctx, i)
			bytes += stored.Size
		}
		return bytes
	}
	listing, _ := s.pins.folder(at).List(s.ctx, nil)
	for _, f := range listing.Files {
		bytes += f.Size
	}
	return bytes
}

// newTable returns a table that lacks its state.
func (s *Statement) newTable(name string, options tableOptions) fileTable {
	c := &s.opener.config
	return fileTable{store: s.opener.env.Store, name: name, location: options.Location, scans: c.Scans, layoutChecks: c.LayoutChecks, cache: c.Columns, metadata: s.opener.env.Cache, leniency: leniency{
		corrupt:  override(s.settings.IgnoreCorruptFiles, options.IgnoreCorrupt),
		missing:  override(s.settings.IgnoreMissingFiles, options.IgnoreMissing),
		warnings: s.warnings,
	}}
}

func override(setting bool, option *bool) bool {
	if option != nil {
		return *option
	}
	return setting
}
