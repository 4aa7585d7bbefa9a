package spill

import (
	"encoding/binary"
	"unsafe"

	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Block is one batch in a file. Only the process that wrote it reads it, so values lie as they do in memory.
// Each column is its storage, its scale, whether it has nulls, the nulls, and then the values.
type Block struct {
	offset      int64
	Bytes, Rows int
}

// Writer adds blocks to a file, for one goroutine.
type Writer struct {
	File         *File
	data, digits []byte
}

// Write stores the selected rows.
func (w *Writer) Write(columns []*vector.Vector, rows vector.Selection) (Block, error) {
	w.data = w.data[:0]
	for _, v := range columns {
		w.encode(v, rows)
	}
	offset, err := w.File.write(w.data)
	return Block{offset: offset, Bytes: len(w.data), Rows: len(rows)}, err
}

func (w *Writer) encode(v *vector.Vector, rows vector.Selection) {
	data := binary.AppendUvarint(append(w.data, byte(v.Storage)), uint64(v.Scale))
	if data = append(data, byte(vector.Bit(v.Nulls != nil))); v.Nulls != nil {
		data = appendFixed(data, v.Nulls, rows)
	}
	switch v.Storage {
	case types.AsBool:
		data = appendFixed(data, v.Bools, rows)
	case types.AsInt, types.AsDecimal:
		data = appendFixed(data, v.Ints, rows)
	case types.AsFloat:
		data = appendFixed(data, v.Floats, rows)
	case types.AsInterval:
		data = appendFixed(data, v.Intervals, rows)
	case types.AsString:
		for _, i := range rows {
			if !v.IsNull(i) {
				data = appendString(data, v.StringAt(i))
			}
		}
	case types.AsNumeric:
		for _, i := range rows {
			if !v.IsNull(i) {
				w.digits = v.Numerics[i].Append(w.digits[:0])
				data = appendString(data, vector.Borrow(w.digits))
			}
		}
	}
	w.data = data
}

func appendString(data []byte, s string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(s))), s...)
}

func appendFixed[T any](data []byte, values []T, rows vector.Selection) []byte {
	if rows.Dense() {
		return append(data, bytesOf(values[:len(rows)])...)
	}
	for _, i := range rows {
		data = append(data, bytesOf(values[i:i+1])...)
	}
	return data
}

// bytesOf views values that hold no pointers.
func bytesOf[T any](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}

// Reader reads a file's blocks, for one goroutine.
type Reader struct {
	file       *File
	data, rest []byte
	batch      vector.Batch
}

// NewReader returns a reader of blocks that have so many columns.
func (f *File) NewReader(columns int) *Reader {
	return &Reader{file: f, batch: vector.Batch{Columns: vector.NewVectors(columns)}}
}

// Read returns a block's rows, which are valid until its next call.
func (r *Reader) Read(block Block) (*vector.Batch, error) {
	r.data = vector.Resize(r.data, block.Bytes)
	if _, err := r.file.disk.ReadAt(r.data, block.offset); err != nil {
		return nil, failure(err)
	}
	r.rest, r.batch.Rows = r.data, vector.All(block.Rows)
	for _, v := range r.batch.Columns {
		if err := r.decode(v, block.Rows); err != nil {
			return nil, err
		}
	}
	return &r.batch, nil
}

func (r *Reader) decode(v *vector.Vector, rows int) (err error) {
	v.Reset(types.Storage(r.take(1)[0]), rows)
	if v.Scale = r.number(); r.take(1)[0] != 0 {
		r.fill(bytesOf(v.NullFlags()))
	}
	switch v.Storage {
	case types.AsBool:
		r.fill(bytesOf(v.Bools))
	case types.AsInt, types.AsDecimal:
		r.fill(bytesOf(v.Ints))
	case types.AsFloat:
		r.fill(bytesOf(v.Floats))
	case types.AsInterval:
		r.fill(bytesOf(v.Intervals))
	case types.AsString:
		for i := range uint32(rows) {
			if v.Strings[i] = ""; !v.IsNull(i) {
				v.Strings[i] = vector.Borrow(r.take(r.number()))
			}
		}
	case types.AsNumeric:
		for i := uint32(0); i < uint32(rows) && err == nil; i++ {
			if !v.IsNull(i) {
				v.Numerics[i], err = numeric.Parse(vector.Borrow(r.take(r.number())))
			}
		}
	}
	return err
}

func (r *Reader) take(n int) (taken []byte) {
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *Reader) fill(values []byte) { copy(values, r.take(len(values))) }

func (r *Reader) number() int {
	n, width := binary.Uvarint(r.rest)
	r.rest = r.rest[width:]
	return int(n)
}
