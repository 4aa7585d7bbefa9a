package files

import (
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/prune"
)

// ownFilter renumbers a predicate's columns as the file's. A test of any other column passes every row.
func (f *dataFile) ownFilter(p table.Predicate) table.Predicate {
	return prune.Renumber(p, func(column int) int {
		if s := f.sources[column]; s.origin == fromFile {
			return s.column
		}
		return -1
	})
}

// ownWanted returns the file's columns that some of the table's come from.
func (f *dataFile) ownWanted(wanted []int) (own []int) {
	for _, column := range wanted {
		if s := f.sources[column]; s.origin == fromFile || s.origin == fromConversion {
			own = append(own, s.column)
		}
	}
	return own
}
