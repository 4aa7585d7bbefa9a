package window

import (
	"iter"
	"math"
	"slices"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

// block is some window partitions. They are whole, unless the calls can stream.
type block struct {
	*store
	// partitions and peers hold the first row of each partition and each group
	// of peers. Once the block is sealed, both end with the number of rows.
	partitions, peers []int32
	// earlierRows and earlierGroups count those of the first partition that were in earlier blocks.
	earlierRows, earlierGroups int
	// held is for partitions and peers, and for the calls' trees.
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

// clear empties a sealed block. If its last partition continues, the block then begins with that.
func (b *block) clear(continues bool) {
	if continues {
		from := b.partitions[len(b.partitions)-2]
		group, _ := slices.BinarySearch(b.peers, from)
		if from > 0 {
			b.earlierRows, b.earlierGroups = 0, 0
		}
		b.earlierRows += b.length - int(from)
		b.earlierGroups += len(b.peers) - 1 - group
		b.partitions, b.peers = append(b.partitions[:0], 0), append(b.peers[:0], 0)
	} else {
		b.partitions, b.peers, b.earlierRows, b.earlierGroups = b.partitions[:0], b.peers[:0], 0, 0
	}
	b.store.clear()
}

func (b *block) release() {
	b.store.release()
	b.held.Release()
}

// position is where some adjacent peers, from row up to end, stand in their block. Rows and groups of earlier blocks count below 0.
type position struct {
	row, end         int
	partition, peers span
	// group numbers the row's peers in the block, and groups are those of its partition.
	group  int
	groups span
}

func rowsOf(page []position) span { return span{page[0].row, page[len(page)-1].end} }

// eachRow yields each of a page's rows, with its place in the page. The position is valid until the next.
func eachRow(page []position) iter.Seq2[int, *position] {
	return func(yield func(int, *position) bool) {
		i := 0
		for k := range page {
			p := &page[k]
			first, more := p.row, true
			for ; more && p.row < p.end; p.row, i = p.row+1, i+1 {
				more = yield(i, p)
			}
			if p.row = first; !more {
				return
			}
		}
	}
}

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

// narrowPages is pages, cut so that the results stay within a few batches' bytes. One of array_agg's is as large as its frame.
func (b *block) narrowPages(scratch []position, calls []*call) iter.Seq[[]position] {
	const leastRowBytes = 16
	room := int(blockBatches * b.query.BatchBytes / (leastRowBytes + b.stringBytes/int64(b.length)))
	if !slices.ContainsFunc(calls, func(c *call) bool { return c.Function.Collects }) && room >= b.query.BatchRows {
		return b.pages(scratch, b.query.BatchRows)
	}
	return func(yield func([]position) bool) {
		for page := range b.pages(scratch, 1) {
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

// pages yields each page's rows in order, as positions of at most so many rows. They are written over the slice, which must have room for a batch.
func (b *block) pages(scratch []position, longest int) iter.Seq[[]position] {
	return func(yield func([]position) bool) {
		used, end, groups := 0, b.pageOf(0).to, span{}
		for n := range len(b.partitions) - 1 {
			partition, group := span{int(b.partitions[n]), int(b.partitions[n+1])}, groups.to
			for groups.from = group; int(b.peers[groups.to]) < partition.to; {
				groups.to++
			}
			if n == 0 {
				partition.from, groups.from = -b.earlierRows, -b.earlierGroups
			}
			for ; group < groups.to; group++ {
				peers := span{int(b.peers[group]), int(b.peers[group+1])}
				for row := peers.from; row < peers.to; {
					p := &scratch[used]
					p.row, p.end, p.partition, p.peers, p.group, p.groups = row, min(row+longest, peers.to, end), partition, peers, group, groups
					if row, used = p.end, used+1; row < end {
						continue
					}
					if !yield(scratch[:used]) || end == b.length {
						return
					}
					used, end = 0, b.pageOf(end).to
				}
			}
		}
	}
}
