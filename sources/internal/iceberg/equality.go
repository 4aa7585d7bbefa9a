package iceberg

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// A key takes about slotBytes of a map, besides its own bytes.
const slotBytes = 64

// equalityColumns returns those that a file of equality deletes goes by.
func (s *Snapshot) equalityColumns(d *deleteFile) (columns []metadata.Column, _ error) {
	for _, id := range d.EqualityIDs {
		field := s.Table.Field(id)
		if field == nil {
			return nil, sqlerr.Unsupported("an equality delete on a member of a struct, as in %q,", s.Rebase(d.Path))
		}
		columns = append(columns, s.Table.Column(*field))
	}
	return columns, nil
}

// addEqual adds the positions of the rows that some deletes, all on the same fields, remove.
func (l loader) addEqual(f *File, deletes []*deleteFile, positions *roaring64.Bitmap) error {
	columns, err := l.equalityColumns(deletes[0])
	if err != nil {
		return err
	}
	var leastBytes int64
	for _, d := range deletes {
		leastBytes += max(d.Rows*slotBytes, d.keyBytes.Load())
	}
	if l.Deletes.CanPin(leastBytes) {
		if err := l.addEqualAtOnce(f, deletes, columns, positions); !sqlerr.Is(err, sqlerr.OutOfMemory) {
			return err
		}
	}
	return l.addEqualInPasses(f, deletes, columns, positions)
}

// addEqualAtOnce holds all the deleted keys in memory, where they also serve the other data files.
func (l loader) addEqualAtOnce(f *File, deletes []*deleteFile, columns []metadata.Column, positions *roaring64.Bitmap) error {
	sets := make([]map[string]bool, len(deletes))
	for i, d := range deletes {
		set, unpin, err := d.keys.Pin(l.ctx, l.Deletes, func(reserve func(int64) error) (map[string]bool, error) {
			return l.keys(d, columns, reserve)
		})
		if err != nil {
			return err
		}
		defer unpin()
		sets[i] = set
	}
	var position uint64
	return l.eachKey(f, columns, func(key []byte) error {
		if slices.ContainsFunc(sets, func(set map[string]bool) bool { return set[string(key)] }) {
			positions.Add(position)
		}
		position++
		return nil
	})
}

// keys loads a file of equality deletes, and reserves its memory as it goes.
func (l loader) keys(d *deleteFile, columns []metadata.Column, reserve func(bytes int64) error) (map[string]bool, error) {
	const reserveEvery = 64 << 10
	set := map[string]bool{}
	var bytes, reserved int64
	err := l.eachKey(&File{Entry: d.Entry}, columns, func(key []byte) (err error) {
		set[string(key)] = true
		if bytes += slotBytes + int64(len(key)); bytes-reserved >= reserveEvery {
			err, reserved = reserve(bytes-reserved), bytes
		}
		return err
	})
	d.keyBytes.Store(max(d.keyBytes.Load(), bytes))
	if err != nil {
		return nil, err
	}
	return set, reserve(bytes - reserved)
}

// addEqualInPasses is for deletes that do not fit in memory. It holds the keys of as many of the data file's rows as do,
// and reads all the deletes past them. So a data file of modest size takes one pass, however many the deletes are.
func (l loader) addEqualInPasses(f *File, deletes []*deleteFile, columns []metadata.Column, positions *roaring64.Bitmap) error {
	// A row takes rowBytes besides its key. Keys that are wider than the guess only cost more passes.
	const rowBytes, guessedColumnBytes = slotBytes + 8, 48
	room, giveBack, err := l.Deletes.Borrow(l.ctx, f.Rows*int64(rowBytes+guessedColumnBytes*len(columns)))
	if err != nil {
		return err
	}
	defer giveBack()
	run := keyRun{numbers: map[string]int{}}
	var bytes int64
	err = l.eachKey(f, columns, func(key []byte) error {
		run.add(key)
		if bytes += rowBytes + int64(len(key)); bytes < room {
			return nil
		}
		bytes = 0
		return l.pass(&run, deletes, columns, positions)
	})
	if err != nil || len(run.rows) == 0 {
		return err
	}
	return l.pass(&run, deletes, columns, positions)
}

// keyRun has the keys of some consecutive rows of a data file.
type keyRun struct {
	// first is the position of the first row.
	first uint64
	// numbers gives each distinct key one, from 0. rows has the number of each row's key.
	numbers map[string]int
	rows    []int
}

func (r *keyRun) add(key []byte) {
	number, known := r.numbers[string(key)]
	if !known {
		number = len(r.numbers)
		r.numbers[string(key)] = number
	}
	r.rows = append(r.rows, number)
}

// pass adds the positions of a run's deleted rows, and empties the run for the rows that follow.
func (l loader) pass(run *keyRun, deletes []*deleteFile, columns []metadata.Column, positions *roaring64.Bitmap) error {
	deleted := make([]bool, len(run.numbers))
	for _, d := range deletes {
		err := l.eachKey(&File{Entry: d.Entry}, columns, func(key []byte) error {
			if number, found := run.numbers[string(key)]; found {
				deleted[number] = true
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for i, number := range run.rows {
		if deleted[number] {
			positions.Add(run.first + uint64(i))
		}
	}
	clear(run.numbers)
	run.first, run.rows = run.first+uint64(len(run.rows)), run.rows[:0]
	return nil
}

// eachKey calls visit with the values of some columns in each row of a file, encoded as one key.
func (l loader) eachKey(f *File, columns []metadata.Column, visit func(key []byte) error) error {
	var key []byte
	return l.each(f, columns, func(vectors []*vector.Vector, n int) error {
		for i := range uint32(n) {
			key = key[:0]
			for c, v := range vectors {
				key = append(key, byte(vector.Bit(v.IsNull(i))))
				if !v.IsNull(i) {
					key = codec.AppendKey(key, columns[c].Type, v.Value(i))
				}
			}
			if err := visit(key); err != nil {
				return err
			}
		}
		return nil
	})
}
