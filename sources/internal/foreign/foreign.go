// Package foreign is the contract with foreign-data wrappers, each of which reads the tables of one kind of server.
package foreign

import (
	"context"

	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/storage"
)

// Wrapper serves all servers of its kind, for as long as the catalog is open. It is safe for concurrent use.
type Wrapper interface {
	// Check validates options without reaching a server. No error repeats a login's value.
	// Everyone can read the options of a server or a table, so it must allow no secret there.
	Check(Object, Options) error
	// Visit begins one statement's use of a server. It need not reach the server yet.
	Visit(Access) (Visit, error)
	Close()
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

// Access is how a statement reaches a server.
type Access struct {
	// Context stops the work of binding and planning. It may be done before the statement's rows are read.
	Context context.Context
	Server  statement.Server
	// User runs the statement. Login has the options of that user's mapping, or else of PUBLIC's, if Mapped.
	User   string
	Login  Options
	Mapped bool
	// Files opens tables whose rows the server leaves in files. Fence limits where those may be.
	Files *files.Statement
	Fence *storage.Fence
}

// Visit is one statement's use of one server.
type Visit interface {
	// List returns the tables of a remote schema that an import wants.
	List(*statement.ImportForeignSchema) ([]Table, error)
	Open(Table) (table.Table, error)
	// End is called once, when the statement or its portal is over, and no reader is open.
	End()
}

// Table declares a foreign table.
type Table struct {
	// Schema and Name are the local ones. List need not set Schema.
	Schema, Name string
	// Columns is empty to take them from the server, whenever the table is opened.
	Columns []statement.ColumnDefinition
	Options Options
}
