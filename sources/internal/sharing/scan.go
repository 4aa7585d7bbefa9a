package sharing

import (
	"context"
	"slices"
	"time"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/decoded"
	"github.com/pail/pail/sources/internal/storage"
)

// Scan is one query's scan of a table. It implements table.SharedScan.
type Scan struct {
	all     *Scans
	table   string
	query   *table.Sharer
	columns []string
	// pending has, for each block that is yet to be read, the splits that will.
	pending map[Block][]int
	// suggested are the splits whose blocks other scans have begun to decode.
	suggested []int
	active    time.Time
	joined    bool
}

// Begin announces a scan of some columns of a table, by their names, and of some blocks, each with the splits that will read it.
func (s *Scans) Begin(of string, query *table.Sharer, columns []string, blocks map[Block][]int) *Scan {
	scan := &Scan{all: s, table: of, query: query, columns: columns, pending: blocks, active: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[of] = append(s.running[of], scan)
	for block, chunks := range s.chunks {
		if slices.ContainsFunc(chunks, func(c *chunk) bool { return scan.wants(block, c.name) }) {
			scan.suggested = append(scan.suggested, blocks[block]...)
		}
	}
	slices.Sort(scan.suggested)
	return scan
}

func (s *Scan) wants(block Block, column string) bool {
	return len(s.pending[block]) > 0 && slices.Contains(s.columns, column)
}

// Suggest implements table.SharedScan.
func (s *Scan) Suggest() (split int, ok bool) {
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	if ok = len(s.suggested) > 0; ok {
		split, s.suggested = s.suggested[0], s.suggested[1:]
	}
	return split, ok
}

// Close implements table.SharedScan.
func (s *Scan) Close() {
	all := s.all
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.running[s.table] = slices.DeleteFunc(all.running[s.table], func(other *Scan) bool { return other == s }); len(all.running[s.table]) == 0 {
		delete(all.running, s.table)
	}
	for block := range s.pending {
		all.sweep(s.table, block)
	}
}

// Fetches are those of all scans.
func (s *Scan) Fetches() *storage.Fetches { return &s.all.Fetches }

// Reading is one split's pass over a block. It serves one goroutine, which must Close it.
type Reading struct {
	// Asked is the name of the table's column that is being read. A file may call it otherwise.
	Asked string

	scan  *Scan
	block Block
	split int
	// idle lends the task's core to others during a wait.
	idle     func(wait func())
	canceled <-chan struct{}
	taken    []*chunk
}

// Read begins a split's pass over a block.
func (s *Scan) Read(ctx context.Context, block Block, split int, idle func(wait func())) *Reading {
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	s.active = time.Now()
	return &Reading{scan: s, block: block, split: split, idle: idle, canceled: ctx.Done()}
}

// Column is a column of the block, as a reader asks for it.
type Column struct {
	// ID is the same for all readers of the file.
	ID int
	// Sparse is set if the reader wants so few of its rows that decoding them all for others would hold it up.
	Sparse bool
	decoded.Source
}

// Take returns a whole column if another scan has decoded it, or wants it too. If it is nil, the reader decodes its own rows.
func (r *Reading) Take(column Column) *decoded.Column {
	c, mine := r.claim(column)
	if c == nil {
		return nil
	}
	if mine {
		r.decode(c, column.Decode)
		return c.column
	}
	select {
	case <-c.done:
	default:
		r.idle(func() {
			select {
			case <-c.done:
			case <-r.canceled:
			}
		})
	}
	r.scan.all.mu.Lock()
	defer r.scan.all.mu.Unlock()
	if c.element == nil {
		return nil
	}
	if c.maker.query != r.scan.query && !r.scan.joined {
		r.scan.joined = true
		r.scan.query.Joined.Add(1)
	}
	return c.column
}

// claim finds a chunk, or makes one for the caller to decode if another query wants it.
func (r *Reading) claim(column Column) (_ *chunk, mine bool) {
	all := r.scan.all
	all.mu.Lock()
	defer all.mu.Unlock()
	if at := slices.IndexFunc(all.chunks[r.block], func(c *chunk) bool { return c.id == column.ID }); at >= 0 {
		return r.take(all.chunks[r.block][at]), false
	}
	const largestPart = 16 // of the room for all chunks
	if column.Sparse || column.Bytes > all.limit/largestPart {
		return nil, false
	}
	wanted := false
	for _, other := range all.running[r.scan.table] {
		if other.query == r.scan.query || !other.wants(r.block, r.Asked) || time.Since(other.active) > idleAfter {
			continue
		}
		if !slices.ContainsFunc(all.chunks[r.block], func(c *chunk) bool { return other.wants(r.block, c.name) }) {
			other.suggested = append(other.suggested, other.pending[r.block]...)
		}
		wanted = true
	}
	if !wanted {
		return nil, false
	}
	c := &chunk{block: r.block, id: column.ID, name: r.Asked, maker: r.scan, done: make(chan struct{})}
	all.chunks[r.block] = append(all.chunks[r.block], c)
	return r.take(c), true
}

func (r *Reading) take(c *chunk) *chunk {
	c.readers++
	r.taken = append(r.taken, c)
	return c
}

// decode leaves a failure for each reader to meet in its own rows, or not.
func (r *Reading) decode(c *chunk, decode func() (*decoded.Column, error)) {
	var column *decoded.Column
	defer func() { // after a panic too
		all := r.scan.all
		all.mu.Lock()
		defer all.mu.Unlock()
		c.column = column
		if column != nil {
			all.hold(c)
		}
		if c.element == nil {
			all.drop(c)
			c.column = nil
		}
		close(c.done)
	}()
	column, _ = decode()
}

// Close lets go of the block.
func (r *Reading) Close() {
	s := r.scan
	s.all.mu.Lock()
	defer s.all.mu.Unlock()
	for _, c := range r.taken {
		c.readers--
	}
	if s.pending[r.block] = slices.DeleteFunc(s.pending[r.block], func(split int) bool { return split == r.split }); len(s.pending[r.block]) == 0 {
		delete(s.pending, r.block)
	}
	s.all.sweep(s.table, r.block)
}
