package window

import (
	"iter"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/vector"
)

// block is some whole window partitions.
type block struct {
	query *pipeline.Query
	rows  *pipeline.Buffer
	// partitions and peers hold the first row of each partition and each group
	// of peers. Once the block is sealed, both end with the number of rows.
	partitions, peers []int
}

// span is the rows from from up to to.
type span struct{ from, to int }

func (s span) size() int { return max(s.to-s.from, 0) }

func (s span) clip(within span) span { return span{max(s.from, within.from), min(s.to, within.to)} }

func (b *block) append(values []*vector.Vector, rows, partitionStarts, peerStarts vector.Selection) error {
	for n, row := range rows {
		if len(peerStarts) == 0 {
			break
		}
		if row == peerStarts[0] {
			b.peers, peerStarts = append(b.peers, b.rows.Len+n), peerStarts[1:]
		}
		if len(partitionStarts) > 0 && row == partitionStarts[0] {
			b.partitions, partitionStarts = append(b.partitions, b.rows.Len+n), partitionStarts[1:]
		}
	}
	return b.rows.Append(values, rows)
}

func (b *block) seal() {
	b.partitions, b.peers = append(b.partitions, b.rows.Len), append(b.peers, b.rows.Len)
}

func (b *block) clear() {
	b.partitions, b.peers = b.partitions[:0], b.peers[:0]
	b.rows.Clear()
}

// position is where a row stands in its block.
type position struct {
	row              int
	partition, peers span
	// group numbers the row's peers in the block, and groups are those of its partition.
	group  int
	groups span
}

// positions yields each row's position, in order. The pointer is reused.
func (b *block) positions() iter.Seq[*position] {
	return func(yield func(*position) bool) {
		var p position
		for n := range len(b.partitions) - 1 {
			p.partition, p.groups.from = span{b.partitions[n], b.partitions[n+1]}, p.groups.to
			for b.peers[p.groups.to] < p.partition.to {
				p.groups.to++
			}
			for p.group = p.groups.from; p.group < p.groups.to; p.group++ {
				p.peers = span{b.peers[p.group], b.peers[p.group+1]}
				for p.row = p.peers.from; p.row < p.peers.to; p.row++ {
					if !yield(&p) {
						return
					}
				}
			}
		}
	}
}
