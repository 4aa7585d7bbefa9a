package evictable

import "context"

const (
	// scratchPart is the part of the limit that all borrowers may have together.
	scratchPart = 4
	// leastScratch is the smallest loan that is made in place of a larger one.
	leastScratch = 64 << 10
)

// Borrow reserves memory for work that is done in pieces, because its values are too large to pin. It may give fewer bytes
// than are wanted. It waits for earlier borrowers rather than share with them, since smaller pieces would mean more passes for all.
func (c *Cache) Borrow(ctx context.Context, wanted int64) (bytes int64, giveBack func(), _ error) {
	if c == nil {
		return wanted, func() {}, nil
	}
	allowed := min(max(wanted, leastScratch), c.scratch.Limit()/scratchPart)
	if c.lendable.Acquire(ctx, allowed) != nil {
		return 0, nil, context.Cause(ctx)
	}
	for bytes = allowed; ; bytes /= 2 {
		err := c.scratch.Reserve(bytes)
		if err == nil {
			return bytes, func() { c.scratch.Release(bytes); c.lendable.Release(allowed) }, nil
		}
		if bytes/2 < leastScratch {
			c.lendable.Release(allowed)
			return 0, nil, err
		}
	}
}
