package results

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pail/pail/internal/digest"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func get(t *testing.T, c *Cache, query int) (*Replay, *Recording) {
	t.Helper()
	replay, recording, err := c.Get(t.Context(), Key{sum: digest.Of(query)}, []types.Type{types.Int8})
	if err != nil {
		t.Error(err)
	}
	return replay, recording
}

// step gives a recording a batch of so many rows, or with 0 its end.
func step(r *Recording, rows int, err error) {
	_, _ = r.Record(func() (*vector.Batch, error) {
		if rows == 0 {
			return nil, err
		}
		batch := &vector.Batch{Columns: vector.NewVectors(1), Rows: vector.All(rows)}
		batch.Columns[0].Fill(types.Int8, types.Value{Int: 7}, rows)
		return batch, nil
	}, func() ([]*sqlerr.Error, bool) { return nil, true })
}

func TestIdenticalQueriesWaitOnlyForOneThatIsGettingOn(t *testing.T) {
	for name, c := range map[string]struct {
		first  func(*Recording)
		hit    bool
		waited time.Duration
	}{
		"it ends":          {func(r *Recording) { time.Sleep(time.Hour); step(r, 1, nil); step(r, 0, nil) }, true, time.Hour},
		"it fails":         {func(r *Recording) { step(r, 1, nil); step(r, 0, errors.New("failed")) }, false, 0},
		"it is closed":     {func(r *Recording) { step(r, 1, nil); r.Close() }, false, 0},
		"it is too large":  {func(r *Recording) { step(r, vector.MaxRows, nil) }, false, 0},
		"its client stops": {func(r *Recording) { step(r, 1, nil); time.Sleep(time.Hour); r.Close() }, false, maxClientWait},
		"its client crawls": {func(r *Recording) {
			for range 5 {
				step(r, 1, nil)
				time.Sleep(maxClientWait / 2)
			}
			r.Close()
		}, false, maxClientWait},
	} {
		synctest.Test(t, func(t *testing.T) {
			cache, start := NewCache(64<<10, memory.NewPool(1<<20)), time.Now()
			_, first := get(t, cache, 1)
			go func() {
				if replay, _ := get(t, cache, 1); (replay != nil) != c.hit || time.Since(start) != c.waited {
					t.Errorf("%s: a hit: %t, after %v", name, replay != nil, time.Since(start))
				}
			}()
			synctest.Wait()
			c.first(first)
			if synctest.Wait(); !c.hit && cache.Bytes() != 0 {
				t.Errorf("%s: %d bytes are left", name, cache.Bytes())
			}
		})
	}
}

func TestResultsGiveWayToNewerOnesAndToQueries(t *testing.T) {
	pool := memory.NewPool(100 << 10)
	cache := NewCache(64<<10, pool)
	for query := range 100 {
		_, r := get(t, cache, query)
		step(r, 100, nil)
		step(r, 0, nil)
	}
	oldest, r := get(t, cache, 0)
	newest, _ := get(t, cache, 99)
	if r.Close(); oldest != nil || newest == nil || pool.Used() > 64<<10 {
		t.Fatalf("the oldest is kept: %t; the newest: %t; %d bytes", oldest != nil, newest != nil, pool.Used())
	}
	if err := pool.NewAccount().Reserve(95 << 10); err != nil || cache.Bytes() == 0 || newest.Next().Columns[0].Ints[99] != 7 {
		t.Errorf("%v; the result that is being read has %d bytes", err, cache.Bytes())
	}
}
