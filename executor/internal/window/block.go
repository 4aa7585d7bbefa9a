package window

import (
	"iter"
	"math"
	"slices"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

// block is some whole window partitions.
type block struct {
	*store
	// partitions and peers hold the first row of each partition and each group
	// of peers. Once the block is sealed, both end with the number of rows.
	partitions, peers []int32
	// held is for those, and for the calls' trees.
	held memory.Holding
	// found are the rows at which the last searches for a frame's start and end stopped.
	found [2]int
}

// span is the rows from from up to to.
type span struct{ from, to int }

func (s span) size() int { return max(s.to-s.from, 0) }

func (s span) has(row int) bool { return s.from <= row && row < s.to }

func (s span) clip(within span) span { return span{max(s.from, within.from), min(s.to, within.to)} }

func (b *block) append(values []*vector.Vector, rows, partitionStarts, peerStarts vector.Selection) error {
	if b.length+len(rows) > math.MaxInt32 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a window partition can have at most %d rows", math.MaxInt32)
	}
	for n, row := range rows {
		if len(peerStarts) == 0 {
			break
		}
		if row == peerStarts[0] {
			b.peers, peerStarts = append(b.peers, int32(b.length+n)), peerStarts[1:]
		}
		if len(partitionStarts) > 0 && row == partitionStarts[0] {
			b.partitions, partitionStarts = append(b.partitions, int32(b.length+n)), partitionStarts[1:]
		}
	}
	if err := b.store.append(values, rows); err != nil {
		return err
	}
	return b.held.Resize(vector.SizeOf(b.partitions) + vector.SizeOf(b.peers))
}

func (b *block) seal() error {
	b.partitions, b.peers = append(b.partitions, int32(b.length)), append(b.peers, int32(b.length))
	return b.store.seal()
}

func (b *block) clear() {
	b.partitions, b.peers = b.partitions[:0], b.peers[:0]
	b.store.clear()
}

func (b *block) release() {
	b.store.release()
	b.held.Release()
}

// position is where a row stands in its block.
type position struct {
	row              int
	partition, peers span
	// group numbers the row's peers in the block, and groups are those of its partition.
	group  int
	groups span
}

func rowsOf(page []position) span { return span{page[0].row, page[0].row + len(page)} }

// resultRows is about how many rows' values a call's result takes, for the last of some adjacent rows.
func (b *block) resultRows(c *call, rows []position) int {
	if !c.Function.Collects {
		return 1
	}
	last := len(rows) - 1
	f := b.frame(c, &rows[last])
	if last > 0 && c.onlyGrows() && f == b.frame(c, &rows[last-1]) {
		return 0 // they share one result
	}
	return f.size()
}

// narrowed cuts pages so that the results stay within a few batches' bytes. One of array_agg's is as large as its frame.
func (b *block) narrowed(pages iter.Seq[[]position], calls []*call) iter.Seq[[]position] {
	const leastRowBytes = 16
	room := int(blockBatches * b.query.BatchBytes / (leastRowBytes + b.stringBytes/int64(b.length)))
	if !slices.ContainsFunc(calls, func(c *call) bool { return c.Function.Collects }) && room >= b.query.BatchRows {
		return pages
	}
	return func(yield func([]position) bool) {
		for page := range pages {
			from, framed := 0, 0
			for i := range page {
				rows := 0
				for _, c := range calls {
					rows += b.resultRows(c, page[from:i+1])
				}
				if framed += rows; framed > room && rows > 0 && i > from {
					if !yield(page[from:i]) {
						return
					}
					from, framed = i, rows
				}
			}
			if !yield(page[from:]) {
				return
			}
		}
	}
}

// pages yields the positions of each page's rows, in order. They are written over the slice, which must have room for a batch.
func (b *block) pages(page []position) iter.Seq[[]position] {
	return func(yield func([]position) bool) {
		var p position
		page, end := page[:0], b.pageOf(0).to
		for n := range len(b.partitions) - 1 {
			p.partition, p.groups.from = span{int(b.partitions[n]), int(b.partitions[n+1])}, p.groups.to
			for int(b.peers[p.groups.to]) < p.partition.to {
				p.groups.to++
			}
			for p.group = p.groups.from; p.group < p.groups.to; p.group++ {
				p.peers = span{int(b.peers[p.group]), int(b.peers[p.group+1])}
				for p.row = p.peers.from; p.row < p.peers.to; p.row++ {
					if page = append(page, p); p.row+1 < end {
						continue
					}
					if !yield(page) || end == b.length {
						return
					}
					page, end = page[:0], b.pageOf(end).to
				}
			}
		}
	}
}
