package csv

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/spell"
	"github.com/pail/pail/sources/internal/text"
)

const (
	trialRows = 64
	maxTitles = 32
)

// trial is a file's first rows as one delimiter cuts them.
type trial struct {
	scanner scanner
	text    string
	rows    []row
}

type row struct {
	from, to int
	cells    []string
}

func newTrial(c scanner, sample text.Sample, start int) trial {
	t, s := trial{scanner: c, text: sample.Text}, sample.Text
	scratch := &text.Batch{}
	for i := c.skipEmpty(s, start); i < len(s) && len(t.rows) < trialRows; i = c.skipEmpty(s, i) {
		r := row{from: i}
		for more := true; more; {
			cell, end, _, _ := c.unusualCell(s, i, sample.Whole, scratch)
			if end == unfinished || end == len(s) && !sample.Whole {
				return t
			}
			if len(r.cells) <= text.MaxFields {
				r.cells = append(r.cells, strings.Clone(cell))
			}
			if i, more = end, end < len(s) && !isLineEnd(s[end]); more {
				i += len(c.delimiter)
			}
		}
		r.to = i
		t.rows = append(t.rows, r)
	}
	return t
}

func blank(cell string) bool { return spell.Trim(cell) == "" }

func (r row) filled() (n int) {
	for _, cell := range r.cells {
		if !blank(cell) {
			n++
		}
	}
	return n
}

// couldName reports whether the row is of words that all differ.
func (r row) couldName() bool {
	words := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(r.cells), blank)))
	return !slices.ContainsFunc(words, valueLike) && len(slices.Compact(words)) == r.filled()
}

// regularity is the share of the rows that are as wide as the first.
func (t trial) regularity() float64 {
	regular := 0
	for _, r := range t.rows {
		if len(r.cells) == len(t.rows[0].cells) {
			regular++
		}
	}
	return float64(regular) / float64(len(t.rows))
}

// typedShare is the share of the cells that are numbers, dates and the like.
func (t trial) typedShare() float64 {
	typed, all := 0, 0
	for _, r := range t.rows {
		for _, cell := range r.cells {
			if all++; spell.Typed(cell) {
				typed++
			}
		}
	}
	return float64(typed) / float64(all)
}

// namesValues reports whether some cell of a row is a word above a column of mostly numbers, dates and the like.
func (t trial) namesValues(header int) bool {
	for column, name := range t.rows[header].cells {
		if blank(name) || valueLike(name) {
			continue
		}
		lead := 0
		for _, r := range t.rows[header+1:] {
			switch {
			case column >= len(r.cells) || blank(r.cells[column]):
			case valueLike(r.cells[column]):
				lead++
			default:
				lead--
			}
		}
		if lead > 0 {
			return true
		}
	}
	return false
}

// units returns a word of the row under the header, if that row has no value, and the word stands above nothing but values.
func (t trial) units() string {
	if len(t.rows) < 3 || slices.ContainsFunc(t.rows[1].cells, valueLike) {
		return ""
	}
	for column, word := range t.rows[1].cells {
		lacksValue := func(r row) bool { return column >= len(r.cells) || !valueLike(r.cells[column]) }
		if !blank(word) && !slices.ContainsFunc(t.rows[2:], lacksValue) {
			return word
		}
	}
	return ""
}

// valueLike also takes the codes, such as 00501, that stay text.
func valueLike(cell string) bool {
	return spell.Typed(cell) || strings.ContainsAny(cell, "0123456789") && strings.Trim(cell, "0123456789 +-.:/") == ""
}

// hasHeader takes the first row as names unless it looks like the others.
func (t trial) hasHeader(declared []table.Column) bool {
	first := t.rows[0].cells
	matches := 0
	for _, c := range declared {
		if slices.ContainsFunc(first, func(name string) bool { return strings.EqualFold(spell.Trim(name), c.Name) }) {
			matches++
		}
	}
	if len(declared) > 0 { // a stray word among numbers is a malformed record
		return 2*matches > min(len(declared), len(first)) || !slices.ContainsFunc(first, valueLike) && (matches > 0 || t.namesValues(0))
	}
	return t.namesValues(0) || !t.beginsWithValues() || t.namesSeries()
}

// beginsWithValues reports whether some value of the first row has its like below it, or nothing at all.
func (t trial) beginsWithValues() bool {
	for column, first := range t.rows[0].cells {
		if !valueLike(first) {
			continue
		}
		alone := true
		for _, r := range t.rows[1:] {
			if column >= len(r.cells) || blank(r.cells[column]) {
				continue
			}
			if alone = false; valueLike(r.cells[column]) && spell.IsMoment(r.cells[column]) == spell.IsMoment(first) {
				return true
			}
		}
		if alone {
			return true
		}
	}
	return false
}

// namesSeries reports whether the first row, unlike the second, ends in consecutive
// years, or is a data frame's: nothing above its index, and then 0, 1 and so on.
func (t trial) namesSeries() bool {
	series := func(cells []string) bool {
		start := slices.IndexFunc(cells, valueLike)
		if start < 1 || len(cells)-start < 2 {
			return false
		}
		first, _, _ := spell.Scaled(cells[start])
		for i, cell := range cells[start:] {
			if n, scale, ok := spell.Scaled(cell); !ok || scale != 0 || n != first+int64(i) {
				return false
			}
		}
		return 1800 <= first && first <= 2200 || first == 0 && cells[start-1] == ""
	}
	return len(t.rows) > 1 && series(t.rows[0].cells) && !series(t.rows[1].cells)
}

// titleRows counts the rows above the header. They must be much sparser than a row that can only be a header.
func (t trial) titleRows() int {
	for h := 1; h < min(len(t.rows)-1, maxTitles); h++ {
		header := t.rows[h]
		filled := header.filled()
		if filled < 2 || len(t.rows[h+1].cells) != len(header.cells) || !header.couldName() {
			continue
		}
		sure := t.namesValues(h)
		isTitle := func(r row) bool {
			switch n := r.filled(); {
			case strings.HasPrefix(r.cells[0], "#") && len(r.cells) != len(header.cells):
				return true
			case sure:
				return n < filled && n <= max(2, (filled+1)/2)
			default:
				return n == 1 && !blank(r.cells[0]) && (filled > 2 || t.gapAbove(h))
			}
		}
		if !slices.ContainsFunc(t.rows[:h], func(r row) bool { return !isTitle(r) }) {
			return h
		}
	}
	return 0
}

// gapAbove reports whether an empty line comes before a row.
func (t trial) gapAbove(row int) bool {
	between := t.text[t.rows[row-1].to:t.rows[row].from]
	return between != "\r\n" && len(between) > 1
}

// spaced reports whether a space follows every delimiter.
func (t trial) spaced() bool {
	return !slices.ContainsFunc(t.rows, func(r row) bool {
		line := t.text[r.from:r.to]
		return len(r.cells) < 2 || strings.Count(line+" ", t.scanner.delimiter+" ") < len(r.cells)-1
	})
}
