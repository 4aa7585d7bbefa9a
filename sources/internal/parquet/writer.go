package parquet

import (
	"bufio"
	"errors"
	"math/big"
	"os"
	"unsafe"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	arrowfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/storage"
)

// pageBytes keeps pages small enough to skip, and to decompress within a core's cache.
const pageBytes = 256 << 10

// Schema is the columns of files to write.
type Schema struct {
	columns []table.Column
	root    *schema.GroupNode
}

// NewSchema stores each type as Spark does.
func NewSchema(columns []table.Column) (*Schema, error) {
	if len(columns) == 0 {
		return nil, sqlerr.Unsupported("a Parquet file with no columns")
	}
	fields := make(schema.FieldList, len(columns))
	for i, c := range columns {
		logical, physical, length, ok := storedAs(c.Type)
		if !ok {
			return nil, sqlerr.Unsupported("writing column %q of type %s to Parquet", c.Name, c.Type).
				WithHint("Cast it to text, or to a numeric with a precision and a scale.")
		}
		var err error
		if fields[i], err = schema.NewPrimitiveNodeLogical(c.Name, parquet.Repetitions.Optional, logical, physical, length, -1); err != nil {
			return nil, err
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	return &Schema{columns, root}, err
}

func storedAs(t types.Type) (logical schema.LogicalType, physical parquet.Type, length int, ok bool) {
	logical, length = schema.NoLogicalType{}, -1
	switch t.ID {
	case types.BoolID:
		physical = parquet.Types.Boolean
	case types.Int2ID:
		logical, physical = schema.NewIntLogicalType(16, true), parquet.Types.Int32
	case types.Int4ID:
		physical = parquet.Types.Int32
	case types.Int8ID:
		physical = parquet.Types.Int64
	case types.Float4ID:
		physical = parquet.Types.Float
	case types.Float8ID:
		physical = parquet.Types.Double
	case types.TextID, types.VarcharID, types.BpcharID, types.NameID:
		logical, physical = schema.StringLogicalType{}, parquet.Types.ByteArray
	case types.ByteaID:
		physical = parquet.Types.ByteArray
	case types.UUIDID:
		logical, physical, length = schema.UUIDLogicalType{}, parquet.Types.FixedLenByteArray, 16
	case types.DateID:
		logical, physical = schema.DateLogicalType{}, parquet.Types.Int32
	case types.TimeID:
		logical, physical = schema.NewTimeLogicalType(false, schema.TimeUnitMicros), parquet.Types.Int64
	case types.TimestampID, types.TimestamptzID:
		logical, physical = schema.NewTimestampLogicalType(t.ID == types.TimestamptzID, schema.TimeUnitMicros), parquet.Types.Int64
	default:
		return decimalStoredAs(t)
	}
	return logical, physical, length, true
}

func decimalStoredAs(t types.Type) (logical schema.LogicalType, physical parquet.Type, length int, ok bool) {
	precision, scale, ok := t.PrecisionScale()
	if !ok || scale < 0 || scale > precision {
		return nil, physical, 0, false
	}
	switch logical = schema.NewDecimalLogicalType(int32(precision), int32(scale)); {
	case precision <= 9:
		return logical, parquet.Types.Int32, -1, true
	case precision <= 18:
		return logical, parquet.Types.Int64, -1, true
	}
	limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil)
	return logical, parquet.Types.FixedLenByteArray, limit.BitLen()/8 + 1, true
}

// Writer writes one file.
type Writer struct {
	schema *Schema
	file   *os.File
	buffer *bufio.Writer
	writer *arrowfile.Writer
}

// Create begins a file.
func (s *Schema) Create(path string) (*Writer, error) {
	f, err := os.Create(path)
	if err != nil {
		return nil, storage.Failure("create", path, err)
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDataPageSize(pageBytes))
	w := &Writer{schema: s, file: f, buffer: bufio.NewWriter(f)}
	if w.writer, err = arrowfile.NewParquetWriterWithError(w.buffer, s.root, arrowfile.WithWriterProps(properties)); err != nil {
		return nil, w.failure(errors.Join(err, f.Close()))
	}
	return w, nil
}

// WriteRowGroup writes the given rows of flat vectors, in the given order.
func (w *Writer) WriteRowGroup(vectors []*vector.Vector, rows []uint32) error {
	group, err := w.writer.AppendRowGroupChecked()
	if err != nil {
		return w.failure(err)
	}
	for i, v := range vectors {
		chunk, err := group.NextColumn()
		if err == nil {
			err = writeChunk(chunk, w.schema.columns[i], v, rows)
		}
		if err != nil {
			return w.failure(err)
		}
	}
	return w.failure(group.Close())
}

// Close writes the footer.
func (w *Writer) Close() error {
	return w.failure(errors.Join(w.writer.Close(), w.buffer.Flush(), w.file.Close()))
}

func (w *Writer) failure(err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		return e
	}
	return storage.Failure("write", w.file.Name(), err)
}

func writeChunk(chunk arrowfile.ColumnChunkWriter, column table.Column, v *vector.Vector, rows []uint32) error {
	switch w := chunk.(type) {
	case *arrowfile.BooleanColumnChunkWriter:
		return writeValues(w, column, v, rows, func(i uint32) (bool, bool) { return v.Bools[i], true })
	case *arrowfile.Int32ColumnChunkWriter:
		return writeValues(w, column, v, rows, func(i uint32) (int32, bool) {
			n, ok := storedInteger(column.Type, v, i)
			return int32(n), ok && int64(int32(n)) == n
		})
	case *arrowfile.Int64ColumnChunkWriter:
		return writeValues(w, column, v, rows, func(i uint32) (int64, bool) { return storedInteger(column.Type, v, i) })
	case *arrowfile.Float32ColumnChunkWriter:
		return writeValues(w, column, v, rows, func(i uint32) (float32, bool) { return float32(v.Floats[i]), true })
	case *arrowfile.Float64ColumnChunkWriter:
		return writeValues(w, column, v, rows, func(i uint32) (float64, bool) { return v.Floats[i], true })
	case *arrowfile.ByteArrayColumnChunkWriter:
		return writeValues(w, column, v, rows, func(i uint32) (parquet.ByteArray, bool) { return bytesOf(v.Strings[i]), true })
	case *arrowfile.FixedLenByteArrayColumnChunkWriter:
		return writeValues(w, column, v, rows, func(i uint32) (parquet.FixedLenByteArray, bool) {
			return storedFixedBytes(column.Type, v, i, w.Descr().TypeLength())
		})
	}
	return sqlerr.Internal("no writer for column %q", column.Name)
}

type chunkWriter[T any] interface {
	WriteBatch(values []T, definitions, repetitions []int16) (int64, error)
}

func writeValues[T any](w chunkWriter[T], column table.Column, v *vector.Vector, rows []uint32, store func(uint32) (T, bool)) error {
	values, defined := make([]T, 0, len(rows)), make([]int16, len(rows))
	for k, i := range rows {
		if v.IsNull(i) {
			continue
		}
		value, ok := store(i)
		if !ok {
			return sqlerr.New(sqlerr.NumericValueOutOfRange, "a value of column %q cannot be stored in Parquet", column.Name)
		}
		values, defined[k] = append(values, value), 1
	}
	_, err := w.WriteBatch(values, defined, nil)
	return err
}

// bytesOf views s as bytes, which arrow-go only reads.
func bytesOf(s string) []byte {
	if s == "" {
		return []byte{}
	}
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

func storedInteger(t types.Type, v *vector.Vector, i uint32) (int64, bool) {
	if _, scale, ok := t.PrecisionScale(); ok {
		return v.NumericAt(i).Int64At(scale)
	}
	return v.Ints[i], t.ID == types.Int8ID || datetime.IsFinite(v.Ints[i])
}

func storedFixedBytes(t types.Type, v *vector.Vector, i uint32, length int) ([]byte, bool) {
	_, scale, isDecimal := t.PrecisionScale()
	if !isDecimal {
		return bytesOf(v.Strings[i]), true
	}
	n, ok := v.NumericAt(i).Unscaled(scale)
	if !ok || n.BitLen() >= 8*length {
		return nil, false
	}
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*length)))
	}
	return n.FillBytes(make([]byte, length)), true
}
