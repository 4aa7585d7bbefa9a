package storage

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/pail/pail/internal/table"
)

func TestObjectsFetchWhatTheyShareOnce(t *testing.T) {
	const size = 8 << 20
	var shared Fetches
	var fetched int64
	for _, r := range []Range{{1 << 20, 5 << 20}, {3<<20 + 9, 7 << 20}, {100, 2 << 20}} {
		s := newSample(t, size)
		defer s.Close()
		s.Share(&shared)
		s.Expect([]Range{r}, table.ReadOptions{}, size)
		s.check(t, r.From, r.To-r.From)
		fetched += s.bytes.Load()
	}
	if want := int64(7<<20 - 100); fetched != want {
		t.Errorf("%d bytes were fetched, want %d", fetched, want)
	}
}

func TestObjectsThatFailOrCloseSpoilNoOther(t *testing.T) {
	const size = 3 << 20
	var shared Fetches
	var readers sync.WaitGroup
	for seed := range uint64(12) {
		readers.Go(func() {
			r, s := rand.New(rand.NewPCG(seed, 0)), newSample(t, size)
			defer s.Close()
			if seed%3 == 0 {
				s.fetch = func(context.Context, File, []byte, int64) error { return errors.New("refused") }
			}
			s.Share(&shared)
			s.Expect([]Range{{r.Int64N(size), size}}, table.ReadOptions{}, r.Int64N(size))
			for i := 0; i < 20 && seed%3 > 0; i++ {
				s.check(t, r.Int64N(size), 1+r.Int64N(1<<18))
			}
		})
	}
	if readers.Wait(); len(shared.pieces) > 0 {
		t.Errorf("%d files still have pieces", len(shared.pieces))
	}
}
