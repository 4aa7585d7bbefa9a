package managed

import (
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/iceberg"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
)

// relocation says where a compaction has put each row. With it, a row that one transaction deletes while another compacts
// its file is deleted from the new file, whichever of the two commits first.
type relocation struct {
	// inputs are the files that were read, by their number in a row's ID.
	inputs []metadata.Entry
	// spill takes the origins beyond heldOrigins. It is closed when the garbage collector finds the relocation unused.
	spill *spill.File
	held  atomic.Int64

	mu sync.Mutex
	// outputs are by the paths of the new files.
	outputs map[string]*origins
}

// heldOrigins is the most bytes of them that a relocation keeps in memory.
const heldOrigins = 256 << 10

// origins are the IDs that the rows of one new file had, in their new order.
type origins struct {
	// inputs has the numbers of the files that they came from.
	inputs map[int64]bool
	chunks []originChunk
}

// originChunk is a list of runs of consecutive IDs. Each is two varints: its distance from the end of the last one, and its length.
type originChunk struct {
	// runs is nil if they are in the block.
	runs  []byte
	block spill.Block
}

// record notes the IDs of the rows that a new file is given next. Different files may be recorded at once.
func (r *relocation) record(path string, ids *vector.Vector, rows []uint32) (err error) {
	r.mu.Lock()
	if r.outputs[path] == nil {
		r.outputs[path] = &origins{inputs: map[int64]bool{}}
	}
	o := r.outputs[path]
	r.mu.Unlock()
	var chunk originChunk
	for end := int64(0); len(rows) > 0; {
		first, n := ids.Ints[rows[0]], 1
		for n < len(rows) && ids.Ints[rows[n]] == first+int64(n) {
			n++
		}
		chunk.runs = binary.AppendUvarint(binary.AppendVarint(chunk.runs, first-end), uint64(n))
		o.inputs[first>>iceberg.PositionBits] = true
		end, rows = first+int64(n), rows[n:]
	}
	if r.held.Add(int64(len(chunk.runs))) > heldOrigins {
		text, writer := vector.NewVectors(1), spill.Writer{File: r.spill}
		text[0].Fill(types.Bytea, types.Value{String: string(chunk.runs)}, 1)
		chunk.runs = nil
		chunk.block, err = writer.Write(text, vector.All(1))
	}
	o.chunks = append(o.chunks, chunk)
	return err
}

func (r *relocation) runsOf(chunk originChunk) ([]byte, error) {
	if chunk.runs != nil {
		return chunk.runs, nil
	}
	batch, err := r.spill.NewReader(1).Read(chunk.block)
	if err != nil {
		return nil, err
	}
	return []byte(batch.Columns[0].StringAt(0)), nil
}

// sequenceOf returns the data sequence number of a new file: that of the newest file which it has rows of.
func (r *relocation) sequenceOf(path string) (sequence int64) {
	for number := range r.outputs[path].inputs {
		sequence = max(sequence, r.inputs[number].Sequence)
	}
	return sequence
}

// translate returns where some rows of the inputs are now. It leaves out those that were deleted before they could be copied.
func (r *relocation) translate(old positions) (positions, error) {
	wanted, moved := make([]*roaring64.Bitmap, len(r.inputs)), positions{}
	for number, e := range r.inputs {
		wanted[number] = old[e.Path]
	}
	for path, o := range r.outputs {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(o.inputs)), func(number int64) bool { return wanted[number] != nil }) {
			continue
		}
		found, err := r.find(o, wanted)
		if err != nil {
			return nil, err
		}
		if !found.IsEmpty() {
			moved[path] = found
		}
	}
	return moved, nil
}

// find returns the positions in one new file of the wanted rows of each input.
func (r *relocation) find(o *origins, wanted []*roaring64.Bitmap) (*roaring64.Bitmap, error) {
	found, position := roaring64.New(), uint64(0)
	for _, chunk := range o.chunks {
		runs, err := r.runsOf(chunk)
		if err != nil {
			return nil, err
		}
		for end := int64(0); len(runs) > 0; {
			distance, n := binary.Varint(runs)
			length, m := binary.Uvarint(runs[n:])
			first := end + distance
			if rows := wanted[first>>iceberg.PositionBits]; rows != nil {
				addShifted(found, position, rows, uint64(first&(1<<iceberg.PositionBits-1)), length)
			}
			runs, end, position = runs[n+m:], first+int64(length), position+length
		}
	}
	return found, nil
}

// addShifted adds those of some rows that lie in a run, which has moved from one position to another.
func addShifted(found *roaring64.Bitmap, to uint64, rows *roaring64.Bitmap, from, length uint64) {
	const shortRun = 16 // for which an iterator costs more than it saves
	if length < shortRun {
		for k := range length {
			if rows.Contains(from + k) {
				found.Add(to + k)
			}
		}
		return
	}
	next := rows.Iterator()
	for next.AdvanceIfNeeded(from); next.HasNext() && next.PeekNext() < from+length; {
		found.Add(to + next.Next() - from)
	}
}

// move says that the rows of a file have gone elsewhere.
type move struct {
	from string
	by   *relocation
}

// follow returns where some rows are in a state, after all the compactions since they were found. It fails if one is gone.
func (w *Warehouse) follow(s *state, rows positions) (positions, error) {
	live := positions{}
	for sought := maps.Clone(rows); len(sought) > 0; {
		for _, e := range s.entries {
			if found := sought[e.Path]; found != nil {
				live.add(positions{e.Path: found})
				delete(sought, e.Path)
			}
		}
		next := positions{}
		for r, old := range w.byRelocation(sought) {
			if r == nil {
				return nil, errOverlap
			}
			moved, err := r.translate(old)
			if err != nil {
				return nil, err
			}
			if moved.count() < old.count() {
				return nil, errOverlap
			}
			next.add(moved)
		}
		sought = next
	}
	return live, nil
}

// byRelocation groups rows by the compaction that has replaced their file, which may be nil.
func (w *Warehouse) byRelocation(rows positions) map[*relocation]positions {
	w.mu.Lock()
	defer w.mu.Unlock()
	groups := map[*relocation]positions{}
	for path, own := range rows {
		r := w.relocations[path]
		if groups[r] == nil {
			groups[r] = positions{}
		}
		groups[r][path] = own
	}
	return groups
}

// publishMoves lets other transactions find the rows that have moved. The moves are kept until every transaction
// that overlaps this one has ended.
func (w *Txn) publishMoves(moves []move) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range moves {
		w.relocations[m.from] = m.by
	}
	w.moves = append(w.moves, moves...)
}
