package pipeline

import (
	"slices"

	"github.com/pail/pail/internal/vector"
)

// fewEntries is the largest dictionary that a buffer keeps alive without reserving its memory.
const fewEntries = 1024

// KeepingFewCodes is KeepingCodes for small dictionaries alone. No column then has a partial one.
func (b *Buffer) KeepingFewCodes() *Buffer {
	b.fewCodes = true
	return b
}

// KeepingFewCodes is Buffer.KeepingFewCodes for all of the collection's buffers.
func (c *Collection) KeepingFewCodes() *Collection {
	create := c.create
	c.create = func() *Buffer { return create().KeepingFewCodes() }
	return c
}

func isSmall(d *vector.Dictionary) bool { return d != nil && !d.Partial && len(d.Values) <= fewEntries }

// shareDictionary gives the parts of a column one dictionary of distinct strings, if each has one and the rows repay that.
func shareDictionary(parts []*vector.Vector, rows int) {
	if slices.ContainsFunc(parts, func(v *vector.Vector) bool { return v.Dictionary == nil || len(v.Dictionary.Values) > rows }) {
		return
	}
	shared, known := &vector.Dictionary{}, map[string]uint32{}
	for _, v := range parts {
		codes := make([]uint32, len(v.Dictionary.Values))
		for i, s := range v.Dictionary.Values {
			code, ok := known[s]
			if !ok {
				code = uint32(len(shared.Values))
				known[s], shared.Values = code, append(shared.Values, s)
			}
			codes[i] = code
		}
		for i, code := range v.Codes {
			v.Codes[i] = codes[code]
		}
		v.Dictionary = shared
	}
}
