package executor

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/pail/pail/internal/sqlerr"
)

func TestHeavyQueriesQueueAndLightOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const heavy = 1e12
		a := newAdmission(256 << 20)
		ctx, cancel := context.WithCancel(t.Context())
		leave, _ := a.enter(ctx, heavy)
		_, _ = a.enter(ctx, heavy)
		outcomes := make(chan error, maxQueued)
		for range maxQueued {
			go func() {
				_, err := a.enter(ctx, heavy)
				outcomes <- err
			}()
		}
		if synctest.Wait(); len(outcomes) > 0 {
			t.Fatal("a third heavy query did not wait")
		}
		if _, err := a.enter(ctx, lightBytes-1); err != nil {
			t.Errorf("a light query: %v", err)
		}
		if _, err := a.enter(ctx, heavy); !sqlerr.Is(err, sqlerr.OutOfMemory) {
			t.Errorf("beyond a full queue: %v", err)
		}
		leave()
		leave()
		if synctest.Wait(); len(outcomes) != 1 || <-outcomes != nil {
			t.Error("one query's leaving did not admit exactly one")
		}
		cancel()
		for range maxQueued - 1 {
			if err := <-outcomes; !errors.Is(err, context.Canceled) {
				t.Fatalf("a canceled wait: %v", err)
			}
		}
	})
}
