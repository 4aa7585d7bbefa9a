package storage

import (
	"cmp"
	"context"
	"io"
	"math/bits"
	"slices"
	"sync"

	"github.com/pail/pail/internal/table"
)

const (
	// A request is for minPiece to maxPiece bytes, if the object and the plan have so many.
	minPieceBits, maxPieceBits = 16, 21
	minPiece, maxPiece         = 1 << minPieceBits, 1 << maxPieceBits
	// maxGap is the most unwanted bytes that are fetched to save a request.
	maxGap = 256 << 10
	// leadPieces are fetched beyond the one that is being read.
	leadPieces = 3
	// unplannedBytes is the allowance of an object that was given no plan.
	unplannedBytes = (leadPieces + 1) * maxPiece
	// streakPieces are planned at a time for a reader that goes straight on.
	streakPieces = 8
)

// Range is the bytes of a file from From up to To.
type Range struct{ From, To int64 }

// Fetch fills p from one version of an object. Several goroutines may call it at once.
type Fetch func(ctx context.Context, file File, p []byte, offset int64) error

// CopyBlock is the unit in which a LocalCopy holds an object. Only an object's last block is shorter.
const CopyBlock = 16 << 10

// LocalCopy is the blocks of an object that were fetched before. It serves one goroutine at a time.
type LocalCopy interface {
	// Has reports whether Read is likely to succeed.
	Has(Range) bool
	// Read fills p, or reports that a part of it is missing or damaged.
	Read(p []byte, offset int64) bool
	Close()
}

// Object is an open file of an object store. It fetches in large pieces, several at a time and
// ahead of its reader, since each request costs a round trip. It serves one goroutine at a time.
type Object struct {
	ctx    context.Context
	cancel context.CancelFunc
	file   File
	fetch  Fetch
	idle   func(wait func())
	// local may be nil. What it has is read straight from it, and takes no piece's buffer.
	local LocalCopy

	// shared is nil unless the object shares its pieces with others.
	shared *Fetches

	// account may be nil. held is what the pieces' buffers take, which allowance bounds.
	account         table.Account
	held, allowance int64
	// pieces are in order, and do not overlap.
	pieces []*piece
	clock  int64
	err    error
}

type piece struct {
	Range
	// buffer is nil until the request begins. It and err may be read once done is closed.
	buffer *[]byte
	done   chan struct{}
	err    error
	// used is the time of its last read, or 0.
	used int64
	// offered is set while the piece has a buffer that other objects may copy from.
	offered *offered
}

// buffers are by the bits of their size. Fresh memory would cost as much as the transfer.
var buffers [maxPieceBits + 1]sync.Pool

func (p *piece) sizeBits() int { return bits.Len64(uint64(p.To - p.From - 1)) }

// NewObject opens an object, with no request. local may be nil.
func NewObject(ctx context.Context, file File, fetch Fetch, local LocalCopy) *Object {
	o := &Object{file: file, fetch: fetch, local: local, idle: func(wait func()) { wait() }, allowance: unplannedBytes}
	o.ctx, o.cancel = context.WithCancel(ctx)
	return o
}

// Share lets the object and others of the same file copy what one of them has fetched. It comes before Expect.
func (o *Object) Share(f *Fetches) { o.shared = f }

// Expect says what will be read, each range from its start on, and fetches as much of it as fits an allowance of memory.
// It comes before any read, and returns the bytes that the object may come to hold.
func (o *Object) Expect(ranges []Range, options table.ReadOptions, allowance int64) int64 {
	o.account, o.allowance = options.Account, allowance
	if options.Idle != nil {
		o.idle = options.Idle
	}
	var absent []Range
	for _, r := range ranges {
		if !o.HasLocally(r) {
			absent = append(absent, o.aligned(r))
		}
	}
	ranges = absent
	joined := coalesce(ranges, o.file.Size)
	o.plan(joined, maxPiece)
	if o.planned() > allowance {
		// Every range may be read at once, and needs room for its lead.
		share := allowance / int64(len(ranges)*(leadPieces+1))
		o.plan(joined, 1<<min(max(bits.Len64(uint64(share))-1, minPieceBits), maxPieceBits))
		for _, r := range ranges {
			if i, found := o.search(r.From); found {
				o.begin(o.pieces[i], false)
			}
		}
		return allowance
	}
	for _, p := range o.pieces {
		o.begin(p, false)
	}
	return o.held
}

// HasLocally reports whether a range can be read with no request.
func (o *Object) HasLocally(r Range) bool { return o.local != nil && o.local.Has(r) }

// aligned widens a range to whole blocks, if the local copy is to keep them.
func (o *Object) aligned(r Range) Range {
	if o.local == nil || r.From >= r.To {
		return r
	}
	return Range{r.From / CopyBlock * CopyBlock, (r.To + CopyBlock - 1) / CopyBlock * CopyBlock}
}

func coalesce(ranges []Range, size int64) (joined []Range) {
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.From, b.From) }) {
		switch last := len(joined) - 1; {
		case r.From >= min(r.To, size):
		case last >= 0 && r.From-joined[last].To <= maxGap:
			joined[last].To = max(joined[last].To, min(r.To, size))
		default:
			joined = append(joined, Range{r.From, min(r.To, size)})
		}
	}
	return joined
}

func (o *Object) plan(ranges []Range, size int64) {
	o.pieces = nil
	for _, r := range ranges {
		o.pieces = append(o.pieces, cut(r, size)...)
	}
}

func cut(r Range, size int64) (pieces []*piece) {
	for from := r.From; from < r.To; from += size {
		pieces = append(pieces, &piece{Range: Range{from, min(from+size, r.To)}})
	}
	return pieces
}

func (o *Object) planned() (bytes int64) {
	for _, p := range o.pieces {
		bytes += 1 << p.sizeBits()
	}
	return bytes
}

// search finds the piece that has an offset, or else the next.
func (o *Object) search(offset int64) (int, bool) {
	i, _ := slices.BinarySearchFunc(o.pieces, offset+1, func(p *piece, end int64) int { return cmp.Compare(p.To, end) })
	return i, i < len(o.pieces) && o.pieces[i].From <= offset
}

// improvise adds pieces, before the i-th, for a read that was not expected. They grow while the reader goes straight on.
func (o *Object) improvise(i int, offset, length int64) {
	length = max(length, minPiece)
	if i > 0 {
		if last := o.pieces[i-1]; offset-last.To < 2*(last.To-last.From) {
			if length = max(length, 4*(last.To-last.From)); length > 2*maxPiece {
				length = max(length, streakPieces*maxPiece)
			}
		}
	}
	end := o.file.Size
	if i < len(o.pieces) {
		end = o.pieces[i].From
	}
	r := o.aligned(Range{offset, offset + length})
	o.pieces = slices.Insert(o.pieces, i, cut(Range{r.From, min(r.To, end)}, maxPiece)...)
}

// begin requests a piece, if there is memory for it. One that is needed now may pass the allowance.
func (o *Object) begin(p *piece, needed bool) {
	if p.buffer != nil || !needed && o.HasLocally(p.Range) {
		return
	}
	size := int64(1) << p.sizeBits()
	for o.held+size > o.allowance && o.evict(needed) {
	}
	if o.held+size > o.allowance && !needed || o.account != nil && o.account.Reserve(size) != nil {
		return
	}
	buffer, ok := buffers[p.sizeBits()].Get().(*[]byte)
	if !ok {
		buffer = new(make([]byte, size))
	}
	o.held, p.buffer, p.done = o.held+size, buffer, make(chan struct{})
	fetch := func(part []byte, offset int64) error { return o.fetch(o.ctx, o.file, part, offset) }
	var earlier []*offered
	if o.shared != nil {
		p.offered, earlier = o.shared.offer(o.file, p.Range)
	}
	go func() {
		defer close(p.done)
		if whole := (*buffer)[:p.To-p.From]; p.offered != nil {
			p.err = p.offered.fill(o.ctx, whole, earlier, fetch)
		} else {
			p.err = fetch(whole, p.From)
		}
	}()
}

// evict drops the piece that was read longest ago. Unless it must, it takes only one that its reader has gone on from.
func (o *Object) evict(must bool) bool {
	var oldest *piece
	for i, p := range o.pieces {
		passed := i+1 < len(o.pieces) && o.pieces[i+1].used > p.used
		if p.buffer != nil && p.used > 0 && (must || passed) && (oldest == nil || p.used < oldest.used) {
			oldest = p
		}
	}
	if oldest != nil {
		o.release(oldest)
	}
	return oldest != nil
}

func (o *Object) release(p *piece) {
	<-p.done
	if p.offered != nil {
		o.shared.withdraw(o.file, p.offered)
	}
	size := int64(len(*p.buffer))
	buffers[p.sizeBits()].Put(p.buffer)
	o.held, p.buffer = o.held-size, nil
	if o.account != nil {
		o.account.Release(size)
	}
}

// ReadAt implements io.ReaderAt. After one failure, all reads fail alike.
func (o *Object) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && o.err == nil {
		at := offset + int64(n)
		if at < 0 || at >= o.file.Size {
			return n, io.EOF
		}
		n += o.readSome(p[n:min(int64(len(p)), o.file.Size-offset)], at)
	}
	return n, o.err
}

func (o *Object) readSome(p []byte, offset int64) int {
	i, found := o.search(offset)
	if fetched := found && o.pieces[i].buffer != nil; !fetched && o.local != nil && o.local.Read(p, offset) {
		return len(p)
	}
	if !found {
		o.improvise(i, offset, int64(len(p)))
	}
	current := o.pieces[i]
	o.begin(current, true)
	first := current.used == 0
	o.clock++
	current.used = o.clock
	for next := i + 1; first && next <= i+leadPieces && next < len(o.pieces) && o.pieces[next].From == o.pieces[next-1].To; next++ {
		if o.pieces[next].used == 0 {
			o.begin(o.pieces[next], false)
		}
	}
	if current.buffer == nil { // there is no memory to spare
		o.idle(func() { o.err = o.fetch(o.ctx, o.file, p, offset) })
		if o.err != nil {
			return 0
		}
		return len(p)
	}
	select {
	case <-current.done:
	default:
		o.idle(func() { <-current.done })
	}
	if o.err = current.err; o.err != nil {
		return 0
	}
	return copy(p, (*current.buffer)[offset-current.From:current.To-current.From])
}

// Cause returns the failure of a handle's request, which a decoder may have taken for damage, or nil.
func Cause(handle Handle) error {
	if o, ok := handle.(*Object); ok {
		return o.err
	}
	return nil
}

// Close ends the requests that are under way.
func (o *Object) Close() error {
	o.cancel()
	if o.local != nil {
		o.local.Close()
	}
	for _, p := range o.pieces {
		if p.buffer != nil {
			o.release(p)
		}
	}
	return nil
}
