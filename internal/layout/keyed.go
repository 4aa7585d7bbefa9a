package layout

import (
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// KeyedBuilder makes a keyed scheme from the tuples that its partitions hold.
type KeyedBuilder struct {
	Scheme Scheme
	labels map[string]int
	key    []byte
}

// NewKeyedBuilder returns a builder with no partitions yet.
func NewKeyedBuilder(keys []types.Type, transforms []Transform) *KeyedBuilder {
	return &KeyedBuilder{Scheme: Scheme{Family: Keyed, Keys: keys, Transforms: transforms}, labels: map[string]int{}}
}

// Label returns the partition of a tuple of transformed keys, which it keeps if it is new.
func (b *KeyedBuilder) Label(tuple []types.Value) int {
	b.key = b.key[:0]
	for k, value := range tuple {
		if b.key = append(b.key, byte(vector.Bit(value.Null))); !value.Null {
			b.key = codec.AppendKey(b.key, b.Scheme.TupleType(k), value)
		}
	}
	label, known := b.labels[string(b.key)]
	if !known {
		label, b.labels[string(b.key)] = b.Scheme.Count, b.Scheme.Count
		b.Scheme.Tuples, b.Scheme.Count = append(b.Scheme.Tuples, tuple), b.Scheme.Count+1
	}
	return label
}

// TupleType is the type of the values at place k of a keyed scheme's tuples.
func (s Scheme) TupleType(k int) types.Type { return s.Transforms[k].Result(s.Keys[k]) }

// Regroupable reports whether s is keyed, with a known tuple for every partition.
func (s Scheme) Regroupable() bool { return s.Family == Keyed && s.Count == len(s.Tuples) }

// SameKey reports whether key k of one keyed scheme and key j of another map equal values alike.
func (s Scheme) SameKey(k int, o Scheme, j int) bool {
	a, b := s.Keys[k], o.Keys[j]
	if s.Transforms[k] != o.Transforms[j] || Canonical(a) != Canonical(b) {
		return false
	}
	// Decimals are hashed and truncated as digits, so their scale counts.
	_, aScale, _ := a.PrecisionScale()
	_, bScale, _ := b.PrecisionScale()
	return s.Transforms[k].Kind == Identity || aScale == bScale
}

// Align regroups keyed schemes on some keys of each, which are pairwise the SameKey. It
// returns the scheme with all their tuples, and for each of them its partitions' new labels.
func Align(schemes []Scheme, keys [][]int) (Scheme, [][]int) {
	b := NewKeyedBuilder(pick(schemes[0].Keys, keys[0]), pick(schemes[0].Transforms, keys[0]))
	labels := make([][]int, len(schemes))
	for i, s := range schemes {
		labels[i] = make([]int, s.Count)
		for p, tuple := range s.Tuples {
			labels[i][p] = b.Label(pick(tuple, keys[i]))
		}
	}
	return b.Scheme, labels
}

func pick[T any](all []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = all[place]
	}
	return picked
}

func (s Scheme) sameTuples(o Scheme) bool {
	return slices.EqualFunc(s.Tuples, o.Tuples, func(a, b []types.Value) bool {
		for k := range a {
			if codec.CompareDirected(s.TupleType(k), types.Direction{}, a[k], b[k]) != 0 {
				return false
			}
		}
		return true
	})
}
