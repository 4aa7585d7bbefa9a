package expr

import (
	"strings"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// maxMappedEntries bounds the dictionaries for which results are kept. Larger ones repeat too little,
	// unless the expression is costly.
	maxMappedEntries, maxCostlyEntries = 1 << 12, 1 << 16
	// mappedDays is some 90 years. Results are kept for them once an expression has met that many rows.
	mappedDays = 1 << 15
	// maxMappedBytes of strings are kept for one expression. It is then computed for each row.
	maxMappedBytes = 8 << 20
)

// memo keeps an expression's result for each code of its only column, computed when a selected row first has that code.
// A string result is a dictionary with the same codes.
type memo struct {
	column  int
	inner   Evaluator
	storage types.Storage

	// results has a row for each code, and a last one for null. known says which are computed.
	results vector.Vector
	mapped  *vector.Dictionary
	known   []bool
	// learned counts the codes that are known, and bytes their strings.
	learned, bytes int

	codes  []uint32
	firsts vector.Selection
	out    vector.Vector
}

func (m *memo) reset(codes int) {
	m.known, m.results, m.learned, m.bytes = make([]bool, codes+1), vector.Vector{}, 0, 0
	if m.results.Reset(m.storage, len(m.known)); m.storage == types.AsString {
		m.mapped = &vector.Dictionary{Values: m.results.Strings, Partial: true}
	}
}

func (m *memo) lookUp(columns []*vector.Vector, codes []uint32, rows vector.Selection) (*vector.Vector, error) {
	if nulls := columns[m.column].Nulls; nulls != nil {
		m.codes = vector.Resize(m.codes, rows.Span())
		null := uint32(len(m.known) - 1)
		for _, i := range rows {
			m.codes[i] = codes[i] ^ (codes[i]^null)&-uint32(vector.Bit(nulls[i]))
		}
		codes = m.codes
	}
	if err := m.learn(columns, codes, rows); err != nil {
		return nil, err
	}
	if m.mapped != nil {
		m.out.GatherAsCodes(&m.results, m.mapped, codes, rows)
	} else {
		m.out.Gather(&m.results, codes, rows)
		m.out.Narrow(rows)
	}
	return &m.out, nil
}

// learn computes the first row of each new code.
func (m *memo) learn(columns []*vector.Vector, codes []uint32, rows vector.Selection) error {
	if null := len(m.known) - 1; m.learned-vector.Bit(m.known[null]) == null && (m.known[null] || columns[m.column].Nulls == nil) {
		return nil
	}
	m.firsts = m.firsts[:0]
	for _, i := range rows {
		if !m.known[codes[i]] {
			m.known[codes[i]], m.firsts = true, append(m.firsts, i)
		}
	}
	if m.learned += len(m.firsts); len(m.firsts) == 0 {
		return nil
	}
	v, err := m.inner.Eval(columns, m.firsts)
	if err != nil {
		m.reset(len(m.known) - 1)
		return err
	}
	for _, i := range m.firsts {
		value := v.Value(i)
		value.String, m.bytes = strings.Clone(value.String), m.bytes+len(value.String)
		m.results.Set(codes[i], value)
	}
	return nil
}

// dictionaryMap computes an expression of one string column once for each entry of the column's dictionary.
type dictionaryMap struct {
	memo
	maxEntries int
	dictionary *vector.Dictionary
	use        vector.DictionaryUse
}

func (m *dictionaryMap) Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	v := columns[m.column]
	if d := v.Dictionary; d != m.dictionary && d != nil && len(d.Values) <= m.maxEntries && m.use.Repays(d, len(rows)) {
		m.dictionary = d
		m.reset(len(d.Values))
	}
	if v.Dictionary == nil || v.Dictionary != m.dictionary || m.bytes > maxMappedBytes {
		return m.inner.Eval(columns, rows)
	}
	return m.lookUp(columns, v.Codes, rows)
}

// dayMap computes an expression of one date column once for each day.
type dayMap struct {
	memo
	seen  int
	first int64
}

func (m *dayMap) Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	v := columns[m.column]
	if m.known == nil {
		if m.seen += len(rows); m.seen < mappedDays || v.IsNull(rows[0]) {
			return m.inner.Eval(columns, rows)
		}
		m.first = v.Ints[rows[0]] - mappedDays/2
		m.reset(mappedDays)
	}
	m.codes = vector.Resize(m.codes, rows.Span())
	var all uint64
	for _, i := range rows {
		day := uint64(v.Ints[i]-m.first) * uint64(vector.Bit(!v.IsNull(i)))
		m.codes[i], all = uint32(day), all|day
	}
	if all >= mappedDays || m.bytes > maxMappedBytes {
		return m.inner.Eval(columns, rows)
	}
	return m.lookUp(columns, m.codes, rows)
}
