package held

import (
	"testing"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
)

func TestAValueIsCountedOnceWhileAnyoneHoldsIt(t *testing.T) {
	pool, size := memory.NewPool(4*step), NewSize(2*step)
	first, second := NewSet(pool), NewSet(pool)
	want := func(err error, steps int64) {
		t.Helper()
		if err != nil || pool.Used() != steps*step {
			t.Fatalf("got %v, with %d bytes in use; want %d", err, pool.Used(), steps*step)
		}
	}
	want(first.Hold("t", size), 2)
	want(second.Hold("t", size), 2)
	want(size.Grow(step), 3)
	for _, err := range []error{size.Grow(2 * step), first.Hold("u", NewSize(2*step))} {
		if !sqlerr.Is(err, sqlerr.OutOfMemory) {
			t.Errorf("beyond the limit: %v", err)
		}
	}
	first.Release()
	want(nil, 3)
	want(second.Hold("t", NewSize(2*step)), 2)
	second.Release()
	want(second.Hold("t", size), 0)
}
