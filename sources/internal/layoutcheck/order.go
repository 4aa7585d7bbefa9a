package layoutcheck

import (
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Order checks that rows are sorted, from batch to batch. The zero value has no keys.
type Order struct {
	types      []types.Type
	directions []types.Direction
	// last is the last row of the batch before.
	last []types.Value
	// tied are the rows that equal their predecessors in the keys so far.
	tied  vector.Selection
	steps int
}

// AddKey appends a key to the order. It comes before any rows.
func (o *Order) AddKey(t types.Type, direction types.Direction) {
	o.types, o.directions = append(o.types, t), append(o.directions, direction)
}

// BeginFile lets the next row sort before the previous one.
func (o *Order) BeginFile() { o.last = nil }

// Steps counts the rows so far that tie with their predecessors in every key but the last.
func (o *Order) Steps() int { return o.steps }

// Holds reports whether the next batch, which has a vector for each key, continues the order.
func (o *Order) Holds(keys []*vector.Vector, rows int) bool {
	for k, value := range o.last {
		if order := o.compare(k, value, keys[k].Value(0)); order > 0 {
			return false
		} else if order < 0 {
			break
		}
	}
	o.last, o.tied = o.last[:0], append(o.tied[:0], vector.All(rows)[1:]...)
	for k, v := range keys {
		if !o.narrowTies(k, v) {
			return false
		}
		value := v.Value(uint32(rows - 1))
		value.String = strings.Clone(value.String)
		o.last = append(o.last, value)
	}
	return true
}

// narrowTies compares the tied rows by key k. It is false if one is out of order.
func (o *Order) narrowTies(k int, v *vector.Vector) bool {
	n, descents := 0, 0
	if (v.Storage == types.AsInt || v.Storage == types.AsDecimal) && v.Nulls == nil && !o.directions[k].Descending {
		for _, i := range o.tied {
			o.tied[n] = i
			n, descents = n+vector.Bit(v.Ints[i-1] == v.Ints[i]), descents+vector.Bit(v.Ints[i-1] > v.Ints[i])
		}
	} else {
		for _, i := range o.tied {
			order := o.compare(k, v.Value(i-1), v.Value(i))
			o.tied[n] = i
			n, descents = n+vector.Bit(order == 0), descents+vector.Bit(order > 0)
		}
	}
	if k == len(o.types)-1 {
		o.steps += len(o.tied) - n
	}
	o.tied = o.tied[:n]
	return descents == 0
}

func (o *Order) compare(k int, a, b types.Value) int {
	return compareKeys(o.types[k], o.directions[k], a, b)
}

// compareKeys orders two values of a sort key.
func compareKeys(t types.Type, direction types.Direction, a, b types.Value) int {
	switch {
	case (a.Null || b.Null) && direction.NullsFirst:
		return vector.Bit(b.Null) - vector.Bit(a.Null)
	case a.Null || b.Null:
		return vector.Bit(a.Null) - vector.Bit(b.Null)
	case direction.Descending:
		return codec.Compare(t, b, a)
	}
	return codec.Compare(t, a, b)
}
