package expr

import (
	"slices"

	"github.com/pail/pail/internal/simd"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// The verdicts on a dictionary entry, as bits so that a batch's can be ORed.
const (
	verdictTrue uint8 = 1 << iota
	verdictFalse
	verdictNull
	verdictUntested
)

// dictionaryMemo tests a condition on one string column once for each entry of
// the column's dictionary. A condition that can fail is tested only on the entries that
// selected rows use, so it raises no error that testing the rows would not.
type dictionaryMemo struct {
	column int
	inner  Condition
	// harmless is set if the condition is cheap, and can neither fail nor take memory.
	harmless bool

	use        vector.DictionaryUse
	dictionary *vector.Dictionary
	verdicts   []uint8
	// noneTrue is set if every entry has been tested, and was false.
	noneTrue bool
	// passing is nil unless the entries are few, and each has been found true or false. It then has the true ones.
	passing              *simd.CodeSet
	nulls                nullSplit
	firsts, yes, unknown vector.Selection
	allYes, allUnknown   vector.Selection
}

func (m *dictionaryMemo) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, err error) {
	v := columns[m.column]
	if v.Dictionary == nil || v.Dictionary != m.dictionary && !m.use.Repays(v.Dictionary, len(rows)) {
		return m.inner.Test(columns, rows)
	}
	if v.Dictionary != m.dictionary {
		m.adopt(columns, rows)
	}
	if m.passing != nil && v.Nulls == nil && rows.Dense() {
		m.yes = vector.Resize(m.yes, len(rows))
		return m.yes[:simd.SelectCodes(m.yes, v.Codes[:len(rows)], m.passing)], nil, nil
	}
	live, nullRows := m.nulls.split(rows, v)
	if m.noneTrue {
		live = nil
	}
	seen := m.pick(&m.yes, v.Codes, live, verdictTrue)
	if seen&verdictUntested != 0 {
		if err := m.learn(columns, v.Codes, live); err != nil {
			m.dictionary = nil
			return nil, nil, err
		}
		seen = m.pick(&m.yes, v.Codes, live, verdictTrue)
	}
	if m.unknown = m.unknown[:0]; seen&verdictNull != 0 {
		m.pick(&m.unknown, v.Codes, live, verdictNull)
	}
	if len(nullRows) == 0 {
		return m.yes, m.unknown, nil
	}
	yes, unknown, err := m.inner.Test(columns, nullRows)
	m.allYes, m.allUnknown = vector.Merge(m.yes, yes, m.allYes), vector.Merge(m.unknown, unknown, m.allUnknown)
	return m.allYes, m.allUnknown, err
}

// adopt switches to a batch's dictionary. If no filter has dropped rows, they will use most entries, so all entries are
// tested at once.
func (m *dictionaryMemo) adopt(columns []*vector.Vector, rows vector.Selection) {
	d := columns[m.column].Dictionary
	m.dictionary, m.verdicts, m.noneTrue, m.passing = d, vector.Resize(m.verdicts, len(d.Values)), false, nil
	if m.harmless && !d.Partial && rows.Dense() && m.testEntries(len(columns)) {
		m.passing = passingCodes(m.verdicts)
		return
	}
	for i := range m.verdicts {
		m.verdicts[i] = verdictUntested
	}
}

func passingCodes(verdicts []uint8) *simd.CodeSet {
	var set simd.CodeSet
	if len(verdicts) > 32*len(set) || slices.Contains(verdicts, verdictNull) {
		return nil
	}
	for code, verdict := range verdicts {
		set[code/32] |= uint32(vector.Bit(verdict == verdictTrue)) << (code % 32)
	}
	return &set
}

// testEntries is false if the entries are too wide to test a batch at a time.
func (m *dictionaryMemo) testEntries(columns int) bool {
	batch, passed := make([]*vector.Vector, columns), 0
	entries := vector.Vector{Storage: types.AsString, Strings: m.dictionary.Values}
	for from := 0; from < len(m.verdicts); from += vector.MaxRows {
		verdicts := m.verdicts[from:min(from+vector.MaxRows, len(m.verdicts))]
		batch[m.column] = new(entries.Slice(from, from+len(verdicts)))
		yes, unknown, err := m.inner.Test(batch, vector.All(len(verdicts)))
		if err != nil {
			return false
		}
		for i := range verdicts {
			verdicts[i] = verdictFalse
		}
		for _, i := range yes {
			verdicts[i] = verdictTrue
		}
		for _, i := range unknown {
			verdicts[i] = verdictNull
		}
		passed += len(yes) + len(unknown)
	}
	m.noneTrue = passed == 0
	return true
}

// pick selects the rows with a verdict, and returns all the verdicts that it saw.
func (m *dictionaryMemo) pick(into *vector.Selection, codes []uint32, rows vector.Selection, want uint8) (seen uint8) {
	out, verdicts, n := vector.Resize(*into, len(rows)), m.verdicts, 0
	for _, i := range rows {
		verdict := verdicts[codes[i]]
		seen |= verdict
		out[n] = i
		n += vector.Bit(verdict == want)
	}
	*into = out[:n]
	return seen
}

// learn tests the first row of each untested entry.
func (m *dictionaryMemo) learn(columns []*vector.Vector, codes []uint32, rows vector.Selection) error {
	m.firsts = m.firsts[:0]
	for _, i := range rows {
		if m.verdicts[codes[i]] == verdictUntested {
			m.verdicts[codes[i]] = verdictFalse
			m.firsts = append(m.firsts, i)
		}
	}
	yes, unknown, err := m.inner.Test(columns, m.firsts)
	for _, i := range yes {
		m.verdicts[codes[i]] = verdictTrue
	}
	for _, i := range unknown {
		m.verdicts[codes[i]] = verdictNull
	}
	return err
}
