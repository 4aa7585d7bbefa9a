package evictable

import (
	"testing"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
)

func TestAValueIsLoadedAgainOnlyAfterAQueryHasTakenItsMemory(t *testing.T) {
	pool, loads := memory.NewPool(100), 0
	cache, query, v := NewCache(pool), pool.NewAccount(), &Value[int]{}
	want := func(value int, used int64) {
		t.Helper()
		got, err := v.Get(t.Context(), cache, func() (int, int64, error) { loads++; return loads, 60, nil })
		if got != value || err != nil || pool.Used() != used {
			t.Errorf("got load %d and %v, with %d bytes in use; want load %d and %d bytes", got, err, pool.Used(), value, used)
		}
	}
	want(1, 60)
	want(1, 60)
	if err := query.Reserve(70); err != nil {
		t.Fatal(err)
	}
	want(2, 70) // there is no room to keep it
	query.Close()
	want(3, 60)
	want(3, 60)
}

func TestPinnedValuesStayCountedAndLeaveHalfOfThePool(t *testing.T) {
	pool := memory.NewPool(100)
	cache, first, second := NewCache(pool), &Value[bool]{}, &Value[bool]{}
	load := func(reserve func(int64) error) (bool, error) {
		if err := reserve(20); err != nil {
			return false, err
		}
		return true, reserve(20)
	}
	_, unpin, err := first.Pin(t.Context(), cache, load)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := second.Pin(t.Context(), cache, load); !sqlerr.Is(err, sqlerr.OutOfMemory) || pool.Used() != 40 {
		t.Errorf("beside a pinned value: %v, with %d bytes in use", err, pool.Used())
	}
	if err := pool.NewAccount().Reserve(61); err == nil {
		t.Error("a pinned value was evicted")
	}
	unpin()
	if _, _, err := second.Pin(t.Context(), cache, load); err != nil || pool.Used() != 80 {
		t.Errorf("beside an unpinned value: %v, with %d bytes in use", err, pool.Used())
	}
	if _, _, err := first.Pin(t.Context(), cache, load); !sqlerr.Is(err, sqlerr.OutOfMemory) {
		t.Errorf("a loaded value beside a pinned one: %v", err)
	}
}

func TestBorrowersShareAQuarterAndTakeLessFromAFullPool(t *testing.T) {
	const limit = 4 << 20
	pool := memory.NewPool(limit)
	cache := NewCache(pool)
	bytes, giveBack, err := cache.Borrow(t.Context(), limit)
	if err != nil || bytes != limit/4 || pool.Used() != bytes {
		t.Fatalf("got %d bytes and %v, with %d in use", bytes, err, pool.Used())
	}
	if cache.lendable.TryAcquire(1) {
		t.Error("a second borrower would not wait")
	}
	giveBack()
	if err := pool.NewAccount().Reserve(limit - limit/16); err != nil {
		t.Fatal(err)
	}
	if bytes, _, err := cache.Borrow(t.Context(), limit); err != nil || bytes != limit/16 {
		t.Errorf("from a full pool, got %d bytes and %v", bytes, err)
	}
}
