package text

import (
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/sources/internal/spell"
)

// tailRows is how many of a file's last rows are looked at for a footer.
const tailRows = 16

// tailRecord is one of the last records of a survey that are not blank.
type tailRecord struct {
	from, to int64
	text     string
}

// remember keeps the given number of last records.
func (s *survey) remember(w *window, records []Record, d *Dialect, keep int) {
	blank := func(r *Record) bool {
		c := w.text[r.From]
		return (c <= '"' || c == d.Delimiter[0]) && strings.Trim(w.text[r.From:r.To], `" `+d.Delimiter) == ""
	}
	first := len(records)
	for found := 0; first > 0 && found < keep; first-- {
		if !blank(&records[first-1]) {
			found++
		}
	}
	start := records[first].From
	text := strings.Clone(w.text[start:records[len(records)-1].To])
	for i := first; i < len(records); i++ {
		if r := &records[i]; !blank(r) {
			s.tail = append(s.tail, tailRecord{w.offset + int64(r.From), w.offset + int64(r.To), text[r.From-start : r.To-start]})
		}
	}
	s.tail = slices.Delete(s.tail, 0, max(len(s.tail)-keep, 0))
}

// role is what a last row seems to be. Each is less like data than the one before.
type role uint8

const (
	dataRow role = iota
	// noteRow has only some words, such as "Exported on Monday".
	noteRow
	// summaryRow is data unless its sums prove otherwise.
	summaryRow
	// totalRow and countRow are labelled as a total or a count. It is an error if the rows above do not bear that out.
	totalRow
	countRow
)

type lastRow struct {
	tailRecord
	cells  []string
	flawed bool
	// apart says that an empty line comes before it, and odd that it has a word where the other rows begin with a value.
	apart, odd bool
	role       role
	count      int64
}

func (r *lastRow) filled() []string {
	return slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
}

// lastRows cuts a survey's tail into cells, and gives roles to the rows after the last that is plainly data.
func (s surveyor) lastRows(all *survey) []lastRow {
	if len(all.tail) == 0 {
		return nil
	}
	rows, scanner, b := make([]lastRow, len(all.tail)), s.dialect.NewScanner(), NewBatch(len(s.dialect.Names), 1)
	for i, record := range all.tail {
		b.reset()
		scanner.Scan(record.text, true, b)
		rows[i] = lastRow{
			tailRecord: record, cells: make([]string, len(b.Columns)), flawed: len(b.Records) == 0 || b.Records[0].Flaw != Sound,
			apart: i > 0 && record.from-all.tail[i-1].to > int64(len(s.dialect.LineEnd)),
		}
		for column, cells := range b.Columns {
			rows[i].cells[column] = strings.Clone(spell.Trim(cells[0].Text))
		}
	}
	// The table is keyed if all its rows begin with a value, up to some last ones that do not.
	end := len(rows)
	for end > 0 && !spell.ValueLike(rows[end-1].cells[0]) {
		end--
	}
	first, unkeyed := &all.evidence[0], int64(len(rows)-end)
	keyed := first.words <= unkeyed && first.values-first.words >= 2
	for i := len(rows) - 1; i >= 0; i-- {
		r := &rows[i]
		r.odd = keyed && i >= end && r.cells[0] != "" && !spell.MeansMissing(r.cells[0])
		if s.assignRole(r, keyed && first.values+tailRows > all.rows); r.role == dataRow {
			break
		}
	}
	return rows
}

// assignRole gives a row its role. keyed says that the other rows begin with values.
// A mode that reads past malformed records is left to deal with whatever has no label.
func (s surveyor) assignRole(r *lastRow, keyed bool) {
	filled, lenient := r.filled(), s.options.Mode > FailFast
	if count, ok := claimedCount(filled, len(r.cells)); ok {
		r.role, r.count = countRow, count
		return
	}
	hasNumber, labelled := slices.ContainsFunc(filled, spell.IsAmount), slices.ContainsFunc(filled, isSummaryLabel)
	switch {
	case ClaimsTotal(filled):
		r.role = totalRow
	case hasNumber && !lenient && (r.odd && len(filled) < len(r.cells) || r.cells[0] == "" && labelled && keyed):
		r.role = totalRow
	case hasNumber && (r.odd || labelled):
		r.role = summaryRow
	case len(r.cells) > 1 && len(filled) == 1 && r.cells[0] != "" && !spell.ValueLike(r.cells[0]), comment.MatchString(r.text):
		r.role = noteRow
	}
}

// findFooter applies footerRule. It returns the rows to leave out, which are the file's last.
func (s surveyor) findFooter(ctx context.Context, all *survey, rows []lastRow) ([]lastRow, error) {
	if stated := s.options.Footer; stated != nil {
		return rows[max(len(rows)-*stated, 0):], nil
	}
	notes := len(rows)
	for notes > 0 && rows[notes-1].role == noteRow {
		notes--
	}
	run := notes
	for run > 0 && rows[run-1].role != dataRow {
		run--
	}
	// A row that only resembles a summary may be the last of the data, so each place is tried as the footer's start.
	var starts []int
	for i := run; i < notes; i++ {
		if rows[i].role != noteRow || rows[i].apart {
			starts = append(starts, i)
		}
	}
	if run == notes && notes > 0 && couldSum(rows[:notes], int64(len(rows)) == all.rows) {
		starts = []int{notes - 1}
	}
	if len(starts) > 0 {
		if start, err := s.proveFooter(ctx, all, rows, starts); err != nil {
			return nil, err
		} else if start >= 0 {
			return rows[start:], nil
		}
	}
	if i := slices.IndexFunc(rows[run:], func(r lastRow) bool { return r.role >= totalRow }); i >= 0 {
		return nil, s.undecidedRow(&rows[run+i], "looks like a total or a count, but is not that of the rows above")
	}
	return s.findNotes(rows[notes:])
}

// findNotes takes sentences that an empty line sets off, and comments.
func (s surveyor) findNotes(rows []lastRow) ([]lastRow, error) {
	for i, r := range rows {
		switch {
		case r.flawed && s.options.Mode != Strict: // Spark's modes say what becomes of it
		case r.apart && (r.odd || strings.ContainsAny(r.cells[0], " :")), r.flawed && comment.MatchString(r.text):
			return rows[i:], nil
		case r.odd && !r.flawed && s.options.Mode <= FailFast:
			return nil, s.undecidedRow(&r, "may be a note or a row")
		}
	}
	return nil, nil
}

func (s surveyor) undecidedRow(r *lastRow, what string) error {
	return footerRule.undecided("file %q, line %d %s", s.source.stored.Path, s.source.lineAt(r.from), what).
		WithDetail("The record is: %s", excerpt(r.text))
}
