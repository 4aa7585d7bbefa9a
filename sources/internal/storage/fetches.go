package storage

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// Fetches are the pieces that some open objects have requested and still hold. An object that wants the same bytes
// copies them, so queries that read one table at once fetch it once. The zero value is ready, and safe for concurrent use.
type Fetches struct {
	mu     sync.Mutex
	pieces map[File][]*offered
}

// offered is a piece's buffer, for as long as its object holds it.
type offered struct {
	Range
	done chan struct{}
	// mu guards bytes, which is nil unless the piece has been fetched and is not yet released.
	mu    sync.RWMutex
	bytes []byte
}

// offer adds a piece that is about to be fetched. It also returns the earlier ones that overlap it, in the order of their starts.
func (f *Fetches) offer(file File, r Range) (own *offered, earlier []*offered) {
	f.mu.Lock()
	defer f.mu.Unlock()
	earlier = slices.DeleteFunc(slices.Clone(f.pieces[file]), func(o *offered) bool { return o.To <= r.From || o.From >= r.To })
	slices.SortFunc(earlier, func(a, b *offered) int { return cmp.Compare(a.From, b.From) })
	if f.pieces == nil {
		f.pieces = map[File][]*offered{}
	}
	own = &offered{Range: r, done: make(chan struct{})}
	f.pieces[file] = append(f.pieces[file], own)
	return own, earlier
}

// withdraw returns once no other object is copying from a piece.
func (f *Fetches) withdraw(file File, own *offered) {
	own.publish(nil)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pieces[file] = slices.DeleteFunc(f.pieces[file], func(o *offered) bool { return o == own }); len(f.pieces[file]) == 0 {
		delete(f.pieces, file)
	}
}

func (o *offered) publish(bytes []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.bytes = bytes
}

// fill fetches the piece into p, but for what earlier pieces have at either end of it. So it makes one request at most,
// unless one of those fails or is released first.
func (o *offered) fill(ctx context.Context, p []byte, earlier []*offered, fetch func(p []byte, offset int64) error) (err error) {
	defer close(o.done)
	type loan struct {
		Range
		from *offered
	}
	var loans []loan
	rest := o.Range
	for _, other := range earlier {
		if end := min(other.To, rest.To); other.From <= rest.From && end > rest.From {
			loans, rest.From = append(loans, loan{Range{rest.From, end}, other}), end
		}
	}
	for _, other := range slices.Backward(earlier) {
		if start := max(other.From, rest.From); other.To >= rest.To && start < rest.To {
			loans, rest.To = append(loans, loan{Range{start, rest.To}, other}), start
		}
	}
	part := func(r Range) []byte { return p[r.From-o.From : r.To-o.From] }
	if rest.From < rest.To {
		err = fetch(part(rest), rest.From)
	}
	for _, l := range loans {
		if err == nil && !l.from.copyTo(ctx, part(l.Range), l.From) {
			err = fetch(part(l.Range), l.From)
		}
	}
	if err == nil {
		o.publish(p)
	}
	return err
}

func (o *offered) copyTo(ctx context.Context, p []byte, offset int64) bool {
	select {
	case <-o.done:
	case <-ctx.Done():
		return false
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	if o.bytes != nil {
		copy(p, o.bytes[offset-o.From:])
	}
	return o.bytes != nil
}
