package format

import (
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/hivetype"
)

// Definition is all that pail must know of a file format. Package formats lists them.
type Definition struct {
	// Name is the value of the option format. It also gives SQL a function read_NAME.
	Name     string
	Suffixes []string
	// Recognize tells the format from the first bytes of a file that has no suffix, once any compression is undone.
	// It is nil for a format that must be stated.
	Recognize func(head []byte) bool
	// Options are the names of those that it takes, beyond the common ones. Check, if set, validates one of them.
	Options []string
	Check   func(statement.Option) error
	// Traits may be nil, for a format that has none.
	Traits func(options []statement.Option) Traits
	// New returns the reader of a table's files. A Config that is zero gives one that all tables share.
	New func(Config) Format
}

// Traits say how a format differs from one such as Parquet, whose files state their columns in a footer.
type Traits struct {
	// ProjectionSensitive is set if the rows depend on the columns read, or on those that are declared.
	ProjectionSensitive bool
	// Forgiving is set if a malformed record changes the rows, and does not fail the read.
	Forgiving bool
	// Surveyed is set if describing a file reads all of it.
	Surveyed bool
	// Untyped is set for text, whose columns only all the files together can settle, and as which nearly any file can be read.
	Untyped bool
	// Schemaless is set if the files say nothing of their columns, so that the table must.
	Schemaless bool
}

// NeedsDeclared reports whether what a file gives depends on the columns that its table declares.
func (t Traits) NeedsDeclared() bool { return t.ProjectionSensitive || t.Schemaless }

// Config is how one table reads its files. The options have passed Check.
type Config struct {
	Options []statement.Option
	// Declared are the columns that a table expects of its files, if it declares any, and HiveTypes is the option
	// hive_types. They are set only for a format that NeedsDeclared.
	Declared  []table.Column
	HiveTypes hivetype.Type
	// TextEncoding is the setting pail.text_encoding, for an Untyped table.
	TextEncoding string
}

// Masked is a File that hides some of its rows, as a table format does with deleted ones.
type Masked interface {
	// Unmasked has them all.
	Unmasked() File
}
