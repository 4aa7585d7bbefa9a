// Package csv is the syntax of delimited text, as scripts and spreadsheets write it.
package csv

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pail/pail/sources/internal/text"
)

// separatorLine is how a file tells Excel its delimiter.
var separatorLine = regexp.MustCompile(`^"?sep=([^\r\n"])"?[\r\n]`)

// Sniff implements text.Syntax.
func Sniff(sample text.Sample) (text.Dialect, error) {
	o, start := sample.Options, 0
	if o.Skip != nil {
		start = skipLines(sample.Text, *o.Skip)
	}
	if m := separatorLine.FindStringSubmatch(sample.Text[start:]); m != nil {
		o.Delimiter, start = cmp.Or(o.Delimiter, m[1]), start+len(m[0])
	}
	t := bestTrial(sample, o, start)
	if len(t.rows) < 2 && !sample.Whole {
		return text.Dialect{}, text.ErrShortSample
	}
	d, c := text.Dialect{Start: start, Opening: "\n", Names: []string{}}, t.scanner
	if len(t.rows) > 0 {
		first := t.rows[0]
		if d.Header = t.hasHeader(sample.Declared); o.Header != nil {
			d.Header = *o.Header
		}
		if d.Header {
			d.Start, d.Names, c.padded = first.to, first.cells, true
			d.Units = t.units()
			for c.unnamed < len(d.Names) && blank(d.Names[len(d.Names)-1-c.unnamed]) {
				c.unnamed++
			}
		} else {
			d.Start, d.Names = first.from, make([]string, cmp.Or(len(sample.Declared), len(first.cells)))
		}
	}
	c.null, c.spaced = o.Null, t.spaced()
	d.DecimalComma = c.delimiter != ","
	return withAlternatives(d, c, o), nil
}

func skipLines(s string, lines int) (start int) {
	for ; lines > 0 && start < len(s); lines-- {
		if start = lineEnd(s, start); strings.HasPrefix(s[start:], "\r\n") {
			start++
		}
		start = min(start+1, len(s))
	}
	return start
}

// withAlternatives adds the quoting that only a malformed record can show: Spark's backslash, and none at all.
func withAlternatives(d text.Dialect, c scanner, o text.Options) text.Dialect {
	variant := func(quote, escape byte) text.Dialect {
		variant := d
		variant.NewScanner = func() text.Scanner {
			own := c
			own.quote, own.escape, own.unescaped = quote, escape, nil
			return &own
		}
		return variant
	}
	usual := variant(c.quote, c.escape)
	if o.Escape == nil && c.quote != none {
		usual.Alternatives = append(usual.Alternatives, variant(c.quote, '\\'))
	}
	if o.Quote == nil && c.delimiter == "\t" {
		usual.Alternatives = append(usual.Alternatives, variant(none, none))
	}
	return usual
}

// bestTrial finds the delimiter that gives the most regular table.
func bestTrial(sample text.Sample, o text.Options, start int) trial {
	try := func(delimiter string) trial {
		c := scanner{delimiter: delimiter, quote: byteOr(o.Quote, '"'), tidy: len(sample.Declared) == 0}
		if c.escape = byteOr(o.Escape, c.quote); c.escape == none {
			c.escape = c.quote
		}
		t := newTrial(c, sample, start)
		if o.Skip == nil && (o.Header == nil || *o.Header) {
			t.rows = t.rows[t.titleRows():]
		}
		return t
	}
	if o.Delimiter != "" {
		return try(o.Delimiter)
	}
	var trials []trial
	for _, delimiter := range []string{"\t", ",", ";", "|"} {
		if !strings.Contains(sample.Text, delimiter) {
			continue
		}
		if t := try(delimiter); len(t.rows) > 0 && len(t.rows[0].cells) > 1 {
			trials = append(trials, t)
		}
	}
	switch {
	case len(trials) == 1:
		return trials[0]
	case len(trials) > 1:
		return slices.MaxFunc(trials, func(a, b trial) int {
			return cmp.Or(cmp.Compare(a.regularity(), b.regularity()), cmp.Compare(a.typedShare(), b.typedShare()))
		})
	case len(sample.Declared) > 1:
		return try(",")
	}
	return try(string(none)) // one column
}

func byteOr(option *string, absent byte) byte {
	switch {
	case option == nil:
		return absent
	case *option == "":
		return none
	}
	return (*option)[0]
}
