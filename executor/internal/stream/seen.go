package stream

import (
	"cmp"
	"math/bits"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	// seenPieces is how many parts the rows in the file are kept in. Checking a row reads one of them.
	seenPieces = 256
	// The filter takes one in filterShare of the query's memory, and sets filterBits for each row.
	filterShare, filterBits = 8, 6
)

// seenRows passes on the rows of a recursive UNION that have not come before. It keeps them in a table while
// that fits. Later ones go to a file, with a Bloom filter in memory. A row that the filter does not know is
// new. The others are suspects, which wait for the end of their round and are then looked for in the file.
type seenRows struct {
	query *pipeline.Query
	types []types.Type
	admit func([]*vector.Vector, vector.Selection) error
	table *keys.Table
	held  memory.Holding
	ids   []uint32

	// The rest are nil until the table is full.
	finder           *keys.Finder
	filter           []uint64
	router           *keys.Router
	stored, suspects *pipeline.Overflow
	fresh, known     vector.Selection
}

func newSeenRows(q *pipeline.Query, columns []types.Type, admit func([]*vector.Vector, vector.Selection) error) *seenRows {
	return &seenRows{query: q, types: columns, admit: admit, table: keys.NewTable(columns, 0), held: q.Memory.NewHolding(), ids: make([]uint32, vector.MaxRows)}
}

func (s *seenRows) release() {
	if s.held.Release(); s.stored != nil {
		s.stored.Release()
		s.suspects.Release()
	}
}

func (s *seenRows) offer(columns []*vector.Vector, rows vector.Selection) error {
	if s.finder != nil {
		return s.offerBeyondTable(columns, rows)
	}
	rows = s.table.Insert(columns, rows, s.ids)
	bytes := s.table.Bytes()
	if s.query.Pressed(bytes, 2*bytes) { // it would double, and the rounds need room
		const leastWords = 16
		s.finder, s.filter = s.table.NewFinder(), make([]uint64, max(min(s.query.Memory.Share()/filterShare, 1<<30)/8, leastWords))
		s.router = keys.NewPieceRouter(s.types, seenPieces)
		s.stored, s.suspects = s.query.NewOverflow(s.types, seenPieces), s.query.NewOverflow(s.types, seenPieces)
	}
	if err := s.held.Resize(bytes + vector.SizeOf(s.filter)); err != nil {
		return err
	}
	return s.admit(columns, rows)
}

func (s *seenRows) offerBeyondTable(columns []*vector.Vector, rows vector.Selection) error {
	s.fresh = rows.Without(s.finder.Find(columns, rows, s.ids), s.fresh)
	unseen, hashes := s.fresh, s.router.Hashes(columns, s.fresh)
	s.fresh, s.known = s.fresh[:0], s.known[:0]
	for _, i := range unseen {
		if s.note(hashes[i]) {
			s.fresh = append(s.fresh, i)
		} else {
			s.known = append(s.known, i)
		}
	}
	if err := s.suspects.AddEach(0, 0, columns, s.router.Split(columns, s.known)); err != nil {
		return err
	}
	if err := s.stored.AddEach(0, 0, columns, s.router.Split(columns, s.fresh)); err != nil {
		return err
	}
	return s.admit(columns, s.fresh)
}

// note adds a row to the filter, and reports whether it is surely new.
func (s *seenRows) note(hash uint64) bool {
	const odd = 0x9e3779b97f4a7c15
	at, rest := bits.Mul64(hash*odd, uint64(len(s.filter)))
	var mask uint64
	for range filterBits {
		mask, rest = mask|1<<(rest>>58), rest<<6
	}
	before := s.filter[at]
	s.filter[at] |= mask
	return before&mask != mask
}

// settle ends a round: it passes on the suspects that prove to be new.
func (s *seenRows) settle() error {
	if s.suspects == nil {
		return nil
	}
	if err := s.suspects.Seal(); err != nil || s.suspects.Len() == 0 {
		return err
	}
	for piece := range seenPieces {
		if rows, _ := s.suspects.Size(piece); rows > 0 {
			if err := s.settlePiece(piece); err != nil {
				return err
			}
		}
	}
	s.suspects.Release()
	s.suspects = s.query.NewOverflow(s.types, seenPieces)
	return nil
}

// settlePiece indexes the suspects, which are mostly the fewer, and strikes off those that the file has.
func (s *seenRows) settlePiece(piece int) error {
	table, held := keys.NewTable(s.types, 0), s.query.Memory.NewHolding()
	defer held.Release()
	err := s.suspects.Read(piece, func(b *vector.Batch) error {
		table.Insert(b.Columns, b.Rows, s.ids)
		return held.Resize(table.Bytes())
	})
	if err = cmp.Or(err, s.stored.SealPartition(piece)); err != nil {
		return err
	}
	finder, struck := table.NewFinder(), make([]bool, table.Len())
	err = s.stored.Read(piece, func(b *vector.Batch) error {
		for _, i := range finder.Find(b.Columns, b.Rows, s.ids) {
			struck[s.ids[i]] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.suspects.Read(piece, func(b *vector.Batch) error {
		s.fresh = s.fresh[:0]
		for _, i := range finder.Find(b.Columns, b.Rows, s.ids) {
			if !struck[s.ids[i]] {
				struck[s.ids[i]], s.fresh = true, append(s.fresh, i)
			}
		}
		if err := s.stored.Add(0, piece, b.Columns, s.fresh); err != nil {
			return err
		}
		return s.admit(b.Columns, s.fresh)
	})
}
