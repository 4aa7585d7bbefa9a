package render

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/rivo/uniseg"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/types"
)

// tableLayout aligns columns as psql does. It holds every row, to measure them.
type tableLayout struct {
	columns []engine.Column
	widths  []int
	rows    [][]string
}

func (t *tableLayout) begin(dst []byte) []byte {
	t.widths = make([]int, len(t.columns))
	t.row(nil, names(t.columns))
	return dst
}

func (t *tableLayout) row(dst []byte, values [][]byte) []byte {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = visible(value)
		for line := range strings.SplitSeq(cells[i], "\n") {
			t.widths[i] = max(t.widths[i], uniseg.StringWidth(line))
		}
	}
	t.rows = append(t.rows, cells)
	return dst
}

func (t *tableLayout) end(dst []byte) []byte {
	header, body := t.rows[0], t.rows[1:]
	dst = t.appendRow(dst, header, func(_, spare int) int { return spare / 2 })
	rules := make([]string, len(t.widths))
	for i, width := range t.widths {
		rules[i] = strings.Repeat("-", width+2)
	}
	dst = fmt.Appendln(dst, strings.Join(rules, "+"))
	for _, cells := range body {
		dst = t.appendRow(dst, cells, t.alignNumbersRight)
	}
	return fmt.Appendf(dst, "(%s)\n\n", english.Plural(len(body), "row", ""))
}

func (t *tableLayout) alignNumbersRight(column, spare int) int {
	if t.columns[column].Type.Category() == types.NumberCategory {
		return spare
	}
	return 0
}

// appendRow uses up cells, a line of each at a time. A plus marks a value that goes on below.
// indent says how much of a cell's spare width goes on its left.
func (t *tableLayout) appendRow(dst []byte, cells []string, indent func(column, spare int) int) []byte {
	for unfinished := len(cells) > 0; unfinished; {
		unfinished = false
		for i := range cells {
			line, rest, more := strings.Cut(cells[i], "\n")
			cells[i], unfinished = rest, unfinished || more
			spare := t.widths[i] - uniseg.StringWidth(line)
			left, mark := indent(i, spare), ' '
			if more {
				mark = '+'
			}
			dst = fmt.Appendf(dst, " %*s%s%*s%c|", left, "", line, spare-left, "", mark)
		}
		dst = append(bytes.TrimRight(dst[:len(dst)-1], " "), '\n')
	}
	return dst
}

// visible spells out control characters, with which a file could drive the terminal.
func visible(value []byte) string {
	var text strings.Builder
	for _, r := range string(value) {
		if unicode.IsControl(r) && r != '\n' {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

func names(columns []engine.Column) [][]byte {
	values := make([][]byte, len(columns))
	for i, column := range columns {
		values[i] = []byte(column.Name)
	}
	return values
}
