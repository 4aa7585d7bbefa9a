package heap

import "testing"

func TestCollectorIsLazyOnlyWhileTheHeapIsSmall(t *testing.T) {
	for _, c := range []struct {
		liveMiB int64
		want    int
	}{{0, 6400}, {16, 1500}, {64, 300}, {128, 100}, {200, 100}, {4096, 100}} {
		if got := gcPercent(c.liveMiB<<20, 0); got != c.want {
			t.Errorf("with %d MiB live: GOGC %d, want %d", c.liveMiB, got, c.want)
		}
	}
}
