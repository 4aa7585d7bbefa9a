package expr

import (
	"strings"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// maxMappedEntries bounds the dictionaries for which results are kept. Larger ones repeat too little.
const maxMappedEntries = 1 << 12

// dictionaryMap computes an expression of one string column once for each entry of the column's
// dictionary that a selected row uses. A string result is again a dictionary, with the same codes.
type dictionaryMap struct {
	column  int
	inner   Evaluator
	storage types.Storage

	dictionary *vector.Dictionary
	use        vector.DictionaryUse
	// results has a row for each entry, and a last one for null. known says which are computed.
	results vector.Vector
	mapped  *vector.Dictionary
	known   []bool

	codes  []uint32
	firsts vector.Selection
	out    vector.Vector
}

func (m *dictionaryMap) Eval(columns []*vector.Vector, rows vector.Selection) (*vector.Vector, error) {
	v := columns[m.column]
	if v.Dictionary == nil || len(v.Dictionary.Values) > maxMappedEntries || v.Dictionary != m.dictionary && !m.adopt(v.Dictionary, len(rows)) {
		return m.inner.Eval(columns, rows)
	}
	codes := v.Codes
	if v.Nulls != nil {
		m.codes = vector.Resize(m.codes, rows.Span())
		null := uint32(len(m.known) - 1)
		for _, i := range rows {
			m.codes[i] = codes[i] ^ (codes[i]^null)&-uint32(vector.Bit(v.Nulls[i]))
		}
		codes = m.codes
	}
	if err := m.learn(columns, codes, rows); err != nil {
		m.dictionary = nil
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

func (m *dictionaryMap) adopt(d *vector.Dictionary, rows int) bool {
	if !m.use.Repays(d, rows) {
		return false
	}
	m.dictionary, m.known, m.results = d, make([]bool, len(d.Values)+1), vector.Vector{}
	if m.results.Reset(m.storage, len(m.known)); m.storage == types.AsString {
		m.mapped = &vector.Dictionary{Values: m.results.Strings}
	}
	return true
}

// learn computes the first row of each new entry.
func (m *dictionaryMap) learn(columns []*vector.Vector, codes []uint32, rows vector.Selection) error {
	m.firsts = m.firsts[:0]
	for _, i := range rows {
		if !m.known[codes[i]] {
			m.known[codes[i]], m.firsts = true, append(m.firsts, i)
		}
	}
	if len(m.firsts) == 0 {
		return nil
	}
	v, err := m.inner.Eval(columns, m.firsts)
	if err != nil {
		return err
	}
	for _, i := range m.firsts {
		value := v.Value(i)
		value.String = strings.Clone(value.String)
		m.results.Set(codes[i], value)
	}
	return nil
}
