package page

import (
	"math/bits"
	"sync"

	"github.com/pail/pail/internal/table"
)

// Slack is the capacity that follows every page, so that a decoder may load whole words at its end.
const Slack = 64

const (
	minBufferBits = 10
	// maxPooledBits bounds the buffers that are rounded up to a power of two and reused.
	maxPooledBits = 25
)

// Pool keeps buffers and decompressors between reads. It is safe for concurrent use.
type Pool struct {
	buffers [maxPooledBits + 1]sync.Pool
	codecs  codecs
}

type buffer struct{ bytes []byte }

// take returns a buffer of size bytes, with Slack, charged to account.
func (p *Pool) take(size int, account table.Account) (*buffer, error) {
	capacity, class := size+Slack, max(bits.Len(uint(size+Slack-1)), minBufferBits)
	if class <= maxPooledBits {
		capacity = 1 << class
	}
	if err := account.Reserve(int64(capacity)); err != nil {
		return nil, err
	}
	if class <= maxPooledBits {
		if b, ok := p.buffers[class].Get().(*buffer); ok {
			b.bytes = b.bytes[:size]
			return b, nil
		}
	}
	return &buffer{make([]byte, size, capacity)}, nil
}

func (p *Pool) give(b *buffer, account table.Account) {
	if b == nil {
		return
	}
	account.Release(int64(cap(b.bytes)))
	if class := bits.Len(uint(cap(b.bytes) - 1)); class <= maxPooledBits {
		p.buffers[class].Put(b)
	}
}
