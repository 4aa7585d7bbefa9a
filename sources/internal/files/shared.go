package files

import (
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/sharing"
)

// shares reports whether the table's scans may use what others have decoded. A lenient read must meet a file's damage
// itself, and the rows of text depend on the columns that are read.
func (t *fileTable) shares() bool {
	return t.scans != nil && !t.corrupt && !t.missing && !t.options.Traits().NeedsDeclared()
}

// share implements table.Scan's Share.
func (t *fileTable) share(query *table.Sharer, wanted []int, splits []table.Split, chosen []int) table.SharedScan {
	names, blocks := make([]string, len(wanted)), make(map[sharing.Block][]int, len(chosen))
	for i, column := range wanted {
		names[i] = t.columns[column].Name
	}
	for _, i := range chosen {
		s, _ := splits[i].(*split)
		for _, span := range s.spans {
			block := sharing.Block{File: s.file.stored, Place: span.Block}
			blocks[block] = append(blocks[block], i)
		}
	}
	return t.scans.Begin(t.location, query, names, blocks)
}
