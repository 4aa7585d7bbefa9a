package write

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	arrowfile "github.com/apache/arrow-go/v18/parquet/file"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// coder finds a chunk's dictionary itself, where that is easy: for integers in a narrow range, and for strings that often
// repeat. arrow-go hashes each value and compares it with both bounds, which took a third of a write's time.
type coder struct {
	// codes has one for each row.
	codes []int32
	// slots has each integer's code plus one, by its distance from the least.
	slots []int32
}

// codedChunk is what arrow-go's writers have for values that are already coded.
type codedChunk interface {
	arrowfile.ColumnChunkWriter
	FlushCurrentPage() error
}

// write is false if it has left the chunk untouched, for the usual way.
func (c *coder) write(to arrowfile.ColumnChunkWriter, column *Column, v *vector.Vector, rows []uint32) (bool, error) {
	chunk, ok := to.(codedChunk)
	if !ok || len(rows) < runRows || v.Nulls != nil || chunk.CurrentEncoder().Encoding() == parquet.Encodings.Plain {
		return false, nil
	}
	c.codes = vector.Resize(c.codes, len(rows))
	switch chunk.Type() {
	case parquet.Types.Int32:
		return writeIntegers[int32](c, chunk, column.Type, v, rows)
	case parquet.Types.Int64:
		return writeIntegers[int64](c, chunk, column.Type, v, rows)
	case parquet.Types.ByteArray:
		return c.writeStrings(chunk, v, rows)
	}
	return false, nil
}

func writeIntegers[T int32 | int64](c *coder, chunk codedChunk, t types.Type, v *vector.Vector, rows []uint32) (bool, error) {
	const slotsPerRow = 16
	if _, scale, decimal := t.PrecisionScale(); decimal && (v.Storage != types.AsDecimal || v.Scale != scale) {
		return false, nil
	}
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, i := range rows {
		least, greatest = min(least, v.Ints[i]), max(greatest, v.Ints[i])
	}
	var epoch int64
	if t.IsTimestamp() {
		epoch = datetime.UnixEpoch
	}
	fits := func(n int64) bool {
		return int64(T(n)) == n && datetime.IsFinite(n) && (!t.IsTimestamp() || datetime.FitsUnix(n))
	}
	if !fits(least) || !fits(greatest) || uint64(greatest-least) >= uint64(slotsPerRow*len(rows)) {
		return false, nil
	}
	c.slots = vector.Extend(c.slots[:0], int(greatest-least)+1)
	var values []T
	for k, i := range rows {
		slot := &c.slots[v.Ints[i]-least]
		if *slot == 0 {
			values = append(values, T(v.Ints[i]-epoch))
			*slot = int32(len(values))
		}
		c.codes[k] = *slot - 1
	}
	width := chunk.Type().ByteSize()
	if int64(len(values)*width) >= chunk.Properties().DictionaryPageSizeLimit() {
		return false, nil
	}
	return true, writeCoded(chunk, arrayOf(values), values, c.codes, width)
}

func arrayOf[T int32 | int64](values []T) arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
	return arrowarray.MakeFromData(arrowarray.NewData(arrow.GetDataType[T](), len(values), buffers, nil, 0, 0))
}

func (c *coder) writeStrings(chunk codedChunk, v *vector.Vector, rows []uint32) (bool, error) {
	const lengthBytes, leastRepeats = 4, 8
	var values []parquet.ByteArray
	var dictionaryBytes, plainBytes int
	known := map[string]int32{}
	// recent spares most strings the map. It has a code plus one, by a hash of a few bytes.
	var recent [256]int32
	for k, i := range rows {
		s, hash := v.Strings[i], uint8(0)
		if n := len(s); n > 0 {
			hash = uint8(n)*31 + s[0] + s[n/2]*7 + s[n-1]*13
		}
		if code := recent[hash] - 1; code < 0 || string(values[code]) != s {
			code, found := known[s]
			if !found {
				code, values, dictionaryBytes = int32(len(values)), append(values, bytesOf(s)), dictionaryBytes+lengthBytes+len(s)
				if len(values) > len(rows)/leastRepeats || int64(dictionaryBytes) >= chunk.Properties().DictionaryPageSizeLimit() {
					return false, nil
				}
				known[s] = code
			}
			recent[hash] = code + 1
		}
		c.codes[k], plainBytes = recent[hash]-1, plainBytes+lengthBytes+len(s)
	}
	dictionary := arrowarray.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	for _, value := range values {
		dictionary.Append(value)
	}
	return true, writeCoded(chunk, dictionary.NewArray(), values, c.codes, plainBytes/len(rows))
}

// writeCoded ends pages where arrow-go would, for values of some plain width. It gives each its statistics, as arrow-go does not.
func writeCoded[T any](chunk codedChunk, dictionary arrow.Array, values []T, codes []int32, width int) error {
	if err := chunk.CurrentEncoder().(interface{ PutDictionary(arrow.Array) error }).PutDictionary(dictionary); err != nil {
		return err
	}
	statistics, _ := chunk.PageStatistics().(interface{ Update(values []T, nulls int64) })
	pageRows := max(int(chunk.Properties().DataPageSize())/width, int(parquet.DefaultWriteBatchSize))
	seen := make([]bool, len(values))
	var distinct []T
	for page := range slices.Chunk(codes, pageRows) {
		for run := range slices.Chunk(page, runRows) {
			if err := chunk.WriteDictIndices(arrayOf(run), allDefined[:len(run)], nil); err != nil {
				return err
			}
		}
		clear(seen)
		distinct = distinct[:0]
		for _, code := range page {
			if !seen[code] {
				seen[code], distinct = true, append(distinct, values[code])
			}
		}
		if statistics != nil {
			statistics.Update(distinct, 0)
		}
		if err := chunk.FlushCurrentPage(); err != nil {
			return err
		}
	}
	return nil
}
