package parquet

import (
	"bufio"
	"cmp"
	"errors"
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	arrowfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/storage"
)

// pageBytes keeps pages small enough to skip, and to decompress within a core's cache.
const pageBytes = 256 << 10

// runRows are taken apart at a time, so that they stay in a core's cache until they are encoded.
const runRows = 4096

// Column is a column to write. Its IDs are Iceberg's, or 0.
type Column struct {
	Name          string
	Type          types.Type
	Required      bool
	ID, ElementID int
}

// Schema is the columns of files to write.
type Schema struct {
	columns []Column
	root    *schema.GroupNode
}

// NewSchema stores each type as Spark does.
func NewSchema(columns []Column) (*Schema, error) {
	if len(columns) == 0 {
		return nil, sqlerr.Unsupported("a Parquet file with no columns")
	}
	fields := make(schema.FieldList, len(columns))
	for i, c := range columns {
		var err error
		if fields[i], err = c.node(c.Name); err != nil {
			return nil, err
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	return &Schema{columns, root}, err
}

func (c Column) node(name string) (schema.Node, error) {
	repetition, id := parquet.Repetitions.Optional, int32(cmp.Or(c.ID, -1))
	if c.Required {
		repetition = parquet.Repetitions.Required
	}
	if c.Type.ID == types.ArrayID {
		element, err := Column{Name: c.Name, Type: c.Type.Element(), ID: c.ElementID}.node("element")
		if err != nil {
			return nil, err
		}
		return schema.ListOfWithName(name, element, repetition, id)
	}
	logical, physical, length, ok := storedAs(c.Type)
	if !ok {
		return nil, sqlerr.Unsupported("writing column %q of type %s to Parquet", c.Name, c.Type).
			WithHint("Cast it to text, or to a numeric with a precision and a scale.")
	}
	return schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, length, id)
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
	out    *bufio.Writer
	path   string
	// writer is nil until the first row group, which decides the encodings.
	writer *arrowfile.Writer
	run    run
}

// Source gives a column of a row group: a flat vector, and the rows of it to write, in their order.
type Source func(column int) (*vector.Vector, []uint32)

// NewWriter begins a file. The caller flushes out after Close. The path is for errors.
func (s *Schema) NewWriter(out *bufio.Writer, path string) *Writer {
	return &Writer{schema: s, out: out, path: path}
}

// begin spares a column whose values seldom repeat the work of a dictionary that it would outgrow. first may be nil.
func (w *Writer) begin(first Source) (err error) {
	if w.writer != nil {
		return nil
	}
	options := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDataPageSize(pageBytes)}
	for i, c := range w.schema.columns {
		if first == nil || !seldomRepeats(first(i)) {
			continue
		}
		// Snappy finds only short matches among such numbers, which cost a scan more than their bytes would.
		if options = append(options, parquet.WithDictionaryFor(c.Name, false)); c.Type.Storage() != types.AsString {
			options = append(options, parquet.WithCompressionFor(c.Name, compress.Codecs.Uncompressed))
		}
	}
	w.writer, err = arrowfile.NewParquetWriterWithError(w.out, w.schema.root, arrowfile.WithWriterProps(parquet.NewWriterProperties(options...)))
	return w.failure(err)
}

// seldomRepeats judges by the first run of rows.
func seldomRepeats(v *vector.Vector, rows []uint32) bool {
	type key struct {
		integer int64
		float   float64
		text    string
	}
	if len(rows) < runRows {
		return false
	}
	seen := make(map[key]bool, runRows)
	for _, i := range rows[:runRows] {
		value := v.Value(i)
		if digits, _, ok := value.Numeric.Scaled(); ok && v.Storage >= types.AsNumeric {
			value.Int = digits
		}
		seen[key{value.Int, value.Float, value.String}] = true
	}
	return len(seen) > runRows*15/16
}

// WriteRowGroup adds one.
func (w *Writer) WriteRowGroup(column Source) error {
	if err := w.begin(column); err != nil {
		return err
	}
	group, err := w.writer.AppendRowGroupChecked()
	if err != nil {
		return w.failure(err)
	}
	for i := range w.schema.columns {
		chunk, err := group.NextColumn()
		if err != nil {
			return w.failure(err)
		}
		v, rows := column(i)
		for some := range slices.Chunk(rows, runRows) {
			if err := w.run.load(&w.schema.columns[i], v, some); err != nil {
				return err
			}
			if err := w.run.writeTo(chunk); err != nil {
				return w.failure(err)
			}
		}
	}
	return w.failure(group.Close())
}

// Close writes the footer.
func (w *Writer) Close() error {
	if err := w.begin(nil); err != nil {
		return err
	}
	return w.failure(w.writer.Close())
}

func (w *Writer) failure(err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		return e
	}
	return storage.Failure("write", w.path, err)
}
