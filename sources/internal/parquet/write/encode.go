package write

import (
	"encoding/binary"
	"math/big"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/parquet"
	arrowfile "github.com/apache/arrow-go/v18/parquet/file"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// run is some rows of a leaf, taken apart as Parquet stores them. Its memory serves one run after another.
type run struct {
	// name is the column's.
	name string
	// The values, of type typ, are those of vector at the places present.
	typ                      types.Type
	vector                   *vector.Vector
	present                  []uint32
	definitions, repetitions []int16

	// elements are the scalars that were taken out of arrays or documents.
	elements vector.Vector
	int32s   []int32
	int64s   []int64
	strings  []parquet.ByteArray
}

// levels are the definition and repetition levels of an entry.
type levels struct{ definition, repetition uint32 }

// allDefined are the levels of a run that has no nulls.
var allDefined = slices.Repeat([]int16{1}, runRows)

func (r *run) load(path *leafPath, v *vector.Vector, rows []uint32) error {
	c := path.steps[0]
	r.name, r.typ, r.vector = c.Name, path.leaf().Type, v
	r.present, r.definitions, r.repetitions = r.present[:0], r.definitions[:0], r.repetitions[:0]
	if len(path.steps) > 1 {
		r.vector = &r.elements
		r.elements.Reset(r.typ.Storage(), 0)
		if c.Type.ID == types.ArrayID {
			return r.loadLists(c, v, rows)
		}
		return r.loadDocuments(path.steps, v, rows)
	}
	if v.Nulls == nil {
		r.definitions, r.present = append(r.definitions, allDefined[:len(rows)]...), append(r.present, rows...)
		rows = nil
	}
	for _, i := range rows {
		if r.definitions = append(r.definitions, int16(vector.Bit(!v.IsNull(i)))); !v.IsNull(i) {
			r.present = append(r.present, i)
		}
	}
	for i := 0; c.Length > 0 && i < len(r.present); i++ {
		if m := c.checkLength(v.Strings[r.present[i]]); m != nil {
			return m.in(c.Name)
		}
	}
	return nil
}

func (r *run) addLevels(at levels) {
	r.definitions, r.repetitions = append(r.definitions, int16(at.definition)), append(r.repetitions, int16(at.repetition))
}

func (r *run) addElement(v types.Value) {
	at := uint32(len(r.present))
	r.elements.Lengthen(int(at) + 1)
	r.elements.Set(at, v)
	r.present = append(r.present, at)
}

func (r *run) loadLists(c *Column, lists *vector.Vector, rows []uint32) error {
	element, empty := &c.Children[0], uint32(vector.Bit(!c.Required))
	var list array.Array
	for _, i := range rows {
		if lists.IsNull(i) {
			r.addLevels(levels{})
			continue
		}
		switch list.Load(lists.Strings[i]); {
		case len(list.Dimensions) == 0:
			r.addLevels(levels{definition: empty})
			continue
		case len(list.Dimensions) > 1 || list.Dimensions[0].Lower != 1:
			return sqlerr.New(sqlerr.ArraySubscriptError, "column %q can store only arrays of one dimension that count from 1", r.name)
		}
		for k, v := range list.Elements {
			r.addLevels(levels{empty + 1 + uint32(vector.Bit(!v.Null && !element.Required)), uint32(min(k, 1))})
			var m *misfit
			if v.Null {
				m = element.checkNull()
			} else if m = element.checkLength(v.String); m == nil {
				r.addElement(v)
			}
			if m != nil {
				return m.underIndex(k + 1).in(r.name)
			}
		}
	}
	return nil
}

func (r *run) writeTo(chunk arrowfile.ColumnChunkWriter) error {
	v := r.vector
	switch w := chunk.(type) {
	case *arrowfile.BooleanColumnChunkWriter:
		return writeValues(w, r, new([]bool), func(i uint32) (bool, bool) { return v.Bools[i], true })
	case *arrowfile.Int32ColumnChunkWriter:
		stored := r.integers()
		return writeValues(w, r, &r.int32s, func(i uint32) (int32, bool) {
			n, ok := stored(i)
			return int32(n), ok && int64(int32(n)) == n
		})
	case *arrowfile.Int64ColumnChunkWriter:
		return writeValues(w, r, &r.int64s, r.integers())
	case *arrowfile.Float32ColumnChunkWriter:
		return writeValues(w, r, new([]float32), func(i uint32) (float32, bool) { return float32(v.Floats[i]), true })
	case *arrowfile.Float64ColumnChunkWriter:
		return writeValues(w, r, new([]float64), func(i uint32) (float64, bool) { return v.Floats[i], true })
	case *arrowfile.ByteArrayColumnChunkWriter:
		return writeValues(w, r, &r.strings, func(i uint32) (parquet.ByteArray, bool) { return bytesOf(v.Strings[i]), true })
	case *arrowfile.FixedLenByteArrayColumnChunkWriter:
		return writeValues(w, r, new([]parquet.FixedLenByteArray), r.fixedBytes(w.Descr().TypeLength()))
	}
	return sqlerr.Internal("no writer for column %q", r.name)
}

type chunkWriter[T any] interface {
	WriteBatch(values []T, definitions, repetitions []int16) (int64, error)
}

func writeValues[T any](w chunkWriter[T], r *run, scratch *[]T, store func(uint32) (T, bool)) error {
	*scratch = vector.Resize(*scratch, len(r.present))
	values := *scratch
	for k, i := range r.present {
		var ok bool
		if values[k], ok = store(i); !ok {
			return r.unstorable()
		}
	}
	repetitions := r.repetitions
	if len(repetitions) == 0 {
		repetitions = nil
	}
	_, err := w.WriteBatch(values, r.definitions, repetitions)
	return err
}

func (r *run) unstorable() error {
	code, detail := sqlerr.NumericValueOutOfRange, "Its decimals have no infinity and no NaN."
	if r.typ.IsTimestamp() {
		code, detail = sqlerr.DatetimeFieldOverflow, "Its timestamps end in the year 294247."
	}
	return sqlerr.New(code, "a value of column %q cannot be stored in Parquet", r.name).WithDetail("%s", detail)
}

// bytesOf views s as bytes, which arrow-go only reads.
func bytesOf(s string) []byte {
	if s == "" {
		return []byte{}
	}
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// integers returns how a value becomes the integer that stores it.
func (r *run) integers() func(uint32) (int64, bool) {
	v := r.vector
	switch _, scale, decimal := r.typ.PrecisionScale(); {
	case decimal && (v.Storage != types.AsDecimal || v.Scale != scale):
		return func(i uint32) (int64, bool) { return v.NumericAt(i).Int64At(scale) }
	case r.typ == types.Date:
		return func(i uint32) (int64, bool) { return datetime.ToDate32(v.Ints[i]), true }
	case r.typ.IsTimestamp():
		return func(i uint32) (int64, bool) { return datetime.ToUnix(v.Ints[i]), datetime.FitsUnix(v.Ints[i]) }
	}
	return func(i uint32) (int64, bool) { return v.Ints[i], true }
}

// fixedBytes returns how a value becomes the bytes that store it.
func (r *run) fixedBytes(length int) func(uint32) (parquet.FixedLenByteArray, bool) {
	const wordBytes = 8
	v := r.vector
	_, scale, isDecimal := r.typ.PrecisionScale()
	if !isDecimal {
		return func(i uint32) (parquet.FixedLenByteArray, bool) { return bytesOf(v.Strings[i]), true }
	}
	room := make([]byte, length*len(r.present)) // anew for each run, since the chunk's statistics keep some of it
	return func(i uint32) (parquet.FixedLenByteArray, bool) {
		n, fits := v.NumericAt(i).Int64At(scale)
		if !fits || length < wordBytes {
			return longDecimalBytes(v.NumericAt(i), scale, length)
		}
		stored := room[:length:length]
		for k := range length - wordBytes {
			stored[k] = byte(n >> 63)
		}
		binary.BigEndian.PutUint64(stored[length-wordBytes:], uint64(n))
		room = room[length:]
		return stored, true
	}
}

func longDecimalBytes(value numeric.Numeric, scale, length int) ([]byte, bool) {
	n, ok := value.Unscaled(scale)
	if !ok || n.BitLen() >= 8*length {
		return nil, false
	}
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*length)))
	}
	return n.FillBytes(make([]byte, length)), true
}
