// Package files makes tables of files: it matches their columns, prunes and reads them, and checks the layout that
// they are said to have. A table format says which files a table has, and a file format what each one holds.
package files

import (
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/sources/internal/decoded"
	"github.com/pail/pail/sources/internal/evictable"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/formats"
	"github.com/pail/pail/sources/internal/held"
	"github.com/pail/pail/sources/internal/layoutcheck"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/samples"
	"github.com/pail/pail/sources/internal/sharing"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
	"github.com/pail/pail/sources/internal/tableformat/folder"
	"github.com/pail/pail/sources/internal/tableformats"
)

// Config is what an Opener works with.
type Config struct {
	Store storage.Store
	// Memory is what listings, footers, surveys and manifests count against.
	Memory       *memory.Pool
	LayoutChecks *layoutcheck.Cache
	// Columns, Scans and Samples may be nil.
	Scans   *sharing.Scans
	Columns *decoded.Cache
	Samples *samples.Store
	// GuessVersions is as in tableformat.Env.
	GuessVersions bool
}

// Opener opens tables, and remembers what it learns of their files. It is safe for concurrent use.
type Opener struct {
	config Config
	env    tableformat.Env
	// scope is that of env.Store. root is the opener of config.Store.
	scope string
	root  *Opener
	// readers and tableFormats are by name.
	readers      map[string]format.Format
	tableFormats map[string]tableformat.Format
}

// NewOpener returns one for all the registered formats.
func NewOpener(config Config) *Opener {
	if config.Samples == nil {
		config.Samples = &samples.Store{}
	}
	o := &Opener{config: config, readers: map[string]format.Format{}}
	o.root = o
	for _, d := range formats.All {
		o.readers[d.Name] = d.New(format.Config{})
	}
	o.adopt(tableformat.Env{
		Store: config.Store, Cache: metacache.New(config.Memory), GuessVersions: config.GuessVersions,
		Memory: config.Memory, Deletes: evictable.NewCache(config.Memory),
		Reader: func(name string) format.Format { return o.readers[name] },
	})
	return o
}

// CachedBytes is the memory that holds what was learned of files: footers, surveys, manifests and deletes.
func (o *Opener) CachedBytes() int64 { return o.env.Cache.Bytes() + o.env.Deletes.Bytes() }

func (o *Opener) adopt(env tableformat.Env) {
	o.env, o.scope, o.tableFormats = env, storage.ScopeOf(env.Store), map[string]tableformat.Format{}
	for _, d := range tableformats.All {
		o.tableFormats[d.Name] = d.New(env)
	}
}

// Env is what its table formats work with.
func (o *Opener) Env() tableformat.Env { return o.env }

// Pins keep the version that each location had when it was first met, for one statement or for several. They serve one goroutine.
type Pins struct {
	opener *Opener
	// lasting is set if they serve several statements. A folder is then listed whole, so that all see it at one time.
	lasting bool
	// memory holds the listings, and the descriptions that were not in the cache.
	memory *memory.Account
	// versions holds the metadata of tables in table formats, which other statements may share.
	versions *held.Set
	folders  map[tableformat.Location]*folder.Table
	// tables has nil where a format has found none.
	tables map[pinnedTable]tableformat.Table
	// partitions has all those of a Cataloged table, by its ID.
	partitions map[string][]listedPartition
	// scopes has these pins and those of the other scopes, once there are any. All share it.
	scopes map[string]*Pins
}

type pinnedTable struct {
	tableformat.Location
	format string
	stated bool
}

// Pin returns pins that have met no location. The caller must Release them.
func (o *Opener) Pin(lasting bool) *Pins {
	return newPins(o, lasting, o.config.Memory.NewAccount(), held.NewSet(o.config.Memory))
}

func newPins(o *Opener, lasting bool, account *memory.Account, versions *held.Set) *Pins {
	return &Pins{
		opener: o, lasting: lasting, memory: account, versions: versions,
		folders: map[tableformat.Location]*folder.Table{}, tables: map[pinnedTable]tableformat.Table{},
		partitions: map[string][]listedPartition{},
	}
}

// Release gives back their memory.
func (p *Pins) Release() {
	p.memory.Close()
	p.versions.Release()
}

// hold counts a version's metadata until the pins are released.
func (p *Pins) hold(version tableformat.Version) error {
	return p.versions.Hold(p.opener.scope+version.ID(), version.Size())
}

func (p *Pins) folder(at tableformat.Location) *folder.Table {
	if p.folders[at] == nil {
		p.folders[at] = folder.Open(p.opener.env, at)
	}
	return p.folders[at]
}
