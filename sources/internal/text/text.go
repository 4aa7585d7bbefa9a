// Package text reads files of records in text: what CSV, JSON and XML have in common.
//
// Each version of a file is surveyed once, to its end. That gives types which
// every value fits, and the places where records begin, so that later reads
// can run in parallel. A Syntax only cuts text into records and cells.
package text

import (
	"errors"

	"github.com/pail/pail/internal/table"
)

// The limits lie far above real files.
const (
	// MaxRecord is the most bytes of one record.
	MaxRecord = 64 << 20
	// MaxDepth is the deepest nesting of a value.
	MaxDepth = 1000
	// MaxFields is the most columns of a file: as many as a spreadsheet has.
	MaxFields = 16384
)

// Syntax finds a file's dialect from its beginning.
type Syntax func(Sample) (Dialect, error)

// ErrShortSample is how a Syntax asks for a longer sample.
var ErrShortSample = errors.New("the sample is too short")

// Sample is the beginning of a file, as UTF-8.
type Sample struct {
	Path, Text string
	// Whole is set if the file has no more.
	Whole   bool
	Options Options
	// Declared are the columns that the table expects of its files. It is empty if they are to be inferred.
	Declared []table.Column
}

// Dialect is how one file spells its records.
type Dialect struct {
	// Start is the offset of the text after any title and header.
	Start int
	// Opening is a line feed and what follows it where a record probably begins. It is empty if there is no telling.
	Opening string
	// Closer must occur after the last record, or else the file was cut short.
	Closer string
	// Names has an entry, perhaps empty, for each field. It is nil if records name their own fields.
	Names  []string
	Header bool
	// Units is a cell of the first record, if that looks like a further row of the header.
	Units string
	// DecimalComma is set if numbers may have one.
	DecimalComma bool
	// Markup is set for XML: nested values have no types, and a list of one is just its element.
	Markup bool

	NewScanner func() Scanner
	// Alternatives are tried if this dialect finds malformed records. The one that finds the fewest wins.
	Alternatives []Dialect
}

// Scanner cuts text into records. What it finds must not depend on the text before.
type Scanner interface {
	// Scan adds records to a batch until it is full. Unless the text is final,
	// it leaves a record that may go on. Cells may borrow from the text.
	Scan(text string, final bool, into *Batch)
}
