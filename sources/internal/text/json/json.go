// Package json is the syntax of JSON objects: one on each line, one after another, or in one array.
package json

import (
	"strings"

	"github.com/pail/pail/sources/internal/text"
)

// Sniff implements text.Syntax.
func Sniff(sample text.Sample) (text.Dialect, error) {
	s := strings.TrimLeft(sample.Text, " \t\r\n")
	d, inArray := text.Dialect{Opening: "\n"}, strings.HasPrefix(s, "[")
	if inArray {
		d.Closer = "]"
	}
	// An object that is spread over lines begins with a brace on a line of its own, as deep as the first.
	if before, after, ok := strings.Cut(s, "{"); ok && (inArray || spread(after)) {
		indent := before[strings.LastIndexByte(before, '\n')+1:]
		d.Opening += strings.Trim(indent, "[") + "{"
	}
	d.NewScanner = func() text.Scanner { return &scanner{opening: d.Opening, inArray: inArray} }
	return d, nil
}

// spread reports whether the object whose brace came just before goes on in the next line.
func spread(s string) bool {
	first, rest, _ := strings.Cut(s, "\n")
	return !strings.HasSuffix(strings.TrimRight(first, " \t\r,"), "}") && !strings.HasPrefix(rest, "{")
}
