// Package sharing lets queries that scan one table at the same time read and decode each column of a block once.
//
// A scan announces the blocks and the columns that it will read. When another scan is about to decode one of those,
// it decodes all of it, and that chunk is held until every scan that wants it has passed the block. A scan is told which
// of its blocks are held, so that it takes them next: a latecomer thus joins in where the others are, and reads what it
// missed afterwards. No scan waits for another, except while the very chunk that it needs is being decoded.
package sharing

import (
	"container/list"
	"slices"
	"sync"
	"time"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/sources/internal/decoded"
	"github.com/pail/pail/sources/internal/storage"
)

const (
	// Chunks are held in at most one part in heldPart of the memory limit.
	heldPart = 8
	// A scan that has begun no block for so long, as when its client has stopped reading, has nothing decoded for it.
	idleAfter = time.Second
)

// Scans are those that are running on a server. They are safe for concurrent use.
type Scans struct {
	// Fetches has the bytes that the scans have fetched from object stores, ahead of decoding them.
	Fetches storage.Fetches

	limit   int64
	account *memory.Account

	mu sync.Mutex
	// running is by table.
	running map[string][]*Scan
	chunks  map[Block][]*chunk
	// held lists the chunks that have been decoded, the oldest first.
	held list.List
}

// Block names a block of one version of a file.
type Block struct {
	File  storage.File
	Place int
}

// chunk is a column of a block.
type chunk struct {
	block Block
	id    int
	// name is the column's in its table.
	name string
	// maker decodes it, and closes done when it has. column stays nil if that failed.
	maker  *Scan
	done   chan struct{}
	column *decoded.Column
	// element is nil unless the chunk is held, and so counted against the memory limit.
	element *list.Element
	readers int
}

// NewScans returns scans whose chunks are reserved from a pool, and given up when a query lacks memory.
func NewScans(pool *memory.Pool) *Scans {
	s := &Scans{limit: pool.Limit() / heldPart, running: map[string][]*Scan{}, chunks: map[Block][]*chunk{}}
	s.account = pool.NewCacheAccount(func(bytes int64) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.shrinkTo(s.account.Used() - bytes)
	})
	return s
}

// shrinkTo drops the oldest chunks that are not being read. The scans that wanted them read for themselves.
func (s *Scans) shrinkTo(bytes int64) {
	for element := s.held.Front(); element != nil && s.account.Used() > bytes; {
		c, _ := element.Value.(*chunk)
		element = element.Next()
		if c.readers == 0 {
			s.drop(c)
		}
	}
}

// hold keeps a chunk that has been decoded, if there is room.
func (s *Scans) hold(c *chunk) {
	s.shrinkTo(s.limit - c.column.Bytes())
	if s.account.Used()+c.column.Bytes() <= s.limit && s.account.ReserveSpare(c.column.Bytes()) {
		c.element = s.held.PushBack(c)
	}
}

func (s *Scans) drop(c *chunk) {
	if c.element != nil {
		s.held.Remove(c.element)
		s.account.Release(c.column.Bytes())
		c.element = nil
	}
	if s.chunks[c.block] = slices.DeleteFunc(s.chunks[c.block], func(other *chunk) bool { return other == c }); len(s.chunks[c.block]) == 0 {
		delete(s.chunks, c.block)
	}
}

// sweep drops the chunks of a block that no scan of a table reads or wants any more.
func (s *Scans) sweep(table string, block Block) {
	for _, c := range slices.Clone(s.chunks[block]) {
		if c.readers == 0 && !slices.ContainsFunc(s.running[table], func(scan *Scan) bool { return scan.wants(block, c.name) }) {
			s.drop(c)
		}
	}
}
