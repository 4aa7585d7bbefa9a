package prune

import "github.com/pail/pail/internal/table"

// MapTests returns p with each test of a single column replaced. A nil replacement passes every row.
func MapTests(p table.Predicate, replace func(column int, test table.Predicate) table.Predicate) table.Predicate {
	each := func(parts []table.Predicate) []table.Predicate {
		mapped := make([]table.Predicate, len(parts))
		for i, part := range parts {
			mapped[i] = MapTests(part, replace)
		}
		return mapped
	}
	switch p := p.(type) {
	case table.And:
		return table.And(each(p))
	case table.Or:
		return table.Or(each(p))
	case table.Compare:
		return replace(p.Column, p)
	case table.In:
		return replace(p.Column, p)
	case table.IsNull:
		return replace(p.Column, p)
	}
	return nil
}

// Renumber returns p with other numbers for its columns. The tests of a column that gets a negative one pass every row.
func Renumber(p table.Predicate, number func(column int) int) table.Predicate {
	return MapTests(p, func(column int, test table.Predicate) table.Predicate {
		if column = number(column); column < 0 {
			return nil
		}
		switch test := test.(type) {
		case table.Compare:
			test.Column = column
			return test
		case table.In:
			test.Column = column
			return test
		case table.IsNull:
			test.Column = column
			return test
		}
		return nil
	})
}
