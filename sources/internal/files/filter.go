package files

import "github.com/pail/pail/internal/table"

// ownFilter renumbers a predicate's columns as the file's. A test of any other column passes every row.
func (f *dataFile) ownFilter(p table.Predicate) table.Predicate {
	each := func(parts []table.Predicate) []table.Predicate {
		own := make([]table.Predicate, len(parts))
		for i, part := range parts {
			own[i] = f.ownFilter(part)
		}
		return own
	}
	renumber := func(column *int) bool {
		s := f.sources[*column]
		*column = s.column
		return s.origin == fromFile
	}
	switch p := p.(type) {
	case table.And:
		return table.And(each(p))
	case table.Or:
		return table.Or(each(p))
	case table.Compare:
		if renumber(&p.Column) {
			return p
		}
	case table.In:
		if renumber(&p.Column) {
			return p
		}
	case table.IsNull:
		if renumber(&p.Column) {
			return p
		}
	}
	return nil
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
