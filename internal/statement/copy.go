package statement

import "github.com/pail/pail/internal/plan"

// CopyFormat is a format of COPY TO STDOUT, as its option spells it.
type CopyFormat string

// The formats.
const (
	TextCopy   CopyFormat = "text"
	CSVCopy    CopyFormat = "csv"
	BinaryCopy CopyFormat = "binary"
)

// CopyOut is COPY TO STDOUT, with the format's defaults for the options left out.
type CopyOut struct {
	is
	Query                    *plan.Query
	Format                   CopyFormat
	Header                   bool
	Delimiter, Quote, Escape byte
	Null                     string
	// ForceQuote has a flag for each column.
	ForceQuote []bool
}

// CopyParquet is COPY to a folder of Parquet files. The query has at least one column, and their names are distinct.
type CopyParquet struct {
	is
	Query  *plan.Query
	Folder string
	// Layout holds those of bucketed_by, bucket_count and sorted_by that were given.
	Layout []Option
}
