package results

import (
	"sync"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// maxClientWait is the total time that identical queries wait while the first one is held up by its client.
// After that they run by themselves.
const maxClientWait = 100 * time.Millisecond

// Recording copies the rows of an execution as its client is given them. It serves one goroutine, which must Close it.
type Recording struct {
	cache *Cache
	result
	columns []types.Type
	// ended is set once it has been kept or given up.
	ended bool

	// awaited is closed when identical queries need wait no longer.
	awaited chan struct{}
	release sync.Once
	// timer runs while the client has a batch. lent is when it got that, and spent how long it had the earlier ones.
	timer *time.Timer
	lent  time.Time
	spent time.Duration
}

// Record calls the execution for its next batch, and copies that. At the end it keeps the result, if finish allows.
// finish returns the execution's warnings.
func (r *Recording) Record(next func() (*vector.Batch, error), finish func() (warnings []*sqlerr.Error, repeatable bool)) (*vector.Batch, error) {
	if r.timer != nil && r.timer.Stop() {
		r.spent += time.Since(r.lent)
	}
	batch, err := next()
	switch {
	case r.ended:
	case batch != nil && r.add(batch):
		r.lent, r.timer = time.Now(), time.AfterFunc(maxClientWait-r.spent, r.releaseOthers)
	case batch == nil && err == nil:
		var repeatable bool
		if r.warnings, repeatable = finish(); repeatable && r.grow(entryBytes) {
			r.cache.keep(new(r.result))
			r.bytes = 0
		}
		fallthrough
	default:
		r.Close()
	}
	return batch, err
}

func (r *Recording) add(batch *vector.Batch) bool {
	// A batch may show one wide value many times, so its size is asked before it is copied.
	var strings int64
	for _, v := range batch.Columns {
		strings += v.StringBytes(batch.Rows)
	}
	if !r.fits(strings) {
		return false
	}
	const vectorBytes = 512
	own, bytes := &vector.Batch{Rows: vector.All(len(batch.Rows))}, int64(0)
	for i, t := range r.columns {
		builder := vector.NewBuilder(t)
		builder.Append(batch.Columns[i], batch.Rows)
		own.Columns, bytes = append(own.Columns, &builder.Vector), bytes+builder.Bytes()+vectorBytes
	}
	r.batches = append(r.batches, own)
	return r.grow(bytes + vectorBytes)
}

func (r *Recording) fits(more int64) bool {
	return r.bytes+more <= min(r.cache.limit/largestPart, largestResult)
}

func (r *Recording) grow(bytes int64) bool {
	ok := r.fits(bytes) && r.cache.reserve(bytes)
	if ok {
		r.bytes += bytes
	}
	return ok
}

func (r *Recording) releaseOthers() {
	r.release.Do(func() {
		c := r.cache
		c.mu.Lock()
		defer c.mu.Unlock()
		close(r.awaited)
		if c.running[r.key.sum] == r {
			delete(c.running, r.key.sum)
		}
	})
}

// Close gives up the result, unless it has been kept. It may be called again.
func (r *Recording) Close() {
	r.releaseOthers()
	if r.timer != nil {
		r.timer.Stop()
	}
	r.cache.account.Release(r.bytes)
	r.batches, r.bytes, r.ended = nil, 0, true
}
