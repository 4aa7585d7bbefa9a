// Package keys hashes the key columns of rows. It numbers distinct keys, assigns rows to partitions, and filters rows by key.
package keys

import (
	"math"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// maxWordDigits is the precision up to which a numeric's digits are its word.
	maxWordDigits = 18
	// nanWord is beyond those digits.
	nanWord = math.MinInt64
	// unseen is the word of a string that a table lacks, and marks a dictionary entry not yet looked up.
	unseen  = -1
	pending = -2
)

// isInterned reports whether a type's values are too wide for a word, and stand in tables by number.
func isInterned(t types.Type) bool {
	switch t.Storage() {
	case types.AsInt, types.AsBool, types.AsFloat:
		return false
	default:
		precision, scale, ok := t.PrecisionScale()
		return !ok || precision > maxWordDigits || scale < 0 || scale > precision
	}
}

// byteKeys gives the values of one type as strings that are equal exactly when the values are.
type byteKeys struct {
	encode codec.Encoder // nil if the values are such strings already
	key    []byte
}

func newByteKeys(t types.Type) byteKeys {
	if t.ComparesBytewise() || !codec.Comparable(t) {
		return byteKeys{}
	}
	return byteKeys{encode: codec.KeyEncoder(t)}
}

// at returns a row's key, valid until the next call.
func (k *byteKeys) at(v *vector.Vector, row uint32) string {
	if k.encode == nil {
		return v.StringAt(row)
	}
	k.key = k.encode(k.key[:0], v, row)
	return vector.Borrow(k.key)
}

// wordEncoder turns one key column into an int64 for each row, equal exactly when the values are.
type wordEncoder struct {
	typ     types.Type
	strings *stringSet // nil unless the type is interned
	bytes   byteKeys
	words   []int64
	lookup  lookup
	// encoded holds the current batch's keys, if they are not its own strings.
	encoded vector.Arena

	use        vector.DictionaryUse
	dictionary *vector.Dictionary
	entryWords []int32
	firsts     vector.Selection
}

func newWordEncoder(t types.Type, strings *stringSet) wordEncoder {
	e := wordEncoder{typ: t, strings: strings}
	if strings != nil {
		e.bytes = newByteKeys(t)
	}
	return e
}

// encode returns the words of the selected rows, none of which is null. New
// strings are numbered if add is set, and are otherwise unseen.
func (e *wordEncoder) encode(v *vector.Vector, rows vector.Selection, add bool) []int64 {
	if e.strings == nil && v.Storage == types.AsInt {
		return v.Ints
	}
	_, scale, _ := e.typ.PrecisionScale()
	if e.strings == nil && v.Storage == types.AsDecimal && v.Scale == scale {
		return v.Ints
	}
	e.words = vector.Resize(e.words, v.Len())
	switch {
	case v.Dictionary != nil && (v.Dictionary == e.dictionary || e.use.Repays(v.Dictionary, len(rows))):
		e.internEntries(v, rows, add)
	case e.strings != nil && e.typ.ID == types.NumericID:
		e.encodeNumerics(v, rows, add)
	case e.strings != nil:
		for k, number := range e.intern(v, rows, add) {
			e.words[rows[k]] = int64(number)
		}
	case v.Storage == types.AsBool:
		for _, i := range rows {
			e.words[i] = int64(vector.Bit(v.Bools[i]))
		}
	case v.Storage == types.AsFloat:
		for _, i := range rows {
			e.words[i] = floatWord(v.Floats[i])
		}
	default:
		for _, i := range rows {
			digits, ok := v.NumericAt(i).Int64At(scale)
			if !ok {
				digits = nanWord
			}
			e.words[i] = digits
		}
	}
	return e.words
}

// encodeNumerics makes a whole number its own word, as extract and floor give them by the million. Other numerics are interned.
func (e *wordEncoder) encodeNumerics(v *vector.Vector, rows vector.Selection, add bool) {
	const firstInterned = 1 << 62
	e.firsts = e.firsts[:0]
	for _, i := range rows {
		whole, ok := int64(0), v.Storage == types.AsDecimal && v.Scale == 0
		if ok {
			whole = v.Ints[i]
		} else {
			whole, ok = v.NumericAt(i).Int64At(0)
		}
		if e.words[i] = whole; !ok || whole >= firstInterned+unseen {
			e.firsts = append(e.firsts, i)
		}
	}
	for k, number := range e.intern(v, e.firsts, add) {
		e.words[e.firsts[k]] = firstInterned + int64(number)
	}
}

// internEntries looks each dictionary entry up once.
func (e *wordEncoder) internEntries(v *vector.Vector, rows vector.Selection, add bool) {
	if v.Dictionary != e.dictionary {
		e.dictionary, e.entryWords = v.Dictionary, vector.Resize(e.entryWords, len(v.Dictionary.Values))
		for i := range e.entryWords {
			e.entryWords[i] = pending
		}
	}
	words, entries, codes := e.words, e.entryWords, v.Codes
	var least int32
	for _, i := range rows {
		words[i], least = int64(entries[codes[i]]), min(least, entries[codes[i]])
	}
	if least != pending {
		return
	}
	firsts, n := vector.Resize(e.firsts, len(rows)), 0
	for _, i := range rows {
		firsts[n] = i
		n += vector.Bit(entries[codes[i]] == pending)
		entries[codes[i]] = max(entries[codes[i]], unseen)
	}
	e.firsts = firsts
	for k, number := range e.intern(v, firsts[:n], add) {
		entries[codes[firsts[k]]] = number
	}
	for _, i := range rows {
		words[i] = int64(entries[codes[i]])
	}
}

// intern returns the numbers of some rows' strings, in the order of the rows.
func (e *wordEncoder) intern(v *vector.Vector, rows vector.Selection, add bool) []int32 {
	l := &e.lookup
	l.keys, l.scattered = vector.Resize(l.keys, len(rows)), v.Dictionary != nil && e.bytes.encode == nil
	if e.bytes.encode == nil {
		for k, i := range rows {
			l.keys[k] = v.StringAt(i)
		}
	} else {
		e.encoded.Reset()
		for k, i := range rows {
			l.keys[k] = e.encoded.Copy(e.bytes.at(v, i))
		}
	}
	e.strings.number(l, add)
	return l.numbers
}

// floatWord makes -0 equal 0, and all NaNs equal.
func floatWord(f float64) int64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return -1
	}
	return int64(math.Float64bits(f))
}
