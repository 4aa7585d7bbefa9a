// Package connector is the contract between the catalog and the places that hold tables.
//
// The catalog knows a table as a catalog.Relation, whose Server names its connector. All that reads or writes
// its rows goes through the interfaces here. A Session must only open tables: the rest is optional, and
// what a session lacks is refused with 0A000.
package connector

import (
	"context"

	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/catalog"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/iceberg/managed"
	"github.com/pail/pail/sources/internal/login"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/stores"
	"github.com/pail/pail/sources/internal/tableformat"
)

// Connector serves all servers of its kind, for as long as the catalog is open. It is safe for concurrent use.
type Connector interface {
	// Connect need not reach the server yet.
	Connect(Server) (Session, error)
	Close()
}

// Wrapper is a Connector that CREATE SERVER can name, as a foreign-data wrapper.
type Wrapper interface {
	Connector
	// Check validates options without reaching a server. No error repeats a login's value.
	// Everyone can read the options of a server or a table, so it must allow no secret there.
	Check(Object, Options) error
}

// Object is what a list of options belongs to.
type Object uint8

// The objects.
const (
	ServerObject Object = iota
	LoginObject
	TableObject
	ImportObject
)

// Server is one that SQL has defined, as one user reaches it. It is zero for a connector that is built in.
type Server struct {
	statement.Server
	// Login has the options of User's mapping, or else of PUBLIC's, if Mapped. Those that name a file or a variable
	// have been read. Mapping reads them again, for what outlasts the session.
	User    string
	Login   Options
	Mapping login.Mapping
	Mapped  bool
	// AllowList limits where the files of the server's tables may be.
	AllowList *storage.AllowList
	// Stores reach those files: as a statement's own Files do, but first through the servers that StorageOption names.
	Stores *stores.All
}

// StorageOption names the servers of object stores, with commas between them, that hold a catalog's files.
// A wrapper that accepts it for its servers must open their tables with Server.Files.
const StorageOption = "storage"

// Files returns what opens the server's tables in a statement.
func (s Server) Files(st *Statement) *files.Statement { return st.Files.Through(s.Stores) }

// Account returns the server and the login as a cloud's client takes them.
func (s Server) Account() login.Account {
	return login.Account{
		Server: s.Name, Options: login.ValuesOf(s.Options), Login: login.ValuesOf(s.Login), Untrusted: s.Mapping.Untrusted,
	}
}

// Session pins each table at the version that it finds when it first opens the table. It lasts for
// one statement or, at REPEATABLE READ and above, for a transaction. Its methods are called by one
// goroutine at a time, but the tables that it has opened may be read by many.
type Session interface {
	// Open returns a table with the transaction's own changes.
	Open(*Statement, *catalog.Relation) (table.Table, error)
	// Version is equal in two sessions only if the table has the same committed rows in both.
	Version(*Statement, *catalog.Relation) (string, error)
	// Close is called once, when no reader is open.
	Close()
}

// Statement is the one that uses a session.
type Statement struct {
	// Context stops the work of binding and planning. It may be done before the statement's rows are read.
	Context context.Context
	// Files opens tables whose rows are in files, with the user's credentials for each prefix.
	// AllowList limits the locations that the statement's SQL names.
	Files     *files.Statement
	AllowList *storage.AllowList
	// Transaction is nil if the statement only lists tables.
	Transaction *Transaction
}

// Transaction is what a write needs of its transaction.
type Transaction struct {
	// Files owns the files that the transaction writes, and removes them unless it commits.
	Files *managed.Txn
	// Pending points to the changes that other catalogs are to commit, which may be nil. A savepoint restores it.
	Pending *PendingCommit
	// Warn may be called until the transaction ends.
	Warn func(*sqlerr.Error)
	// Reserve asks whether the connection's temporary tables may hold so many more bytes than before the statement.
	// If not, the rows go to Spill.
	Reserve func(bytes int64) bool
	Spill   spill.Folder
}

// PendingCommit is a transaction's changes to the tables of other catalogs. It never changes.
type PendingCommit interface {
	// Names has those whose meaning in the transaction may differ from their server's.
	Names() map[RemoteTable]PendingName
	// Commit cannot be undone, so it is called when little else can still fail.
	Commit(context.Context, *managed.Txn) error
}

// RemoteTable is a table's name on a server.
type RemoteTable struct{ Server, Database, Name string }

// PendingName is what a RemoteTable means in a transaction.
type PendingName struct {
	Exists bool
	// Committed is the table's name on the server. It is empty for a table that the transaction has created.
	Committed string
}

// Importer is a Session that serves IMPORT FOREIGN SCHEMA.
type Importer interface {
	// Import returns the tables of a remote schema that a request wants, with their names, options and perhaps columns.
	Import(*Statement, *statement.ImportForeignSchema) ([]catalog.Relation, error)
}

// Declarer is a Connector with rules of its own for CREATE FOREIGN TABLE.
type Declarer interface {
	// Declare checks a new table, and may complete its options. It reads no rows.
	Declare(*Statement, *catalog.Relation) error
}

// Sizer is a Session that knows how much room a table takes, without opening its files.
type Sizer interface {
	// Bytes is 0 for a table that cannot be listed.
	Bytes(*Statement, *catalog.Relation) int64
}

// TimeTraveler is a Session whose tables may have earlier versions.
type TimeTraveler interface {
	// Travel returns the version that some options choose of a table in a format such as "iceberg". It is nil for any other table.
	Travel(_ *Statement, _ *catalog.Relation, format string, options []statement.Option) (tableformat.Version, error)
}

// Writer is a Session whose tables take INSERT, UPDATE, DELETE, MERGE and TRUNCATE.
type Writer interface {
	// OpenWithRowID is Open, with table.RowID after the table's columns.
	OpenWithRowID(*Statement, *catalog.Relation) (table.Table, error)
	Write(*Statement, *catalog.Relation, statement.WriteMode) (*Write, error)
}

// Definer is a Writer whose tables SQL creates and alters.
type Definer interface {
	Writer
	// Create gives a new table its Contents and Options. It makes no file yet.
	Create(_ *Statement, _ *catalog.Relation, options []statement.Option) error
	// Alter begins an ALTER TABLE. If it is to rewrite, the write must be given all of the table's rows.
	Alter(*Statement, *catalog.Relation, *statement.AlterTable) (_ *Write, rewrite bool, _ error)
}

// RemoteDefiner is a Writer in whose mounted databases SQL creates, alters, renames and drops tables.
// Each change becomes a part of the transaction's PendingCommit, and the server shows none before that is committed.
type RemoteDefiner interface {
	Writer
	// CreateTable begins a write whose Finish creates the table. It needs a Target only if the statement has a query.
	CreateTable(*Statement, *catalog.Relation, *statement.CreateTable) (*Write, error)
	// Columns returns a table's, with distinct IDs, as Alter is to be given them.
	Columns(*Statement, *catalog.Relation) ([]statement.ColumnDefinition, error)
	Alter(*Statement, *catalog.Relation, *statement.AlterTable) (_ *Write, rewrite bool, _ error)
	Rename(_ *Statement, _ *catalog.Relation, to string) error
	Drop(*Statement, *catalog.Relation) error
}

// Vacuumer is a Writer whose tables VACUUM compacts.
type Vacuumer interface {
	// Vacuum returns a write that must be given all rows of the result, which is nil if there is nothing to compact.
	Vacuum(_ *Statement, _ *catalog.Relation, full bool) (*Write, table.Table, error)
}

// Sweeper is a Vacuumer whose tables lie in the data directory, where there may be no room to compact them.
type Sweeper interface {
	// Sweep returns a write of no rows, which does the rest of a VACUUM.
	Sweep(*Statement, *catalog.Relation) (*Write, error)
}

// Compactor is a Vacuumer that also compacts unasked.
type Compactor interface {
	// Compact is as Vacuum, but the write is nil if there is nothing to do.
	Compact(*Statement, *catalog.Relation, managed.Occasion) (*Write, table.Table, error)
}

// Restorer is a Writer whose tables can be given the rows of an earlier version again.
type Restorer interface {
	// RollBack returns a write of no rows. The options choose the version, as for TimeTraveler.
	RollBack(_ *Statement, _ *catalog.Relation, options []statement.Option) (*Write, error)
}

// Write is one statement's write to a table.
type Write struct {
	Target table.Target
	// Survivors, if set, follows the removal of rows. It returns further rows that the target must be given, or nil.
	Survivors func() (table.Table, error)
	// Finish follows the last row. It returns the edit that gives the table its rows, or nil if there is none.
	Finish func() (Edit, error)
	// Rows is set by Finish if that edit is a RowChange's.
	Rows RowChange
	// Release, if set, follows a Compactor's Finish. It frees what only the table's earlier states in the transaction need.
	Release func()
	// Required is set for a Compactor's write without which the transaction cannot commit. Another may have to follow it.
	Required bool
	// Notice, if set, is for the user.
	Notice *sqlerr.Error
}

// Adapter is the Target of a new table that can store values by what they are, and not only by their types.
type Adapter interface {
	// Adapt comes before the rows of a query, whose documents shapeOf describes.
	Adapt(shapeOf func(column int) table.Shape)
}

// RowChange is an edit that only adds rows to one table, and deletes single rows of it. A transaction folds a series of
// them into one, so that making its changes again costs no more after many statements than after one.
type RowChange interface {
	Apply(*catalog.Editor) error
	// Then returns one that also does a later change of the same table.
	Then(later RowChange) RowChange
}

// Edit changes the catalog. If others commit first it is made again, on top of their changes, and fails if it no longer applies.
type Edit func(*catalog.Editor) error
