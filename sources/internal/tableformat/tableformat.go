// Package tableformat is the contract with formats such as Iceberg, in which a log or a manifest says which files a table has.
// Package files scans what they list. A location that no such format claims is a plain folder: see package folder.
package tableformat

import (
	"context"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/evictable"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/held"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/storage"
)

// Definition is all that pail must know of a table format. Package tableformats lists them.
type Definition struct {
	// Name is the value of the option format. It also gives SQL a function read_NAME, which takes a table's name or location.
	Name string
	// Options are the names of those that it takes, beyond the common ones. Check, if set, validates one of them.
	Options []string
	Check   func(statement.Option) error
	// New is called once for each server and scope of stores.
	New func(Env) Format
}

// Env is what a format has to work with.
type Env struct {
	Store storage.Store
	Cache *metacache.Cache
	// Memory is what the reading of metadata counts against. It may be nil.
	Memory *memory.Pool
	// Deletes accounts for the deletes that scans have loaded. It may be nil.
	Deletes *evictable.Cache
	// Reader returns that of a file format such as "parquet", or nil if there is none.
	Reader func(name string) format.Format
	// GuessVersions lets a format take a table's newest version where nothing says which was committed.
	GuessVersions bool
}

// Through returns the Env of another store. It shares nothing that was learned with other credentials.
func (e Env) Through(store storage.Store) Env {
	e.Store, e.Cache = store, e.Cache.Scoped(storage.ScopeOf(store))
	return e
}

// Location is where a table is.
type Location struct {
	Path string
	// Allowed limits the files that may be read, wherever the table's metadata says that they are.
	Allowed *storage.AllowList
	// Registered is set if a catalog has given the path. The table is then where its metadata says, and was not copied from there.
	Registered bool
}

// Format finds the tables of one table format. It is safe for concurrent use.
type Format interface {
	// Find returns nil if there is none at a location. It is asked of every location, so that should be cheap.
	// stated says that the user has named the format. A request that failed is an error, and never a nil.
	Find(_ context.Context, _ Location, stated bool) (Table, error)
}

// Table is a table's history up to the moment when it was found. A REPEATABLE READ transaction keeps it. It serves one goroutine.
type Table interface {
	// Version returns the one that some options choose, or else the latest. The same options give the same version each time.
	Version(_ context.Context, options []statement.Option) (Version, error)
}

// Replayed is a Table that keeps one state, to build the others from.
type Replayed interface {
	// Base is the memory of that state, or nil.
	Base() *held.Size
}

// Version is a table's columns and files at one time. It is safe for concurrent use, and statements share it.
// It is comparable: what is learned of its files is kept for as long as a table gives an equal one.
type Version interface {
	// ID is equal for two versions only if they have the same columns and rows.
	ID() string
	Location() Location
	// Store is the one that its files are read through.
	Store() storage.Store
	Columns() []table.Column
	// ColumnID tells a column from any other that the table has ever had.
	ColumnID(column int) int
	// Shape describes a nested column.
	Shape(column int) table.Shape
	// Trusted is set if the metadata's claims about order and partitions need no proof, as when pail itself wrote it.
	Trusted() bool
	// Managed is set if pail alone writes the table.
	Managed() bool
	// Files returns those that may have rows which pass a filter. It reads no more of the metadata than that needs, and no data file.
	// With all, they are numbered as table.RowID needs them to be.
	Files(_ context.Context, filter table.Predicate, all bool) (Files, error)
	// Bytes is about the memory that the version keeps alive now.
	Bytes() int64
	// Size is the part of that which was read for it, and which Files may add to. A statement holds it while it uses the version.
	Size() *held.Size
}

// Historic is a Version that can list its table's others.
type Historic interface {
	// History calls reserve for the memory that the rows take, and fails if that does.
	History(_ context.Context, reserve func(bytes int64) error) (table.Table, error)
}

// Files are some of a version's data files, by their place from 0.
type Files interface {
	Len() int
	// Key is equal for two selections of one version only if they have the same files.
	Key() string
	// Mark is equal for a file in two versions with the same columns only if it has the same rows in both.
	Mark(i int) string
	// Format is the name of a file's format.
	Format(i int) string
	// Stat finds a file. The result has a path even with an error. It need not have passed the allow list.
	Stat(_ context.Context, i int) (storage.File, error)
	// View gives a file's content the version's columns, and hides its deleted rows. It may add table.RowID after them.
	View(i int, stored storage.File, content format.File) (format.File, error)
	// Measure returns a file's size, and how many of its rows are not deleted.
	Measure(_ context.Context, i int) (bytes, rows int64, _ error)
	// Layout is the partitioning that all the files share on usable columns, with a label for each file. It may be nil.
	Layout(usable func(column int) bool) *table.Layout
	// Order is the one that each of the files has.
	Order() []table.SortKey
}
