package schedule

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestABackgroundQueryGivesWayAndStillEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(2)
		var behind sync.WaitGroup
		var own, done atomic.Int64
		behind.Go(func() { work(p.NewBackgroundQuery(nil), 5000, &own) })
		time.Sleep(time.Second)
		before := own.Load()
		if took := runQuery(p, 2000, &done); took > 2200*time.Millisecond {
			t.Errorf("a query of 2 seconds took %v", took)
		}
		if got := own.Load() - before; got < 20 || got > 200 {
			t.Errorf("meanwhile the background query ran for %d ms", got)
		}
		behind.Wait()
	})
}
