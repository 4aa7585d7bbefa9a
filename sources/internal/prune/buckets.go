package prune

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// maxKeys bounds the keys that a predicate is expanded to. Beyond it, few buckets would be left out.
const maxKeys = 4096

// key gives values to some of the key columns. The others are nil, and may have any value.
type key []*types.Value

// Buckets marks the buckets that may hold rows which pass p, for a scheme over
// the given columns. It returns nil if any bucket may.
func Buckets(p table.Predicate, scheme layout.Scheme, columns []int) []bool {
	keys := keysOf(p, columns)
	if slices.ContainsFunc(keys, func(k key) bool { return slices.Contains(k, nil) }) {
		return nil
	}
	wanted, values := make([]bool, scheme.Count), make([]types.Value, len(columns))
	for _, k := range keys {
		for i, v := range k {
			values[i] = *v
		}
		if bucket, ok := scheme.PartitionOf(values); ok {
			wanted[bucket] = true
		}
	}
	return wanted
}

// keysOf returns keys such that every row which passes p has one of them.
func keysOf(p table.Predicate, columns []int) []key {
	switch p := p.(type) {
	case table.And:
		keys := anyKey(columns)
		for _, part := range p {
			keys = intersect(keys, keysOf(part, columns))
		}
		return keys
	case table.Or:
		var keys []key
		for _, part := range p {
			if keys = append(keys, keysOf(part, columns)...); len(keys) > maxKeys {
				return anyKey(columns)
			}
		}
		return keys
	case table.Compare:
		if p.Op == types.Equal {
			return keysWith(columns, p.Column, p.Value)
		}
	case table.In:
		return keysWith(columns, p.Column, p.Values...)
	case table.IsNull:
		if !p.Negated {
			return keysWith(columns, p.Column, types.Null)
		}
	}
	return anyKey(columns)
}

func anyKey(columns []int) []key { return []key{make(key, len(columns))} }

func keysWith(columns []int, column int, values ...types.Value) []key {
	position := slices.Index(columns, column)
	if position < 0 || len(values) > maxKeys {
		return anyKey(columns)
	}
	keys := make([]key, len(values))
	for i := range values {
		keys[i] = make(key, len(columns))
		keys[i][position] = &values[i]
	}
	return keys
}

// intersect pairs each key of a with each of b. Where both give a value it keeps
// a's without comparing them, which can only admit more rows.
func intersect(a, b []key) []key {
	if len(b) < len(a) {
		a, b = b, a
	}
	if len(a)*len(b) > maxKeys {
		return a
	}
	keys := make([]key, 0, len(a)*len(b))
	for _, first := range a {
		for _, second := range b {
			both := slices.Clone(first)
			for i, v := range both {
				if v == nil {
					both[i] = second[i]
				}
			}
			keys = append(keys, both)
		}
	}
	return keys
}
