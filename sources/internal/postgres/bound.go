package postgres

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
)

// maxModulus bounds the partitions that the executor keeps apart. A modulus need not have as many tables.
const maxModulus = 1 << 14

func parseHashBound(text string) (modulus, remainder int, ok bool) {
	_, err := fmt.Sscanf(text, "FOR VALUES WITH (modulus %d, remainder %d)", &modulus, &remainder)
	return modulus, remainder, err == nil && 0 <= remainder && remainder < modulus && modulus <= maxModulus
}

const (
	literalPattern = `'(?:[^']|'')*'|[-+.\w]+`
	listPattern    = `\(((?:` + literalPattern + `)(?:, (?:` + literalPattern + `))*)\)`
)

var (
	literal    = regexp.MustCompile(literalPattern)
	listBound  = regexp.MustCompile(`^FOR VALUES IN ` + listPattern + `$`)
	rangeBound = regexp.MustCompile(`^FOR VALUES FROM ` + listPattern + ` TO ` + listPattern + `$`)
)

// parseBound reads what pg_get_expr prints for a partition of a list or of ranges.
func parseBound(text string, keys []types.Type) (bound layout.Bound, ok bool) {
	if lists := rangeBound.FindStringSubmatch(text); lists != nil {
		from, fromOK := parseCut(lists[1], keys)
		to, toOK := parseCut(lists[2], keys)
		return layout.Bound{Spans: []layout.Span{{From: from, To: to}}}, fromOK && toOK
	}
	list := listBound.FindStringSubmatch(text)
	if list == nil {
		return bound, text == "DEFAULT"
	}
	for _, item := range literal.FindAllString(list[1], -1) {
		if item == "NULL" {
			bound.Nulls = true
			continue
		}
		before, ok := parseCut(item, keys)
		if !ok {
			return bound, false
		}
		bound.Spans = append(bound.Spans, layout.Span{From: before, To: layout.Cut{Prefix: before.Prefix, After: true}})
	}
	return bound, true
}

func parseCut(list string, keys []types.Type) (cut layout.Cut, ok bool) {
	items := literal.FindAllString(list, -1)
	if len(items) != len(keys) {
		return cut, false
	}
	for k, item := range items {
		if cut.After = item == "MAXVALUE"; cut.After || item == "MINVALUE" {
			break
		}
		if item[0] == '\'' {
			item = strings.ReplaceAll(item[1:len(item)-1], "''", "'")
		}
		value, err := codec.ParseText(keys[k], item, codec.DefaultStyle())
		if err != nil {
			return cut, false
		}
		cut.Prefix = append(cut.Prefix, value)
	}
	return cut, true
}
