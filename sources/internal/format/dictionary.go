package format

import (
	"slices"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/prune"
)

// maxSought bounds the strings that a dictionary is searched for, since each takes a pass over it.
const maxSought = 4

// search is a filter's demand that a column have one of a few strings. If a batch's dictionary has none of them, all the
// further rows with codes in that dictionary can be skipped.
type search struct {
	column int
	values []types.Value
	// lacks is the verdict on dictionary.
	dictionary *vector.Dictionary
	lacks      bool
}

// searchesOf lists those that every row which passes a filter must satisfy.
func searchesOf(filter table.Predicate, columns []table.Column) (searches []search) {
	var column int
	switch test := filter.(type) {
	case table.And:
		for _, part := range test {
			searches = append(searches, searchesOf(part, columns)...)
		}
		return searches
	case table.Compare:
		column = test.Column
	case table.In:
		column = test.Column
	}
	if values, listed := prune.Wanted(filter); listed && len(values) <= maxSought && columns[column].Type.ComparesBytewise() {
		return []search{{column: column, values: values}}
	}
	return nil
}

func (s *search) failsIn(d *vector.Dictionary) bool {
	if d != s.dictionary {
		s.dictionary = d
		s.lacks = !d.Partial && !slices.ContainsFunc(s.values, func(v types.Value) bool { return slices.Contains(d.Values, v.String) })
	}
	return s.lacks
}

// rulesOut reports whether a batch of a column has a dictionary with none of the strings that the filter wants.
func (r *BlockReader) rulesOut(column int, v *vector.Vector) bool {
	for i := range r.searches {
		if s := &r.searches[i]; s.column == column && v.Dictionary != nil && s.failsIn(v.Dictionary) {
			return true
		}
	}
	return false
}

// skipRuledOut passes over the rows that share a dictionary of the last batch, if that ruled them out.
func (r *BlockReader) skipRuledOut() error {
	column := r.ruledOutBy
	if column == nil || len(r.Runs) == 0 {
		return nil
	}
	r.ruledOutBy = nil
	end, err := r.decoder.SkipCodes(*column)
	if err != nil {
		return r.blame(*column, err)
	}
	r.Runs = r.Runs.Intersect(prune.Runs{}.Append(prune.Run{From: end, To: r.File.Blocks()[r.Block].Rows}))
	return nil
}
