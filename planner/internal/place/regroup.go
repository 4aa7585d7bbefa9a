package place

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
)

// regrouped relabels a node's partitions by another scheme, whose keys are the chosen slots.
func regrouped(input *physical.Node, scheme layout.Scheme, slots, labels []int) *physical.Node {
	// A slot may be chosen twice, when a join equates two keys of its other side with it.
	if slices.Equal(slots, firstNumbers(len(input.Partitioning.Slots))) && scheme.Equal(input.Partitioning.Scheme) {
		return input
	}
	out := newNode(&physical.Regroup{Labels: labels}, input.Columns, input)
	out.Partitioning.Scheme, out.Partitioning.Slots, out.Ordering = scheme, nil, physical.Ordering{}
	if len(slices.Compact(slices.Sorted(slices.Values(labels)))) == len(labels) { // partitions are only renumbered
		out.Ordering = input.Ordering
	}
	for _, s := range slots {
		out.Partitioning.Slots = append(out.Partitioning.Slots, input.Partitioning.Slots[s])
	}
	return out
}

// aligned returns the inputs under one scheme, or nil. ties is given a slot for each of
// the first few inputs, and reports whether they all hold the same key.
//
// Hashes must agree in every key, position by position: each input being partitioned by
// its own keys is not enough. Keyed schemes may be regrouped on the keys that they share.
func aligned(inputs []*physical.Node, ties func(slots []int) bool) []*physical.Node {
	if slices.ContainsFunc(inputs, func(n *physical.Node) bool { return len(n.Partitioning.Scans) == 0 }) {
		return nil
	}
	if inputs[0].Partitioning.Scheme.Family == layout.Keyed {
		return alignedKeys(inputs, ties)
	}
	count, all := commonCount(inputs), make([]int, len(inputs[0].Partitioning.Slots))
	for s := range all {
		if all[s] = s; count == 0 || !ties(slices.Repeat([]int{s}, len(inputs))) {
			return nil
		}
	}
	out := make([]*physical.Node, len(inputs))
	for i, input := range inputs {
		scheme, labels := input.Partitioning.Scheme, make([]int, input.Partitioning.Count())
		for p := range labels {
			labels[p] = p % count
		}
		scheme.Count = count
		out[i] = regrouped(input, scheme, all, labels)
	}
	return out
}

// commonCount returns the number of partitions that inputs with the same hash
// can all be folded to, or 0. A source's hash ends in a modulus, so any common divisor will do.
func commonCount(inputs []*physical.Node) int {
	first := inputs[0].Partitioning
	count := first.Count()
	for _, input := range inputs {
		if !input.Partitioning.Scheme.SameHash(first.Scheme) {
			return 0
		}
		for other := input.Partitioning.Count(); other != 0; {
			count, other = other, count%other
		}
	}
	if count == 1 && slices.ContainsFunc(inputs, func(n *physical.Node) bool { return n.Partitioning.Count() > 1 }) {
		return 0
	}
	return count
}

func alignedKeys(inputs []*physical.Node, ties func(slots []int) bool) []*physical.Node {
	schemes, slots := make([]layout.Scheme, len(inputs)), make([][]int, len(inputs))
	for i, input := range inputs {
		if schemes[i] = input.Partitioning.Scheme; !schemes[i].Regroupable() {
			return nil
		}
	}
	for s := range schemes[0].Keys {
		for i, slot := range tiedSlots(schemes, []int{s}, ties) {
			slots[i] = append(slots[i], slot)
		}
	}
	if len(slots[0]) == 0 {
		return nil
	}
	scheme, labels := layout.Align(schemes, slots)
	out := make([]*physical.Node, len(inputs))
	for i, input := range inputs {
		out[i] = regrouped(input, scheme, slots[i], labels[i])
	}
	return out
}

// tiedSlots extends a slot of the first scheme with one of each other scheme that has the same key, or returns nil.
func tiedSlots(schemes []layout.Scheme, chosen []int, ties func(slots []int) bool) []int {
	if !ties(chosen) {
		return nil
	}
	for _, scheme := range schemes[1:] {
		slot := 0
		for slot < len(scheme.Keys) && !(schemes[0].SameKey(chosen[0], scheme, slot) && ties(append(chosen, slot))) {
			slot++
		}
		if slot == len(scheme.Keys) {
			return nil
		}
		chosen = append(chosen, slot)
	}
	return chosen
}

// onFewerKeys regroups a keyed input on the slots that pass a test. It returns nil if none does.
func onFewerKeys(input *physical.Node, wanted func(physical.Slot) bool) *physical.Node {
	if !input.Partitioning.Scheme.Regroupable() {
		return nil
	}
	if out := alignedKeys([]*physical.Node{input}, func(slots []int) bool { return wanted(input.Partitioning.Slots[slots[0]]) }); out != nil {
		return out[0]
	}
	return nil
}

// opened gives a keyed input a last partition, empty here, for the other side's rows whose keys it lacks.
func opened(input *physical.Node) *physical.Node {
	scheme := input.Partitioning.Scheme
	slots, labels := firstNumbers(len(scheme.Keys)), firstNumbers(scheme.Count)
	scheme.Count++
	return regrouped(input, scheme, slots, labels)
}

// firstNumbers returns 0 to n-1.
func firstNumbers(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
