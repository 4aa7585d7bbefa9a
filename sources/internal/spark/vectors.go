package spark

import (
	"context"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/spark/connect"
	"github.com/pail/pail/sources/internal/storage"
)

// Spark cannot decode a deletion vector, so pail reads those, and sends the 64-bit words of each bitmap that are not zero.
const (
	wordBits = 64
	// A word takes 16 bytes with its number, and a Spark server takes messages of up to 128 MiB.
	maxWords = 4 << 20
	// wordBytes is the memory of one, from its builder to the wire.
	wordBytes = 5 * 16
	// wordsPerRow lets Spark spread one file's words over its tasks.
	wordsPerRow = 4096
)

func hasVector(d *table.Deletes) bool { return d.Vector != nil }

// joinVectors bounds the words by what the table's metadata says, so that planning reads no vector.
func (p *pruning) joinVectors() error {
	var words int64
	found := false
	for _, f := range p.files {
		if d := f.Deletes; hasVector(d) {
			found, words = true, words+min(max(d.VectorRows, 0), d.FileRows/wordBits+1)
		}
	}
	if !found {
		return nil
	}
	if words > maxWords {
		return fmt.Errorf("its deletion vectors may mark over %d runs of %d rows, which is too many to send", maxWords, wordBits)
	}
	file, err := p.locateRows(hasVector)
	name := p.define(func(ctx context.Context, session *connect.Session, name string, account table.Account) error {
		if err := account.Reserve(words * wordBytes); err != nil {
			return err
		}
		defer account.Release(words * wordBytes)
		rows, err := readVectors(ctx, p.files)
		if err != nil {
			return err
		}
		return sendRows(ctx, session, name, rows)
	})
	p.join(
		remote.Text("SELECT file, word, bits FROM "+name+" LATERAL VIEW inline(arrays_zip(numbers, words)) AS word, bits"),
		words, "file", func(g string) remote.SQL {
			return remote.Text(fmt.Sprintf("%s = %s.file AND r.pos div %d = %[2]s.word AND bit_get(%[2]s.bits, int(r.pos %% %[3]d)) = 1", file, g, wordBits))
		})
	return err
}

// readVectors gives rows of a file's place, the numbers of some of its words, and those words.
func readVectors(ctx context.Context, files []table.ExportedFile) (*array.RecordBuilder, error) {
	vectors := make([]iter.Seq[uint64], len(files))
	err := parallel.Try(ctx, storage.Width(files[0].Path), len(files), func(ctx context.Context, i int) (err error) {
		if hasVector(files[i].Deletes) {
			vectors[i], err = files[i].Deletes.Vector(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	long := arrow.PrimitiveTypes.Int64
	rows := newRows(
		arrow.Field{Name: "file", Type: long}, arrow.Field{Name: "numbers", Type: arrow.ListOf(long)}, arrow.Field{Name: "words", Type: arrow.ListOf(long)})
	for file, positions := range vectors {
		if positions == nil {
			continue
		}
		numbers, words := wordsOf(positions)
		for from := 0; from < len(words); from += wordsPerRow {
			rows.Field(0).(*array.Int64Builder).Append(int64(file))
			for i, values := range [][]int64{numbers, words} {
				list := rows.Field(1 + i).(*array.ListBuilder)
				list.Append(true)
				list.ValueBuilder().(*array.Int64Builder).AppendValues(values[from:min(from+wordsPerRow, len(words))], nil)
			}
		}
	}
	return rows, nil
}

// wordsOf packs increasing positions.
func wordsOf(positions iter.Seq[uint64]) (numbers, words []int64) {
	for position := range positions {
		if number := int64(position / wordBits); len(numbers) == 0 || numbers[len(numbers)-1] != number {
			numbers, words = append(numbers, number), append(words, 0)
		}
		words[len(words)-1] |= 1 << (position % wordBits)
	}
	return numbers, words
}
