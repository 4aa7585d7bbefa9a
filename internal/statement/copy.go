package statement

import "github.com/pail/pail/internal/plan"

// CopyFormat is a format of COPY to or from the client, as its option spells it.
type CopyFormat string

// The formats.
const (
	TextCopy   CopyFormat = "text"
	CSVCopy    CopyFormat = "csv"
	BinaryCopy CopyFormat = "binary"
)

// CopyStyle is how COPY spells rows, with the format's defaults for the options left out.
type CopyStyle struct {
	Format                   CopyFormat
	Header                   bool
	Delimiter, Quote, Escape byte
	Null                     string
	// Encoding is empty for the client's.
	Encoding string
}

// CopyOut is COPY TO STDOUT.
type CopyOut struct {
	is
	CopyStyle
	Query *plan.Query
	// ForceQuote has a flag for each column.
	ForceQuote []bool
}

// CopyIn is COPY FROM STDIN: an INSERT of the rows of Source.
type CopyIn struct {
	*Write
	CopyStyle
	// Source has a table that only describes the client's rows. The engine replaces it.
	Source      *plan.Scan
	MatchHeader bool
	// ForceNotNull and ForceNull have a flag for each of its columns.
	ForceNotNull, ForceNull []bool
}

// CopyParquet is COPY to a folder of Parquet files. The query has at least one column, and their names are distinct.
type CopyParquet struct {
	is
	Query  *plan.Query
	Folder string
	// Layout holds the options for partitions, buckets, order and compression that were given.
	Layout []Option
	// Overwrite replaces what the folder holds.
	Overwrite bool
}
