package expr

import "github.com/pail/pail/internal/vector"

// The verdicts on a dictionary entry, as bits so that a batch's can be ORed.
const (
	verdictTrue uint8 = 1 << iota
	verdictFalse
	verdictNull
	verdictUntested
)

// dictionaryMemo tests a condition on one string column once for each entry of
// the column's dictionary. It tests only the entries that selected rows use,
// so it raises no error that testing the rows would not.
type dictionaryMemo struct {
	column int
	inner  Condition

	use                  vector.DictionaryUse
	dictionary           *vector.Dictionary
	verdicts             []uint8
	nulls                nullSplit
	firsts, yes, unknown vector.Selection
	allYes, allUnknown   vector.Selection
}

func (m *dictionaryMemo) Test(columns []*vector.Vector, rows vector.Selection) (_, _ vector.Selection, err error) {
	v := columns[m.column]
	if v.Dictionary == nil || v.Dictionary != m.dictionary && !m.use.Repays(v.Dictionary, len(rows)) {
		return m.inner.Test(columns, rows)
	}
	m.adopt(v.Dictionary)
	live, nullRows := m.nulls.split(rows, v)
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

func (m *dictionaryMemo) adopt(d *vector.Dictionary) {
	if d == m.dictionary {
		return
	}
	m.dictionary, m.verdicts = d, vector.Resize(m.verdicts, len(d.Values))
	for i := range m.verdicts {
		m.verdicts[i] = verdictUntested
	}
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
