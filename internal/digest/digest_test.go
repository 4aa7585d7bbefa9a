package digest

import (
	"math"
	"testing"
)

type node struct {
	name  string
	parts []string
	value any
	next  *node
}

func TestValuesThatDifferHaveOtherSums(t *testing.T) {
	cycle := &node{}
	cycle.next = cycle
	seen := map[Sum]int{}
	for i, n := range []*node{
		nil, {}, cycle, {next: &node{}}, {name: "ab"}, {parts: []string{"ab"}}, {parts: []string{"a", "b"}}, {parts: []string{"ab", ""}},
		{value: int32(1)}, {value: int64(1)}, {value: true}, {value: 0.0}, {value: math.Copysign(0, -1)},
	} {
		if other, known := seen[Of(n)]; known {
			t.Errorf("values %d and %d have one sum", other, i)
		}
		seen[Of(n)] = i
	}
}

func TestASumDoesNotDependOnAddresses(t *testing.T) {
	build := func() *node { return &node{name: "a", next: &node{value: new(3)}} }
	if first, second := build(), build(); Of(first) != Of(second) {
		t.Error("equal values have other sums")
	}
}

func TestWhatCannotBeSeenIsRefused(t *testing.T) {
	for _, value := range []any{func() {}, map[int]int{1: 2}, make(chan int)} {
		var w Writer
		Write(&w, node{value: value})
		if _, ok := w.Sum(); ok {
			t.Errorf("a %T has a sum", value)
		}
	}
}
