package text

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/pail/pail/internal/cores"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/spell"
)

// notations are both tried, since a column's own is not known until its footer is gone.
var notations = [...]spell.Forms{spell.English, spell.European}

// sum adds up a column in each notation. Floats are exact enough to recognize a total.
type sum [len(notations)]struct{ total, magnitude, terms float64 }

func (s *sum) add(cell string) {
	for i, notation := range notations {
		if v, _, ok := spell.Approximate(cell, notation); ok {
			s[i].total, s[i].magnitude, s[i].terms = s[i].total+v, s[i].magnitude+math.Abs(v), s[i].terms+1
		}
	}
}

func (s *sum) merge(other *sum) {
	for i, o := range other {
		s[i].total, s[i].magnitude, s[i].terms = s[i].total+o.total, s[i].magnitude+o.magnitude, s[i].terms+o.terms
	}
}

// since returns what was added after an earlier state.
func (s *sum) since(earlier *sum) (added sum) {
	for i, e := range earlier {
		added[i].total, added[i].magnitude, added[i].terms = s[i].total-e.total, s[i].magnitude-e.magnitude, s[i].terms-e.terms
	}
	return added
}

func (s *sum) mean() (mean sum) {
	for i := range s {
		mean[i].total, mean[i].magnitude, mean[i].terms = s[i].total/s[i].terms, s[i].magnitude/s[i].terms, 1
	}
	return mean
}

// equals compares a cell with the sum. A spreadsheet adds before it rounds, so a rounded total may be a little off.
func (s *sum) equals(cell string, rounded bool) bool {
	for i, notation := range notations {
		v, scale, ok := spell.Approximate(cell, notation)
		slack := 1e-11 * s[i].magnitude
		if rounded && scale > 0 {
			slack += math.Pow10(-scale) * math.Sqrt(s[i].terms)
		}
		if ok && s[i].magnitude > 0 && math.Abs(v-s[i].total) <= slack {
			return true
		}
	}
	return false
}

// couldSum reports whether the last of some rows, which has no label, is worth a pass over the file:
// each of its numbers is as large as those above it together.
func couldSum(rows []lastRow, wholeFile bool) bool {
	last, above := rows[len(rows)-1], rows[:len(rows)-1]
	large := false
	for column, cell := range last.cells {
		if !spell.IsAmount(cell) {
			continue
		}
		var s sum
		for _, r := range above {
			s.add(r.cells[column])
		}
		exceeds := false
		for i, notation := range notations {
			v, _, ok := spell.Approximate(cell, notation)
			exceeds = exceeds || ok && s[i].magnitude > 0 && math.Abs(v) >= 0.999*s[i].magnitude
		}
		if !exceeds && !wholeFile && !last.lacksCell(above, 0) {
			return false
		}
		large = true
	}
	return large && len(above) >= 2 && !last.flawed
}

// lacksCell reports whether the row lacks a cell that all the rows above have.
func (r *lastRow) lacksCell(above []lastRow, column int) bool {
	return r.cells[column] == "" && !slices.ContainsFunc(above, func(other lastRow) bool { return other.cells[column] == "" })
}

// proveFooter returns the first of starts from which some row holds the sums or the count of all rows before, or -1.
func (s surveyor) proveFooter(ctx context.Context, all *survey, rows []lastRow, starts []int) (int, error) {
	sums, count, err := s.sumsBefore(ctx, all, rows[starts[0]].from, rows[starts[0]:])
	if err != nil {
		return -1, err
	}
	for start := starts[0]; start <= starts[len(starts)-1]; start, count = start+1, count+1 {
		for i := start; i < len(rows) && slices.Contains(starts, start); i++ {
			if proven, err := s.proves(&rows[i], rows[:start], sums, count); proven || err != nil {
				return start, err
			}
		}
		for column, cell := range rows[start].cells {
			sums[column].add(cell)
		}
	}
	return -1, nil
}

// proves reports whether one row holds the sums or the count of the rows before it. The weaker its label, the more
// its numbers must match, since small ones such as 1, 2 and 3 add up by chance.
func (s surveyor) proves(r *lastRow, above []lastRow, sums []sum, count int64) (bool, error) {
	if r.role == countRow {
		return r.count == count, nil
	}
	isMean := slices.ContainsFunc(r.cells, meanLabels.has)
	numbers, matches, digits, sparse := 0, 0, 0, r.odd
	for column, cell := range r.cells {
		if sparse = sparse || r.lacksCell(above, column); !spell.IsAmount(cell) {
			continue
		}
		want := sums[column]
		if isMean {
			want = want.mean()
		}
		if numbers++; want.equals(cell, r.role == totalRow || isMean) {
			matches, digits = matches+1, digits+len(strings.TrimLeftFunc(strings.Map(onlyDigits, cell), isZero))
		}
	}
	const manyDigits = 4
	switch {
	case matches == 0:
		return false, nil
	case r.role == totalRow, r.role == summaryRow && count > 1 &&
		(sparse || isMean || matches > 1 || digits >= manyDigits || slices.ContainsFunc(r.cells, mentionsTotal)):
		return true, nil
	case count < 2 || matches < numbers || digits == 0:
		return false, nil
	case sparse && (matches > 1 || count > 2 && digits > 1), count > 2 && matches > 1 && digits >= manyDigits:
		return true, nil
	case sparse && digits > 1, count > 2 && digits >= manyDigits:
		return false, s.undecidedRow(r, "holds the sum of the rows above, but is not labelled as a total")
	}
	return false, nil
}

func isZero(r rune) bool { return r == '0' }

func onlyDigits(r rune) rune {
	if unicode.IsDigit(r) {
		return r
	}
	return -1
}

// proveTotal fails unless the total under the header is that of all the rows.
func (s surveyor) proveTotal(ctx context.Context, all *survey) error {
	total := lastRow{cells: make([]string, len(s.dialect.Names)), role: totalRow}
	for column, cell := range s.dialect.Total[:min(len(s.dialect.Total), len(total.cells))] {
		total.cells[column] = spell.Trim(cell)
	}
	sums, count, err := s.sumsBefore(ctx, all, nowhere, []lastRow{total})
	if err != nil {
		return err
	}
	if proven, _ := s.proves(&total, nil, sums, count); !proven {
		return SubheaderRule.undecided("file %q, line %d looks like a total, but is not that of the rows below",
			s.source.stored.Path, s.source.lineAt(int64(s.dialect.Start)))
	}
	return nil
}

// sumsBefore counts the records before an offset, and adds up the columns in which some totals have a number.
func (s surveyor) sumsBefore(ctx context.Context, all *survey, end int64, totals []lastRow) (sums []sum, count int64, err error) {
	var wanted []int
	for column := range s.dialect.Names {
		if slices.ContainsFunc(totals, func(r lastRow) bool { return r.role != countRow && spell.IsAmount(r.cells[column]) }) {
			wanted = append(wanted, column)
		}
	}
	sums = make([]sum, len(s.dialect.Names))
	parts, counts := make([][]sum, len(all.blocks)), make([]int64, len(all.blocks))
	err = parallel.Try(ctx, cores.Count(), len(all.blocks), func(ctx context.Context, i int) (err error) {
		parts[i] = make([]sum, len(wanted))
		counts[i], err = s.addBlock(ctx, all.blocks[i], end, wanted, parts[i])
		return err
	})
	for i, part := range parts {
		for k := range part {
			sums[wanted[k]].merge(&part[k])
		}
		count += counts[i]
	}
	return sums, count, err
}

func (s surveyor) addBlock(ctx context.Context, b block, end int64, wanted []int, sums []sum) (count int64, err error) {
	w, err := openWindow(s.source, s.dialect, b.offset, format.Unmetered{})
	if err != nil {
		return 0, err
	}
	defer w.close()
	batch := &Batch{Columns: make([][]Cell, len(s.dialect.Names)), limit: surveyRows}
	for _, column := range wanted {
		batch.Columns[column] = make([]Cell, surveyRows)
	}
	for ctx.Err() == nil {
		if err := w.next(batch); err != nil || len(batch.Records) == 0 {
			return count, err
		}
		for i, r := range batch.Records {
			if count == b.rows || w.offset+int64(r.From) >= end {
				return count, nil
			}
			for k, column := range wanted {
				sums[k].add(spell.Trim(batch.Columns[column][i].Text))
			}
			count++
		}
	}
	return count, ctx.Err()
}
