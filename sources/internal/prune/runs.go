package prune

// Run is the rows from From up to To.
type Run struct{ From, To int64 }

// Runs is a set of rows: runs in order, none empty and no two touching.
type Runs []Run

// Append adds a run that begins no earlier than the last.
func (r Runs) Append(run Run) Runs {
	switch last := len(r) - 1; {
	case run.From >= run.To:
		return r
	case last >= 0 && run.From <= r[last].To:
		r[last].To = max(r[last].To, run.To)
		return r
	}
	return append(r, run)
}

// Union returns the rows that are in either set.
func (r Runs) Union(other Runs) (all Runs) {
	for len(r) > 0 || len(other) > 0 {
		if len(r) == 0 || len(other) > 0 && other[0].From < r[0].From {
			r, other = other, r
		}
		all, r = all.Append(r[0]), r[1:]
	}
	return all
}

// Intersect returns the rows that are in both sets.
func (r Runs) Intersect(other Runs) (common Runs) {
	for len(r) > 0 && len(other) > 0 {
		if other[0].To < r[0].To {
			r, other = other, r
		}
		common, r = common.Append(Run{max(r[0].From, other[0].From), r[0].To}), r[1:]
	}
	return common
}
